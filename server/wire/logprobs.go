package wire

import (
	"strings"

	"tcserve/chat"
)

// A TokenLogprob is OpenAI's form of a token with its likeliest rivals.
type TokenLogprob struct {
	Logprob
	Top []Logprob `json:"top_logprobs"`
}

// A Logprob is OpenAI's form of one token.
type Logprob struct {
	Token string  `json:"token"`
	Value float64 `json:"logprob"`
	Bytes []int   `json:"bytes"`
}

// leastLogprob is OpenAI's stand-in for minus infinity, which JSON lacks.
const leastLogprob = -9999

// NewLogprobs returns log probabilities in a form that JSON can hold.
func NewLogprobs(tokens []chat.Logprob) []TokenLogprob {
	var out []TokenLogprob
	for _, token := range tokens {
		entry := TokenLogprob{Logprob: newLogprob(token)}
		for _, other := range token.Top {
			entry.Top = append(entry.Top, newLogprob(other))
		}
		out = append(out, entry)
	}
	return out
}

func newLogprob(l chat.Logprob) Logprob {
	out := Logprob{Token: strings.ToValidUTF8(l.Token, "\uFFFD"), Value: leastLogprob, Bytes: Bytes(l.Token)}
	if l.Value > leastLogprob {
		out.Value = l.Value
	}
	return out
}

// Bytes returns a token's bytes as numbers, since JSON cannot hold part of a character.
func Bytes(piece string) []int {
	numbers := make([]int, len(piece))
	for i := range len(piece) {
		numbers[i] = int(piece[i])
	}
	return numbers
}
