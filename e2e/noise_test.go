package e2e

import (
	"flag"
	"math/rand/v2"
	"testing"

	"tcserve/grammar/schema/schematest"
)

var noise = flag.Int("noise", 20, "how many calls the noise test makes in each format")

// The unscripted model is pure noise, so all that makes its calls valid is the grammar.
func TestNoiseMakesValidCalls(t *testing.T) {
	for _, format := range []string{"native", "prompted"} {
		t.Run(format, func(t *testing.T) {
			s, tokens := hybrid(t), int64(0)
			for seed := range uint64(*noise) {
				schema := schematest.Bounded(rand.New(rand.NewPCG(seed, 0))).String()
				got := s.whole(t, unfiltered.with(fields{
					"tools": list(strictTool("f", schema)), "tool_choice": "required", "parallel_tool_calls": false,
					"tool_format": format, "seed": seed, "max_tokens": 4000,
				}))
				checkOneValidCall(t, got, "f", schema)
				tokens += got.Usage.Completion
			}
			t.Logf("%d calls, %d tokens", *noise, tokens)
		})
	}
}
