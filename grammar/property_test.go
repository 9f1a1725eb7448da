package grammar_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	g "tcserve/grammar"
	"tcserve/grammar/grammartest"
	"tcserve/vocab"
)

var seeds = flag.Int("seeds", 150, "how many random grammars each property test tries")

// eachSpecimen runs a check on seeded random grammars.
func eachSpecimen(t *testing.T, check func(rng *rand.Rand, s specimen)) {
	t.Helper()
	for seed := range uint64(*seeds) {
		rng := rand.New(rand.NewPCG(seed, 0))
		s := breeder{Rand: rng}.grow(2+int(seed%3), false)
		if check(rng, s); t.Failed() {
			t.Fatalf("seed %d: %s", seed, s.name)
		}
	}
}

// wordyVocab has enough tokens to need every kind of survey: long ones, and ones that split characters.
func wordyVocab() *vocab.Vocab {
	b := breeder{Rand: rand.New(rand.NewPCG(1, 1))}
	pieces := slices.Concat(texts(5)[1:], []string{"a\xc3", "\xa9b", "\xa9\xc3", "é\xff", "a\xe4\xb8", "a中", "a\xed\xa0", "<|control|>"})
	for range 1500 {
		pieces = append(pieces, b.word(9), strings.Repeat(b.word(2), 1+b.IntN(6))+b.word(1))
	}
	return grammartest.Vocab(pieces...)
}

func TestMatchesAgreesWithNaiveRecogniser(t *testing.T) {
	all := texts(4)
	eachSpecimen(t, func(_ *rand.Rand, s specimen) {
		for _, text := range all {
			if got := g.Matches(s.expr, text); got != s.matches(text) {
				t.Errorf("Matches(%q) = %v", text, got)
				return
			}
		}
	})
}

// A mask must hold every token that starts a text of the language, and nothing that leads to a dead end.
func TestMasksAgreeWithNaiveRecogniser(t *testing.T) {
	v, all := grammartest.Vocab(texts(2)[1:]...), texts(4)
	engine := g.NewEngine(v)
	eachSpecimen(t, func(rng *rand.Rand, s specimen) {
		language := slices.DeleteFunc(slices.Clone(all), func(text string) bool { return !s.matches(text) })
		m, err := engine.NewMatcher(s.expr)
		if err != nil {
			if empty, _ := g.IsEmpty(s.expr); !empty || len(language) > 0 {
				t.Errorf("NewMatcher: %v", err)
			}
			return
		}
		for prefix := ""; len(prefix) < 4; {
			mask, allowed := m.Mask(), []vocab.Token{}
			if mask.Has(grammartest.End) != s.matches(prefix) {
				t.Errorf("after %q, the end is allowed: %v", prefix, mask.Has(grammartest.End))
			}
			for token := grammartest.End + 1; int(token) < v.Len(); token++ {
				text := prefix + v.Piece(token)
				if mask.Has(token) {
					allowed = append(allowed, token)
				} else if slices.ContainsFunc(language, func(whole string) bool { return strings.HasPrefix(whole, text) }) {
					t.Errorf("%q is refused", text)
				}
			}
			if len(allowed) == 0 {
				return
			}
			token := allowed[rng.IntN(len(allowed))]
			m.Accept(token)
			prefix += v.Piece(token)
			checkCanFinish(t, s, m, prefix)
		}
	})
}

// checkCanFinish searches for a way on from m, which the naive recogniser must then accept.
func checkCanFinish(t *testing.T, s specimen, m *g.Matcher, prefix string) {
	t.Helper()
	type lead struct {
		m    *g.Matcher
		text string
	}
	cost := func(l lead) int { return 2*l.m.Remaining() + len(l.text) }
	for leads := []lead{{m, prefix}}; len(leads) < 2000; {
		if len(leads) == 0 {
			t.Errorf("%q is a dead end", prefix)
			return
		}
		best := slices.MinFunc(leads, func(a, b lead) int { return cost(a) - cost(b) })
		leads = slices.DeleteFunc(leads, func(l lead) bool { return l == best })
		if best.m.Allows(grammartest.End) {
			if !s.matches(best.text) {
				t.Errorf("%q is accepted", best.text)
			}
			return
		}
		before := len(leads)
		for _, c := range []string{"a", "b", "c", "é", "x"} {
			if next := best.m.Clone(); feed(next, c) {
				leads = append(leads, lead{next, best.text + c})
			}
		}
		if len(leads) == before {
			t.Errorf("%q is a dead end", best.text)
		}
	}
}

// feed gives a matcher of a grammartest.Vocab the bytes of text, and reports whether it took them all.
func feed(m *g.Matcher, text string) bool {
	return !slices.ContainsFunc([]byte(text), func(c byte) bool { return !m.Accept(vocab.Token(c)) })
}

// Masks come from caches shared between grammars, and Allows from plain derivatives.
func TestMasksAgreeWithAllows(t *testing.T) {
	v := wordyVocab()
	engine, exhausted := g.NewEngine(v), 0
	eachSpecimen(t, func(rng *rand.Rand, s specimen) {
		if m, err := engine.NewMatcher(s.expr); err == nil {
			if checkMasksAlongWalk(t, rng, m, v, 6); m.Err() != nil {
				exhausted++
			}
		}
	})
	if exhausted > *seeds/100 { // A few random grammars are ambiguous enough for that.
		t.Errorf("%d grammars used up the work budget", exhausted)
	}
}

func checkMasksAlongWalk(t *testing.T, rng *rand.Rand, m *g.Matcher, v *vocab.Vocab, steps int) {
	t.Helper()
	var taken []vocab.Token
	for range steps {
		mask := m.Mask()
		for token := range vocab.Token(v.Len()) {
			if allowed := m.Allows(token); m.Err() != nil {
				return
			} else if mask.Has(token) != allowed {
				t.Errorf("after %q, the mask has %q: %v", grammartest.Text(v, taken), v.Piece(token), mask.Has(token))
				return
			}
		}
		allowed := slices.Collect(mask.All)
		if len(allowed) == 0 {
			t.Errorf("nothing may follow %q", grammartest.Text(v, taken))
			return
		}
		taken = append(taken, allowed[rng.IntN(len(allowed))])
		m.Accept(taken[len(taken)-1])
	}
}

// The search for a way on leaps over a large lower count, but not over copies that are spelled out.
func TestLowerCountsInMeetsAgreeWithCopies(t *testing.T) {
	v := grammartest.Vocab(texts(2)[1:]...)
	engine := g.NewEngine(v)
	for seed := range uint64(4 * *seeds) {
		b := breeder{Rand: rand.New(rand.NewPCG(seed, 3))}
		body := []g.Expr{g.AnyChar(), g.Class(g.Range{Lo: 'a', Hi: 'b'}), b.leaf().expr}[b.IntN(3)]
		least, spare := 10+b.IntN(6), b.IntN(4)
		tail, other, stops := g.Opt(b.leaf().expr), b.grow(b.IntN(3), true).expr, g.Without(b.word(3))
		bound, join := g.Repeat(g.AnyChar(), b.IntN(16), 15+b.IntN(3)), []func(x, y g.Expr) g.Expr{g.And, g.Minus}[b.IntN(2)]
		within := func(counted g.Expr) g.Expr { return g.And(g.And(join(g.Seq(counted, tail), other), stops), bound) }

		copies := g.Seq(append(slices.Repeat([]g.Expr{body}, least), g.Repeat(body, 0, spare))...)
		got, err := engine.NewMatcher(within(g.Repeat(body, least, least+spare)))
		want, wantErr := engine.NewMatcher(within(copies))
		if strings.Contains(fmt.Sprint(wantErr), "budget") {
			continue
		} else if (err == nil) != (wantErr == nil) {
			t.Fatalf("seed %d: got error %v, want %v", seed, err, wantErr)
		}
		for err == nil && !want.Allows(grammartest.End) {
			allowed := slices.Collect(want.Mask().All)
			if want.Err() != nil {
				break
			} else if !slices.Equal(slices.Collect(got.Mask().All), allowed) {
				t.Fatalf("seed %d: the masks differ; error %v", seed, got.Err())
			}
			token := allowed[b.IntN(len(allowed))]
			got.Accept(token)
			want.Accept(token)
		}
	}
}

// A survey passes over the tokens that only run a lower count down.
func TestMasksUnderLowerCountsAgreeWithAllows(t *testing.T) {
	v := wordyVocab()
	engine := g.NewEngine(v)
	for seed := range uint64(*seeds) {
		b := breeder{Rand: rand.New(rand.NewPCG(seed, 4))}
		counted := func() g.Expr {
			body := g.Alt(b.leaf().expr, []g.Expr{g.AnyChar(), g.NotClass(g.Range{Lo: 'b', Hi: 'b'}), g.Class(g.Range{Lo: 'a', Hi: 'z'})}[b.IntN(3)])
			least := 1 + b.IntN([]int{6, 50}[b.IntN(2)])
			return g.Seq(g.Repeat(body, least, []int{g.Unbounded, least + b.IntN(4), least + 20}[b.IntN(3)]), g.Opt(b.leaf().expr))
		}
		exact, ending := g.Repeat(g.AnyChar(), 1+int(seed%17), 1+int(seed%17)), g.Seq(g.Without("c"), g.Lit(b.word(4)))
		other := []g.Expr{counted(), g.Without(b.word(3)), ending}[b.IntN(3)]
		e := []g.Expr{counted(), g.And(counted(), other), g.Minus(counted(), other), g.And(exact, ending), g.Seq(exact, g.Without("c"))}[b.IntN(5)]
		if m, err := engine.NewMatcher(g.Seq(e, g.Opt(g.Lit(b.word(2))))); err == nil {
			if checkMasksAlongWalk(t, b.Rand, m, v, 8); t.Failed() {
				t.Fatalf("seed %d: %s", seed, g.Print(e))
			}
		}
	}
}

func TestLongChoicesKeepTheirWords(t *testing.T) {
	b, listed := breeder{Rand: rand.New(rand.NewPCG(2, 2))}, map[string]bool{}
	word := func() string {
		return strings.Repeat("é", 30*b.IntN(2)) + b.word(7) + []string{"", "è", "é"}[b.IntN(3)]
	}
	var choices []g.Expr
	for range 2000 {
		w := word()
		listed[w], choices = true, append(choices, g.Lit(w))
	}
	e := g.Alt(choices...)
	printed := mustParse(t, g.Print(e))
	for range 2000 {
		if w := word(); g.Matches(e, w) != listed[w] || g.Matches(printed, w) != listed[w] {
			t.Fatalf("%q should match: %v", w, listed[w])
		}
	}
}
