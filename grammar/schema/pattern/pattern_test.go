package pattern

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dlclark/regexp2/v2"

	"tcserve/grammar"
)

func (l *Language) holds(text string) bool { return grammar.Matches(l.Spell(Raw), text) }

var syntaxCases = []struct{ pattern, takes, refuses string }{
	{`^[]a$|^b$`, "b", "a ]"},
	{`^[]a]\[[^]]+\][^][]$`, "][ab]c a[[]c", "a[a]]c a[a][ b[a]c"},
	{`^[^]+][a[]b][^][a]$`, "]][b]xa", "x][b]xb"},
	{`^[\U0001F600-\U0001F64F]\U0000002E\\U0001F600$`, `😀.\U0001F600`, `A.\U0001F600 😀a\U0001F600`},
	{`^a{,2}[{,1}]\{,1}$`, "1{,1} aa,{,1}", "aaa1{,1} 0{,1} 1"},
	{`^[^]$`, "a 😀", "ab"},
	{`^[a-][\w-.][a-\d]$`, "--- a.5", "b.5 a.b"},
	{`^a{2}{b}}]$`, "aa{b}}]", "a{b}}]"},
	{`^\x41\u0042\u{43}\ud83d\ude00\/\_$`, "ABC😀/_", "ABC"},
	{`^\p{Lu}\P{L}\p{Script=Hangul}$`, "É1서", "é1서 Éa서"},
	{`(?i)^ab[^c]$`, "aBd", "abC"},
	{`^(?<year>\d{2})(?P<rest>a+?)$`, "12aa", "1a"},
	{`^(?=.*\d)(?=.*[A-Z]).{4,}$`, "aB3d", "abcd ABCD a1B"},
	{`^((?!ab)(?!c).)*$`, "ba aa", "bab ac"},
	{`^(\w+(,|$))+$`, "a a,b a,", ",a a,,"},
	{`^[\s\S]\D$`, "é서", "a1"},
}

func TestSyntax(t *testing.T) {
	for _, c := range syntaxCases {
		l, err := Parse(c.pattern, Narrow, grammar.Unmetered())
		if err != nil {
			t.Fatalf("%s: %v", c.pattern, err)
		}
		for want, texts := range map[bool]string{true: c.takes, false: c.refuses} {
			for text := range strings.FieldsSeq(texts) {
				if l.holds(text) != want {
					t.Errorf("%s: has %s is %v", c.pattern, text, !want)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		`(a`: "unmatched (", `a)`: "unmatched )", `[a`: "ends too soon", `a\`: "ends too soon", `*a`: "nothing to repeat",
		`a{2,1}`: "bad count", `[b-a]`: "backwards", `(a)\1`: "backreference", `(?<=a)b`: "lookbehind", `\bword`: "word boundary",
		`(?i)[^é]`: "ignores case", `[[:alpha:]]`: "POSIX", `\p{Nope}`: "unknown property", `\ud800`: "not a character", `((?=a)b)*`: "repeats",
		strings.Repeat("(", 1000): "nests", `((^a){99}){99}`: "repeats", `\udc00\udc00`: "not a character", `\p{scx=Greek}`: "unknown escape",
	} {
		if _, err := Parse(source, Narrow, grammar.Unmetered()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %s", source, err, want)
		}
	}
}

func TestDisputedStringsAreOnlyInTheWideReading(t *testing.T) {
	for source, text := range map[string]string{
		`^\d$`: "١", `^\w$`: "é", `^\s$`: "\u00a0", `^\S$`: "\x1c", `^.$`: "\r", `^a$`: "a\n", `^(?!\d)`: "١",
		`(?i)^k$`: "\u212a", `(?i)^[^s]$`: "ſ",
	} {
		narrow, _ := Parse(source, Narrow, grammar.Unmetered())
		wide, _ := Parse(source, Wide, grammar.Unmetered())
		if narrow.holds(text) || !wide.holds(text) {
			t.Errorf("%s on %q: narrow %v, wide %v", source, text, narrow.holds(text), wide.holds(text))
		}
	}
}

func TestWideFormatsHoldNarrowOnes(t *testing.T) {
	for name := range formats() {
		if within, err := Minus(Format(name, Narrow), Format(name, Wide)).IsEmpty(grammar.Unmetered()); !within {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func randomPattern(rng *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	var b strings.Builder
	for range 1 + rng.IntN(3) {
		switch count := pick("", "", "", "*", "+", "?", "{2}", "{0,2}"); {
		case rng.IntN(4) == 0:
			b.WriteString(pick("^", "$", "|"))
		case depth > 0 && rng.IntN(6) == 0:
			b.WriteString(pick("(?=", "(?!") + randomPattern(rng, depth-1) + ")")
		case depth > 0 && rng.IntN(2) == 0:
			b.WriteString("(" + randomPattern(rng, depth-1) + ")" + count)
		default:
			b.WriteString(pick("a", "b", ".", "[^a]") + count)
		}
	}
	return b.String()
}

func TestAgreesWithBacktracking(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	texts := strings.Split(",a,b,c,aa,ab,ba,bb,aab,aba,bab,abb,bba,cab,abc,aaaa,abab,baab", ",")
	for range 2000 {
		source := randomPattern(rng, 2)
		l, err := Parse(source, Narrow, grammar.Unmetered())
		if errors.Is(err, errLoop) {
			continue
		}
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		re := regexp2.MustCompile(source, regexp2.ECMAScript)
		for _, text := range texts {
			want, _ := re.MatchString(text)
			if l.holds(text) != want || l.Within(1, 2).holds(text) != (want && text != "" && len(text) <= 2) {
				t.Fatalf("%s on %q: want %v", source, text, want)
			}
		}
	}
}
