package grammar_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	g "tcserve/grammar"
	"tcserve/grammar/grammartest"
)

func mustParse(t testing.TB, gbnf string) g.Expr {
	t.Helper()
	e, err := g.Parse(gbnf)
	if err != nil {
		t.Fatalf("%v in:\n%.2000s", err, gbnf)
	}
	return e
}

// A languageCase is a grammar with texts that it must and must not match, separated by commas.
type languageCase struct{ gbnf, yes, no string }

// plainCases use only what llama.cpp has, so they are also checked against it.
var plainCases = []languageCase{
	{`root ::= "ab" | "c" "d"`, "ab,cd", "a,abcd,"},
	{`root ::= | "a" |`, ",a", "aa"},
	{"root ::=\n  # why\n  \"a\" |\n  \"b\" # and why\n", "a,b", "ab"},
	{"root ::= (\n \"a\" # one\n \"b\"\n | \"c\"\n)\n\n", "ab,c", "a"},
	{"root ::= a\r\na ::= \"x\"\r\na ::= \"y\"", "y", "x"},
	{`root ::= "\x41\u00e9\U0001F600\t\r\n\\\"\[\]"`, "Aé😀\t\r\n\\\"[]", "A"},
	{`root ::= "#|(" [#|)]`, "#|(#,#|()", "#|("},
	{`root ::= [a-cx\]-]+`, "abc,x-]", "d,"},
	{`root ::= [^a-c\n] [ぁ-ゟ] .`, "dあ😀,éん\n", "aあx,\nあx,dアx,dあ"},
	{`root ::= "ab"* "c"+ "d"?`, "c,ababccd", "abd,cdd,ac"},
	{`root ::= "a"{2} "b"{1,} "c"{ 0 , 2 }`, "aab,aabbbcc", "ab,aaab,aabccc"},
	{`root ::= "a"{0} ("b"{2}){1,2} ()`, "bb,bbbb", "abb,bbb"},
	{`root ::= [a-z]+ "ing"`, "singing,ring", "ing,sings"},
	{`root ::= "a"? "a"? "a"? "b"`, "b,aaab", "aaaab"},
	{`root ::= "(" root ")" root | ""`, ",(()())()", "(,())("},
	{`root ::= "a" root "a" | "b" root "b" | [ab]?`, "abba,ababa", "ab,abab"},
	{"root ::= even\neven ::= | \"a\" odd\nodd ::= \"a\" even", ",aaaa", "aaa"},
	{"root ::= my-1 ws my-1\nmy-1 ::= [0-9]\nws ::= ([ \\t] ws)?", "12,1 \t 2", "1 2 "},
}

var extendedCases = []languageCase{
	{"\uFEFFroot ::= \"a\"", "a", ""},
	{`root ::= ("a"*)* ("b"?){3}`, ",aabbb", "bbbb"},
	{`root ::= "a" root* "a" | "b" root "(" | [ab]?`, ",aa,abb(a", "ab,("},
	{`root ::= <think> !</think>* </think> "a"`, "<think></think>a", "<think>a"},
	{`root ::= @token("[CALL]") "a"`, "[CALL]a", "a"},
	{`root ::= @and([a-z]* "x", .{2,3})`, "ax,abx", "x,abcx,ab"},
	{`root ::= @minus([a-z]+, "if" | "in")`, "i,ifs", "if,in"},
	{`root ::= @without("ab", "é") "!"`, "ba!,!", "aab!,é!"},
	{`root ::= @unordered{0,2}(separator: ";", required: "a", optional: "b", extra: [0-9])`, "a,b;a,a;7", "b,a;a,a;b;7"},
	{`root ::= @automaton([a] 1 | [c] 2, accept: [b] 0, "")`, "a,aba", "ab,c"},
	{`root ::= "\uD800" | [\uD800-\uDFFF] | [z-a] | "a" []`, "a", "\uFFFD,z,"},
}

func checkLanguage(t *testing.T, e g.Expr, c languageCase) {
	t.Helper()
	for want, list := range map[bool]string{true: c.yes, false: c.no} {
		for text := range strings.SplitSeq(list, ",") {
			if g.Matches(e, text) != want {
				t.Errorf("%s: Matches(%.40q) = %v", c.gbnf, text, !want)
			}
		}
	}
}

func TestParsePrintAndExportKeepTheLanguage(t *testing.T) {
	for _, c := range append(extendedCases, plainCases...) {
		e := mustParse(t, c.gbnf)
		exported, _ := g.Export(e)
		checkLanguage(t, e, c)
		checkLanguage(t, mustParse(t, g.Print(e)), c)
		checkLanguage(t, mustParse(t, exported), c)
	}
}

func TestParseErrors(t *testing.T) {
	for _, c := range []struct{ gbnf, want string }{
		{``, "the grammar has no rule named root"},
		{"root ::= \"\xff\"", "the grammar is not UTF-8"},
		{"root ::= a\na ::= \"é\" b", "line 2, column 11: rule b is not defined"},
		{"root ::= \"a\"\nunused ::= b", "line 2, column 12: rule b is not defined"},
		{`root ::= "a`, `line 1, column 10: this " is never closed`},
		{`root ::= [a`, "line 1, column 10: this [ is never closed"},
		{"root ::= (\"a\"\nb ::= \"b\"", "line 1, column 10: this ( is never closed"},
		{`root ::= "a")`, `line 1, column 13: unexpected ")"`},
		{`root ::= * "a"`, `line 1, column 10: unexpected "*"`},
		{`root = "a"`, `line 1, column 6: unexpected "="`},
		{`root "a"`, `line 1, column 6: unexpected "\"a\""`},
		{"root ::= \"a\"\n| \"b\"", `line 2, column 1: unexpected "|"`},
		{`root ::= "a" b ::= "b"`, `line 1, column 16: unexpected "::="`},
		{`root ::= my_rule`, "line 1, column 12: a name may hold only"},
		{`root ::= [\d]`, `line 1, column 10: unknown escape \d`},
		{`root ::= "\u12"`, `line 1, column 10: the escape \u needs 4`},
		{`root ::= "a"{,2}`, "line 1, column 10: a count is written"},
		{`root ::= "a"{3,2}`, "line 1, column 10: the count {3,2} ends below"},
		{`root ::= "a"{99999999999}`, `line 1, column 10: "99999999999" is not a number`},
		{`root ::= <[x]>`, `line 1, column 10: "x" is not a number`},
		{`root ::= <[7-3]>`, `line 1, column 10: the ids 7-3 end below`},
		{"root ::= a\na ::= \"x\"? a \"y\" | \"z\"", "line 2, column 1: rule a is left-recursive"},
		{`root ::= @maybe("a")`, "line 1, column 10: unknown extension @maybe"},
		{`root ::= @and("a" root, "b")`, "line 1, column 10: an intersection or difference holds recursion"},
		{`root ::= @without([a])`, "line 1, column 19: expected one quoted text"},
		{`root ::= @unordered(optional: "a"?)`, "line 1, column 10: an unordered member matches the empty text"},
		{`root ::= @automaton([a] 1)`, "line 1, column 21: expected ASCII characters and a state below 1"},
		{`root ::= @automaton([é] 0)`, "line 1, column 21: expected ASCII"},
		{`root ::= @and("a")`, "line 1, column 10: @and takes two arguments"},
		{`root ::= @unordered("a")`, "line 1, column 21: expected required:"},
		{`root ::= ("a", "b")`, `line 1, column 14: unexpected ","`},
		{`root`, "line 1, column 5: unexpected end of the grammar"},
	} {
		if _, err := g.Parse(c.gbnf); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.gbnf, err, c.want)
		}
	}
}

func TestHostileGrammarsAreRefusedOrHandled_R69(t *testing.T) {
	var chain, doubling strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&chain, "r%d ::= r%d\n", i, i+1)
	}
	for i := range 200 {
		fmt.Fprintf(&doubling, "r%d ::= r%d \"x\"? | r%[2]d \"y\"?\n", i, i+1)
	}
	for _, c := range []struct{ gbnf, text, refusal string }{
		{gbnf: "root ::= " + strings.Repeat("(", 100_000), refusal: "nested more than 500 deep"},
		{gbnf: `root ::= "a"` + strings.Repeat("*", 1000), refusal: "nested more than 500 deep"},
		{gbnf: "root ::= " + strings.Repeat(".", 600_000), refusal: "more than 524288 words"},
		{gbnf: strings.Repeat("#", 2<<20), refusal: "the limit is 1048576"},
		{gbnf: `root ::= @minus([ab]* "a" [ab]{40}, [ab]* "a" [ab]{39} .)`, refusal: "work budget"},
		{gbnf: `root ::= ((("a"*)*)*)* (""{9})*`, text: "aaaa"},
		{gbnf: `root ::= (("a"{0,2000000000}){0,2000000000}){2000000000}`, text: "aaaa"},
		{gbnf: "root ::=" + strings.Repeat(` "a"?`, 3000), text: strings.Repeat("a", 3000)},
		{gbnf: "root ::= r0\nr5000 ::= \"a\"\n" + chain.String(), text: "a"},
		{gbnf: "root ::= r0\nr200 ::= \"a\"\n" + doubling.String(), text: "axy"},
		{gbnf: `root ::= "[" root? "]"`, text: strings.Repeat("[", 50_000) + strings.Repeat("]", 50_000)},
	} {
		e, err := g.Parse(c.gbnf)
		switch {
		case c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)):
			t.Errorf("%.40s: got %v, want %s", c.gbnf, err, c.refusal)
		case c.refusal == "" && (err != nil || !g.Matches(e, c.text)):
			t.Errorf("%.40s: no match; error %v", c.gbnf, err)
		}
	}
}

func TestPrint(t *testing.T) {
	list, digits := g.NewRule("list"), g.Named("the digits", g.Plus(g.Class(g.Range{Lo: '0', Hi: '9'})))
	list.Define(g.Seq(g.Lit("["), g.Opt(g.Alt(list.Ref(), digits)), g.Lit("]")))
	got := g.Print(g.Seq(g.Marker("<call>"), list.Ref(), g.Minus(digits, g.Lit("0")), g.NotClass(g.Range{Lo: '-', Hi: '-'})))
	want := `root ::= <call> list @minus(the-digits, "0") [^\x2D]
list ::= "[" (list | the-digits)? "]"
the-digits ::= [0-9]+
`
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestRandomGrammarsSurvivePrintAndExport(t *testing.T) {
	all := texts(4)
	eachSpecimen(t, func(_ *rand.Rand, s specimen) {
		exported, weakened := g.Export(s.expr)
		if strings.Contains(exported, "@") {
			t.Errorf("the export has an extension:\n%s", exported)
		}
		printed, plain := mustParse(t, g.Print(s.expr)), mustParse(t, exported)
		for _, text := range all {
			want := s.matches(text)
			if g.Matches(printed, text) != want || len(weakened) == 0 && g.Matches(plain, text) != want {
				t.Errorf("%q should match: %v\nprinted:\n%sexported:\n%s", text, want, g.Print(s.expr), exported)
				return
			}
		}
	})
}

// exportCases are beyond what llama.cpp can be given as they are.
var exportCases = []struct {
	languageCase
	weakened string
}{
	{languageCase{`root ::= "a"{1500,3200}`, as(1500) + "," + as(2499) + "," + as(3200), as(1499) + "," + as(3201)}, ""},
	{languageCase{`root ::= ("a"{0,50} "b"){0,50} .{0,524288}`, "ab", "\xff"}, ""},
	{languageCase{`root ::= @and([a-z]* "x", .{0,524288})`, "ax", "a"}, "root: an upper count beside another constraint is not enforced"},
	{languageCase{`root ::= @and([ab]* "a" [ab]{9} [ab] [ab]{9}, [a-c]*)`, as(20), "a"}, "root: only one side of an intersection is enforced"},
	{
		languageCase{`root ::= @unordered(optional: "a", required: "b", optional: "c", optional: "d", optional: "e", optional: "f", optional: "g", extra: "x")`, "b,xabxg", "a,bb,ba"},
		"root: 7 members must come in the order listed, though any order is valid",
	},
	{languageCase{`root ::= @unordered{2,9000}(extra: "x")`, "xx", "y"}, "root: the count of members is not enforced"},
	{languageCase{`root ::= @token("[CALL]") | <[300,305-306]>`, "[CALL]", ""}, "root: the token [CALL] is matched as text"},
}

func as(count int) string { return strings.Repeat("a", count) }

func TestExportSaysWhatItWeakened(t *testing.T) {
	for _, c := range exportCases {
		exported, weakened := g.Export(mustParse(t, c.gbnf))
		if got := strings.Join(weakened, "; "); got != c.weakened {
			t.Errorf("%s: weakened %q, want %q", c.gbnf, got, c.weakened)
		}
		checkLanguage(t, mustParse(t, exported), c.languageCase)
	}
}

// FuzzParse checks that a grammar's masks agree with its derivatives and have no dead end, and that
// printing and exact export keep its language.
func FuzzParse(f *testing.F) {
	for _, c := range append(extendedCases, plainCases...) {
		f.Add(c.gbnf, strings.Split(c.yes, ",")[0])
	}
	v := grammartest.Vocab(append(texts(2)[1:], "aaaaaaaaaaaa", "a\xc3", "\xa9b", "<think>", "</think>", "<|control|>")...)
	f.Fuzz(func(t *testing.T, gbnf, text string) {
		e, err := g.Parse(gbnf)
		if err != nil {
			return
		}
		rng, samples := rand.New(rand.NewPCG(uint64(len(text)), 0)), []string{text}
		if m, err := g.NewEngine(v).NewMatcher(e); err == nil {
			checkMasksAlongWalk(t, rng, m, v, 4)
			samples = append(samples, grammartest.Samples(t, rng, v, e, 2, 16)...)
		}
		exported, weakened := g.Export(e)
		printed, plain := reparse(t, g.Print(e)), reparse(t, exported)
		for _, text := range samples {
			if want := g.Matches(e, text); g.Matches(printed, text) != want || len(weakened) == 0 && g.Matches(plain, text) != want {
				t.Errorf("%q should match: %v\nprinted:\n%sexported:\n%s", text, want, g.Print(e), exported)
			}
		}
	})
}

// reparse skips the test if what we wrote is longer than we read.
func reparse(t *testing.T, gbnf string) g.Expr {
	t.Helper()
	if len(gbnf) > 1<<20 {
		t.Skip()
	}
	return mustParse(t, gbnf)
}
