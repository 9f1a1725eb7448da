// Package sampler picks a token from a row of logits.
//
// Its cost is one pass over the row. Only the few likeliest tokens are ever sorted, and nothing is
// allocated once its buffers have grown.
package sampler

import (
	"errors"
	"math/rand/v2"
	"slices"

	"tcserve/grammar"
	"tcserve/vocab"
)

// ErrNoToken means that every allowed token's logit was infinitely low or not a number.
var ErrNoToken = errors.New("the model gave no usable probabilities; its file may be damaged")

// A Constraint says which tokens may come next.
type Constraint interface {
	Allows(vocab.Token) bool
	Mask() grammar.Mask
}

const (
	// banBias and below rule a token out, as in OpenAI's API.
	banBias = -100
	// banned is finite so that a grammar that allows nothing else still gets its token.
	banned = -1e9
)

// A Sampler picks the tokens of one reply.
type Sampler struct {
	Settings
	random *rand.Rand
	counts map[vocab.Token]int

	originals  []candidate // The logits that adjust changed, as they were.
	candidates []candidate
}

// New returns a sampler.
func New(s Settings) *Sampler {
	return &Sampler{Settings: s, random: rand.New(rand.NewPCG(uint64(s.Seed), 0)), counts: map[vocab.Token]int{}}
}

// Count adds a token to those that the penalties apply to.
func (s *Sampler) Count(t vocab.Token) {
	if s.PresencePenalty != 0 || s.FrequencyPenalty != 0 || s.RepeatPenalty != 1 {
		s.counts[t]++
	}
}

// Sample picks an allowed token, and leaves the logits as it found them. A model usually writes
// what its grammar wants, so the mask is computed only when the free choice is refused.
func (s *Sampler) Sample(logits []float32, c Constraint, penalize bool) (vocab.Token, error) {
	s.adjust(logits, penalize)
	defer s.restore(logits)
	if t, ok := s.draw(logits, nil); ok && c.Allows(t) {
		return t, nil
	}
	if t, ok := s.draw(logits, c.Mask()); ok {
		return t, nil
	}
	return 0, ErrNoToken
}

func (s *Sampler) adjust(logits []float32, penalize bool) {
	set := func(t vocab.Token, logit float64) {
		s.originals = append(s.originals, candidate{t, logits[t]})
		logits[t] = float32(logit)
	}
	for t, bias := range s.LogitBias {
		if bias <= banBias {
			bias = banned
		}
		set(t, float64(logits[t])+bias)
	}
	if penalize {
		for t, count := range s.counts {
			logit := float64(logits[t])
			if logit > 0 {
				logit /= s.RepeatPenalty
			} else {
				logit *= s.RepeatPenalty
			}
			set(t, logit-s.PresencePenalty-float64(count)*s.FrequencyPenalty)
		}
	}
}

func (s *Sampler) restore(logits []float32) {
	for _, c := range slices.Backward(s.originals) {
		logits[c.token] = c.logit
	}
	s.originals = s.originals[:0]
}
