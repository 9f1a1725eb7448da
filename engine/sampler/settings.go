package sampler

import (
	"math/rand/v2"

	"tcserve/chat"
	"tcserve/vocab"
)

// Settings shape the choice of each token. Temperature applies first, then TopK, TopP and MinP.
type Settings struct {
	Temperature float64 // Zero takes the likeliest token.
	TopK        int     // Zero or less keeps every token.
	TopP, MinP  float64
	Seed        int64

	// The penalties count the reply's own tokens. RepeatPenalty is a divisor, so 1 is none.
	PresencePenalty, FrequencyPenalty, RepeatPenalty float64

	LogitBias map[vocab.Token]float64
}

// Defaults are for a model that recommends nothing. They are llama.cpp's, and hold no penalty.
var Defaults = Settings{Temperature: 0.8, TopK: 40, TopP: 0.95, MinP: 0.05, RepeatPenalty: 1}

// With returns the settings overridden by those that a request gave, and seeded afresh if it
// gave no seed.
func (s Settings) With(r chat.Sampling) Settings {
	s.Seed, s.LogitBias = rand.Int64(), r.LogitBias
	override(&s.Temperature, r.Temperature)
	override(&s.TopK, r.TopK)
	override(&s.TopP, r.TopP)
	override(&s.MinP, r.MinP)
	override(&s.Seed, r.Seed)
	override(&s.PresencePenalty, r.PresencePenalty)
	override(&s.FrequencyPenalty, r.FrequencyPenalty)
	override(&s.RepeatPenalty, r.RepeatPenalty)
	return s
}

func override[T any](setting, given *T) {
	if given != nil {
		*setting = *given
	}
}
