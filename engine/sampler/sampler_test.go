package sampler

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tcserve/grammar"
	"tcserve/vocab"
	"tcserve/vocab/vocabtest"
)

// only allows the tokens of a small mask, and counts how often the mask was needed.
type only struct {
	bits  uint64
	masks int
}

func (o *only) Allows(t vocab.Token) bool { return o.bits>>t&1 == 1 }
func (o *only) Mask() grammar.Mask        { o.masks++; return grammar.Mask{o.bits} }

func logitsOf(probabilities ...float64) []float32 {
	logits := make([]float32, len(probabilities))
	for i, p := range probabilities {
		logits[i] = float32(math.Log(p))
	}
	return logits
}

func TestDistribution(t *testing.T) {
	const all = 0b1111
	for _, c := range []struct {
		name     string
		settings Settings
		allowed  uint64
		want     [4]float64
	}{
		{"plain", Settings{Temperature: 1, TopP: 1}, all, [4]float64{.1, .4, .2, .3}},
		{"greedy", Settings{TopP: 1}, all, [4]float64{0, 1, 0, 0}},
		{"cool", Settings{Temperature: .5, TopP: 1}, all, [4]float64{1. / 30, 16. / 30, 4. / 30, 9. / 30}},
		{"top-k", Settings{Temperature: 1, TopP: 1, TopK: 3}, all, [4]float64{0, 4. / 9, 2. / 9, 3. / 9}},
		{"huge top-k", Settings{Temperature: 1, TopP: 1, TopK: math.MaxInt}, all, [4]float64{.1, .4, .2, .3}},
		{"top-p", Settings{Temperature: 1, TopP: .6}, all, [4]float64{0, 4. / 7, 0, 3. / 7}},
		{"top-p within top-k", Settings{Temperature: 1, TopP: .55, TopK: 2}, all, [4]float64{0, 1, 0, 0}},
		{"top-p of zero", Settings{Temperature: 1}, all, [4]float64{0, 1, 0, 0}},
		{"min-p", Settings{Temperature: 1, TopP: 1, MinP: .6}, all, [4]float64{0, 4. / 7, 0, 3. / 7}},
		{"min-p of one", Settings{Temperature: 1, TopP: 1, MinP: 1}, all, [4]float64{0, 1, 0, 0}},
		{"bias", Settings{Temperature: 1, TopP: 1, LogitBias: map[vocab.Token]float64{0: math.Log(11)}}, all, [4]float64{.55, .2, .1, .15}},
		{"ban", Settings{Temperature: 1, TopP: 1, LogitBias: map[vocab.Token]float64{1: -100}}, all, [4]float64{1. / 6, 0, 2. / 6, 3. / 6}},
		{"mask", Settings{Temperature: 1, TopP: 1}, 0b0101, [4]float64{1. / 3, 0, 2. / 3, 0}},
		{"mask outside top-k", Settings{Temperature: 1, TopP: 1, TopK: 1}, 0b0101, [4]float64{0, 0, 1, 0}},
		{"grammar over ban", Settings{Temperature: 1, TopP: 1, LogitBias: map[vocab.Token]float64{1: -100}}, 0b0010, [4]float64{0, 1, 0, 0}},
	} {
		const draws = 20000
		s, logits := New(c.settings), logitsOf(.1, .4, .2, .3)
		var got [4]float64
		for range draws {
			token, err := s.Sample(logits, &only{bits: c.allowed}, true)
			if err != nil {
				t.Fatalf("%s: %v", c.name, err)
			}
			got[token] += 1.0 / draws
		}
		for i := range got {
			if math.Abs(got[i]-c.want[i]) > .015 || c.want[i] == 0 && got[i] > 0 {
				t.Errorf("%s: got %.3f, want %.3f", c.name, got, c.want)
				break
			}
		}
	}
}

func TestPenalties_R01(t *testing.T) {
	for _, c := range []struct {
		name     string
		settings Settings
		logits   []float32
		count    int
		penalize bool
		want     vocab.Token
	}{
		{"none by default", Defaults, []float32{3, 2.99}, 50, true, 0},
		{"presence", Settings{RepeatPenalty: 1, PresencePenalty: 1.5}, []float32{3, 2}, 1, true, 1},
		{"presence counts once", Settings{RepeatPenalty: 1, PresencePenalty: .6}, []float32{3, 2}, 5, true, 0},
		{"frequency counts each", Settings{RepeatPenalty: 1, FrequencyPenalty: .6}, []float32{3, 2}, 2, true, 1},
		{"repeat divides", Settings{RepeatPenalty: 2}, []float32{3, 2}, 1, true, 1},
		{"repeat multiplies below zero", Settings{RepeatPenalty: 2}, []float32{-2, -3}, 1, true, 1},
		{"switched off", Settings{RepeatPenalty: 2, PresencePenalty: 2}, []float32{3, 2}, 1, false, 0},
	} {
		c.settings.Temperature = 0
		s, before := New(c.settings), slices.Clone(c.logits)
		for range c.count {
			s.Count(0)
		}
		if got, _ := s.Sample(c.logits, &only{bits: 3}, c.penalize); got != c.want || !slices.Equal(c.logits, before) {
			t.Errorf("%s: got token %d and left %v, want token %d", c.name, got, c.logits, c.want)
		}
	}
}

func TestAnAllowedTokenNeedsNoMask_R42(t *testing.T) {
	c := &only{bits: 0b10}
	if got, _ := New(Settings{}).Sample(logitsOf(.1, .9), c, true); got != 1 || c.masks != 0 {
		t.Errorf("got token %d after %d masks", got, c.masks)
	}
}

func TestLogitsThatAreNotNumbers(t *testing.T) {
	nan := float32(math.NaN())
	if _, err := New(Defaults).Sample([]float32{nan, nan}, &only{bits: 3}, true); !errors.Is(err, ErrNoToken) {
		t.Errorf("got %v", err)
	}
}

func randomLogits(n int) []float32 {
	random, logits := rand.New(rand.NewPCG(1, 1)), make([]float32, n)
	for i := range logits {
		logits[i] = float32(3 * random.NormFloat64())
	}
	return logits
}

func TestLikeliestAgreesWithSorting(t *testing.T) {
	logits := randomLogits(5000)
	sorted := slices.Sorted(slices.Values(logits))
	for _, k := range []int{1, 2, 40, 5000} {
		for i, c := range likeliest(nil, logits, nil, k) {
			if c.logit != sorted[len(sorted)-1-i] || c.logit != logits[c.token] {
				t.Fatalf("k=%d: place %d holds %v", k, i, c)
			}
		}
	}
}

func TestLogprob(t *testing.T) {
	got := Logprob(logitsOf(.1, .6, .3, 0), 0, 2, vocabtest.New(vocabtest.Pieces{}).Vocab)
	near := func(value, p float64) bool { return math.Abs(value-math.Log(p)) < 1e-6 }
	if got.Token != "\x00" || !near(got.Value, .1) || len(got.Top) != 2 || got.Top[0].Token != "\x01" || !near(got.Top[1].Value, .3) {
		t.Errorf("got %+v", got)
	}
}

type anything struct{ only }

func (anything) Allows(vocab.Token) bool { return true }

func BenchmarkSample(b *testing.B) {
	logits := randomLogits(248320)
	for name, settings := range map[string]Settings{"defaults": Defaults, "no top-k": {Temperature: .8, TopP: .95, MinP: .05}} {
		b.Run(name, func(b *testing.B) {
			s, c := New(settings), &anything{}
			for b.Loop() {
				_, _ = s.Sample(logits, c, true)
			}
		})
	}
}
