// Package grammartest helps to test grammars: it has a small vocabulary, and random walks through masks.
package grammartest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tcserve/grammar"
	"tcserve/vocab"
)

// Walk takes up to limit random tokens from m's masks, and returns them. It wanders at first, and
// heads for an end ever more directly. If it got there, the last token is an End token.
func Walk(rng *rand.Rand, m *grammar.Matcher, v *vocab.Vocab, limit int) []vocab.Token {
	var walk, allowed []vocab.Token
	patience := 1 + rng.IntN(max(limit/2, 1))
	for len(walk) < limit {
		allowed = slices.AppendSeq(allowed[:0], m.Mask().All)
		if len(allowed) == 0 {
			break
		}
		t := allowed[rng.IntN(len(allowed))]
		if rng.IntN(10) < 1+9*len(walk)/patience {
			t = nearestToEnd(rng, m, v, allowed)
		}
		if !m.Accept(t) {
			panic("grammartest: the matcher refuses a token of its own mask")
		}
		if walk = append(walk, t); v.Kind(t) == vocab.End {
			break
		}
	}
	return walk
}

// nearestToEnd returns the single byte or marker that leaves least to write, choosing at random among equals.
func nearestToEnd(rng *rand.Rand, m *grammar.Matcher, v *vocab.Vocab, allowed []vocab.Token) vocab.Token {
	best, least, ties := allowed[rng.IntN(len(allowed))], 0, 0
	for _, t := range allowed {
		if v.Kind(t) == vocab.End {
			return t
		}
		if len(v.Piece(t)) > 1 && !v.IsMarker(t) {
			continue
		}
		next := m.Clone()
		next.Accept(t)
		if ties == 0 || next.Remaining() < least {
			least, ties = next.Remaining(), 0
		}
		if next.Remaining() == least {
			if ties++; rng.IntN(ties) == 0 {
				best = t
			}
		}
	}
	return best
}

// Text returns what tokens spell, leaving out End tokens.
func Text(v *vocab.Vocab, tokens []vocab.Token) string {
	var text strings.Builder
	for _, t := range tokens {
		if v.Kind(t) != vocab.End {
			text.WriteString(v.Piece(t))
		}
	}
	return text.String()
}

// Samples returns the texts of n random walks through e, less those that did not end within limit
// tokens or ran out of work budget. It fails the test at a dead end.
func Samples(t testing.TB, rng *rand.Rand, v *vocab.Vocab, e grammar.Expr, n, limit int) (texts []string) {
	t.Helper()
	start, err := grammar.NewEngine(v).NewMatcher(e)
	if err != nil {
		t.Fatal(err)
	}
	for range n {
		m := start.Clone()
		switch walk := Walk(rng, m, v, limit); {
		case len(walk) > 0 && v.Kind(walk[len(walk)-1]) == vocab.End:
			texts = append(texts, Text(v, walk))
		case len(walk) < limit && m.Err() == nil:
			t.Fatalf("dead end after %q", Text(v, walk))
		}
	}
	return texts
}
