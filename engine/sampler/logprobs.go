package sampler

import (
	"math"

	"tcserve/chat"
	"tcserve/vocab"
)

// lowestLogprob stands for a probability of zero, which JSON cannot hold. It is OpenAI's value.
const lowestLogprob = -9999

// Logprob returns a token's log probability under the raw logits, with the top likeliest tokens.
func Logprob(logits []float32, t vocab.Token, top int, v *vocab.Vocab) chat.Logprob {
	best := likeliest(nil, logits, nil, max(top, 1))
	var total float64
	w := weights{best[0].logit, 1}
	floor := w.below(negligible)
	scan(logits, nil, floor, func(c candidate) float32 {
		total += w.of(c)
		return floor
	})
	of := func(t vocab.Token) chat.Logprob {
		return chat.Logprob{Token: v.Piece(t), Value: max(float64(logits[t]-w.best)-math.Log(total), lowestLogprob)}
	}

	result := of(t)
	for _, c := range best[:min(top, len(best))] {
		result.Top = append(result.Top, of(c.token))
	}
	return result
}
