package pattern

import (
	"math/rand/v2"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"tcserve/grammar"
	"tcserve/grammar/grammartest"
)

// FuzzParse checks that the narrow reading takes only what regexp2 does and the wide one all of
// that, on a given text and on texts drawn from the narrow reading's grammar.
func FuzzParse(f *testing.F) {
	for _, c := range syntaxCases {
		f.Add(c.pattern, c.takes)
	}
	for rng, i := rand.New(rand.NewPCG(3, 4)), 0; i < 40; i++ {
		f.Add(randomPattern(rng, 2), "aab")
	}
	tokens := grammartest.Vocab("ab", "é", "서", "\u00a0", "\u2028", "١", "\u212a", "ſ")
	f.Fuzz(func(t *testing.T, source, text string) {
		if !utf8.ValidString(source) || !utf8.ValidString(text) { // Both come out of JSON strings.
			return
		}
		narrow, narrowErr := Parse(source, Narrow, grammar.Unmetered())
		wide, wideErr := Parse(source, Wide, grammar.Unmetered())
		if narrowErr != nil || wideErr != nil {
			return
		}
		empty, narrowErr := narrow.IsEmpty(grammar.Unmetered())
		if _, wideErr = wide.IsEmpty(grammar.Unmetered()); narrowErr != nil || wideErr != nil {
			return
		}
		texts := []string{text, text + "\n"}
		if !empty {
			texts = append(texts, grammartest.Samples(t, rand.New(rand.NewPCG(1, 2)), tokens, narrow.Spell(Raw), 3, 24)...)
		}
		oracle, err := regexp2.Compile(Respell(source), regexp2.ECMAScript|regexp2.Unicode)
		for _, text := range texts {
			surely, perhaps := narrow.holds(text), wide.holds(text)
			if surely && !perhaps || surely != grammar.Matches(narrow.Spell(DoubleQuoted), DoubleQuoted.Escape(text)) {
				t.Fatalf("%s on %q: the readings or spellings disagree; narrow %v, wide %v", source, text, surely, perhaps)
			}
			if err != nil {
				continue
			}
			oracle.MatchTimeout = time.Second
			if want, slow := oracle.MatchString(text); slow == nil && (surely && !want || want && !perhaps) {
				t.Fatalf("%s on %q: narrow %v, wide %v, regexp2 %v", source, text, surely, perhaps, want)
			}
		}
	})
}
