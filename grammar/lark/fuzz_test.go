package lark

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/grammartest"
	"tcserve/grammar/schema/pattern"
)

// offsets is a set of places in a text of under 64 bytes.
type offsets uint64

// A recogniser runs a grammar as it was written, with no loops made and no recursion unrolled.
type recogniser struct {
	file
	text string
	ends map[use]offsets // Where a rule can end, by its name and its start.
}

func derives(f file, text string) bool {
	r := &recogniser{f, text, map[use]offsets{}}
	for {
		before := maps.Clone(r.ends)
		for name, rule := range f.rules {
			for start := range len(text) + 1 {
				r.ends[use{name, start}] |= r.choice(rule, 1<<start, !isTerminal(name))
			}
		}
		if maps.Equal(before, r.ends) {
			return r.term(term{name: "start"}, r.gap(1), false)>>len(text) == 1
		}
	}
}

func (r *recogniser) gap(at offsets) offsets {
	return r.repeat(term{group: r.ignored, most: pattern.Unlimited}, at, false)
}

func (r *recogniser) choice(c choice, from offsets, gaps bool) (to offsets) {
	for _, terms := range c {
		at := from
		for _, t := range terms {
			at = r.repeat(t, at, gaps)
		}
		to |= at
	}
	return to
}

func (r *recogniser) repeat(t term, at offsets, gaps bool) (to offsets) {
	enough := len(r.text) + 1 // Further rounds would all be empty.
	for round := 0; at != 0; round++ {
		if round >= min(t.least, enough) {
			if to |= at; round >= min(t.most, enough) {
				break
			}
		}
		at = r.term(t, at, gaps)
	}
	return to
}

func (r *recogniser) term(t term, from offsets, gaps bool) (to offsets) {
	if t.text == nil && t.name == "" {
		return r.choice(t.group, from, gaps)
	}
	for start := range len(r.text) + 1 {
		if from>>start&1 == 0 {
			continue
		}
		to |= r.ends[use{t.name, start}]
		for end := start; t.text != nil && end <= len(r.text); end++ {
			if grammar.Matches(t.text.Spell(pattern.Raw), r.text[start:end]) {
				to |= 1 << end
			}
		}
	}
	if gaps && isTerminal(t.name) {
		return r.gap(to)
	}
	return to
}

// FuzzCompile checks that a grammar's masks have no dead end, and that each text drawn from them
// can be derived from the grammar as it was written.
func FuzzCompile(f *testing.F) {
	for _, c := range languages {
		f.Add(c.source, uint64(1))
	}
	tokens := grammartest.Vocab("BEGIN\n", "DEL ", "END", "xy", "é")
	f.Fuzz(func(t *testing.T, source string, seed uint64) {
		language, _, err := Compile(chat.InputGrammar{Source: source})
		if err != nil {
			return
		}
		written, _ := parse(source, grammar.Unmetered())
		small := strings.Count(source, "(")+strings.Count(source, "[") < 8 // The recogniser is exponential in nesting.
		for _, text := range grammartest.Samples(t, rand.New(rand.NewPCG(seed, 0)), tokens, language.Spell(pattern.Raw), 2, 10) {
			if !grammar.Matches(language.Spell(pattern.DoubleQuoted), pattern.DoubleQuoted.Escape(text)) {
				t.Errorf("%q is refused in a JSON string", text)
			}
			if small && !derives(written, text) {
				t.Errorf("%q cannot be derived", text)
			}
		}
	})
}
