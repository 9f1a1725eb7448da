//go:build cgo

package grammar_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"tcserve/engine"
	g "tcserve/grammar"
	"tcserve/grammar/grammartest"
	"tcserve/internal/testmodel"
	"tcserve/llama"
	"tcserve/vocab"
)

// An oracle compares our masks with those of llama.cpp's grammar sampler.
type oracle struct {
	model  *llama.Model
	vocab  *vocab.Vocab
	engine *g.Engine
	tokens []vocab.Token
}

func newOracle(t *testing.T) *oracle {
	t.Helper()
	model, err := llama.Load(testmodel.Path(t, testmodel.Spec{Shape: testmodel.Hybrid}), llama.ModelOptions{VocabOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	o := &oracle{model: model, vocab: engine.NewVocab(model)}
	o.engine = g.NewEngine(o.vocab)
	// Left out are the known differences: llama.cpp reads a Control token as text, ends a token at
	// a zero byte, and lets through some bytes that are not UTF-8.
	for token := range vocab.Token(o.vocab.Len()) {
		piece, kind := o.vocab.Piece(token), o.vocab.Kind(token)
		sampled := len(piece) < 3 || token%16 == 0 || o.vocab.IsMarker(token)
		if sampled && kind != vocab.Control && kind != vocab.Unused && utf8.ValidString(piece) && !strings.Contains(piece, "\x00") {
			o.tokens = append(o.tokens, token)
		}
	}
	return o
}

// compare walks at random through ours, and through llama.cpp's reading of gbnf.
func (o *oracle) compare(t *testing.T, rng *rand.Rand, ours g.Expr, gbnf string, steps int) {
	t.Helper()
	theirs, err := o.model.NewGrammar(gbnf)
	if err != nil {
		t.Errorf("%v:\n%.2000s", err, gbnf)
		return
	}
	defer theirs.Close()
	m, err := o.engine.NewMatcher(ours)
	if err != nil {
		t.Fatal(err)
	}
	var walk []vocab.Token
	for range steps {
		want, err := theirs.Allowed(o.tokens)
		mask := m.Mask()
		got := slices.DeleteFunc(slices.Clone(o.tokens), func(t vocab.Token) bool { return !mask.Has(t) })
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("after %q we allow %d tokens and llama.cpp %d (%v):\n%.2000s", grammartest.Text(o.vocab, walk), len(got), len(want), err, gbnf)
			return
		}
		if got = slices.DeleteFunc(got, func(t vocab.Token) bool { return o.vocab.Kind(t) == vocab.End }); len(got) == 0 {
			return
		}
		token := got[rng.IntN(len(got))]
		if walk = append(walk, token); !m.Accept(token) || theirs.Accept(token) != nil {
			t.Fatalf("an allowed token was refused at the end of %q", grammartest.Text(o.vocab, walk))
		}
	}
}

func TestGBNFMeansWhatItDoesToLlamaCpp(t *testing.T) {
	o, rng := newOracle(t), rand.New(rand.NewPCG(1, 2))
	t.Run("plain", func(t *testing.T) {
		for _, c := range plainCases {
			o.compare(t, rng, mustParse(t, c.gbnf), c.gbnf, 8)
		}
	})
	t.Run("tokens", func(t *testing.T) {
		think, _ := o.vocab.Marker("<think>")
		for _, gbnf := range []string{
			`root ::= <think> !</think>{0,3} </think> "a"`,
			fmt.Sprintf(`root ::= "a" <[%d]> !<[%[1]d]> [b-c]`, think),
		} {
			o.compare(t, rng, mustParse(t, gbnf), gbnf, 8)
		}
	})
	t.Run("exports", func(t *testing.T) {
		for _, c := range exportCases {
			exported, _ := g.Export(mustParse(t, c.gbnf))
			o.compare(t, rng, mustParse(t, exported), exported, 2)
		}
	})
	t.Run("random exports", func(t *testing.T) {
		eachSpecimen(t, func(rng *rand.Rand, s specimen) {
			exported, weakened := g.Export(s.expr)
			// llama.cpp takes exponential time on the larger ones and on nested counts, which are very ambiguous.
			if empty, _ := g.IsEmpty(s.expr); !empty && len(weakened) == 0 && len(s.name) < 60 && !strings.Contains(s.name, "}{") {
				o.compare(t, rng, s.expr, exported, 2)
			}
		})
	})
}
