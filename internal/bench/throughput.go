package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"time"
)

// The sizes of the throughput trials, in tokens.
const (
	prefillLength = 512
	callOpening   = 32 // Past the fixed opening of a call.
	timedReply    = 48
)

// decodeRounds is how many decode trials run for each of prefill. Many short pairs follow the
// machine's drift better than a few long ones.
const decodeRounds = 5

// A trial measures tokens a second once.
type trial struct {
	name    string
	measure measure
}

// throughput compares trials in pairs. Both servers are up, and one is always idle.
func (o options) throughput(ctx context.Context, w io.Writer, theirs, ours *server) error {
	stop, err := startAll(ctx, theirs, ours)
	if err != nil {
		return err
	}
	defer stop()
	fmt.Fprintf(w, "\nTokens a second, medians\n\n| A | | B | | B / A | Its quartiles | Pairs |\n|---|--:|---|--:|--:|--:|--:|\n")
	for _, pair := range []struct {
		a, b   trial
		rounds int
	}{
		{trial{"Prefill, llama-server", theirs.prefillRate}, trial{"tcserve", ours.prefillRate}, o.repeats},
		{trial{"Decode, llama-server", theirs.decodeRate("")}, trial{"tcserve", ours.decodeRate("")}, o.repeats * decodeRounds},
		{trial{"tcserve, free text", ours.decodeRate("none")}, trial{"a strict call", ours.decodeRate("required")}, o.repeats * decodeRounds},
	} {
		log.Print(pair.a.name, " against ", pair.b.name)
		rates, err := o.alternate(ctx, pair.rounds, pair.a.measure, pair.b.measure)
		if err != nil {
			return err
		}
		ratios := sortedRatios(rates[1], rates[0])
		fmt.Fprintf(w, "| %s | %.1f | %s | %.1f | %.3f | %.3f to %.3f | %d |\n", pair.a.name, median(rates[0]),
			pair.b.name, median(rates[1]), median(ratios), ratios[pair.rounds/4], ratios[pair.rounds-1-pair.rounds/4], pair.rounds)
	}
	return nil
}

func (s *server) timed(ctx context.Context, r request) (usage, float64, error) {
	start := time.Now()
	answer, err := s.complete(ctx, r)
	return answer.Usage, time.Since(start).Seconds(), err
}

// ask samples hot, so that the model does not copy or repeat text, which tcserve would draft.
func ask(text string) request {
	return request{Messages: []message{{Role: "user", Content: text}}, Template: thinking(false), MaxTokens: 1, Temperature: 2, TopK: 40}
}

func (s *server) prefillRate(ctx context.Context, w writer) (float64, error) {
	used, seconds, err := s.timed(ctx, ask(w.prose(prefillLength)))
	return float64(used.prefilled()) / seconds, err
}

var storyTool = tool{"function", function{Name: "save_story", Description: "Save a story.", Strict: true, Parameters: map[string]any{
	"type": "object", "required": []string{"story"}, "additionalProperties": false,
	"properties": map[string]any{"story": map[string]any{"type": "string", "minLength": 2000, "maxLength": 4000}},
}}}

// decodeRate times what a long reply takes more than a short one to the same cached prompt. That leaves
// out a request's fixed costs, and the forced tokens that open a call. With a tool choice, a tool is offered.
func (s *server) decodeRate(toolChoice string) measure {
	return func(ctx context.Context, w writer) (float64, error) {
		r := ask("Write a very long story about a red fox, in ten chapters.")
		shortReply := 1
		if toolChoice != "" {
			r.Tools, r.ToolChoice, shortReply = []tool{storyTool}, toolChoice, callOpening
		}
		longReply := shortReply + timedReply
		for range 20 {
			var used [2]usage
			var seconds [2]float64
			// The short reply is last, or tcserve would use its idle time while the other server is timed.
			for i, length := range []int{longReply, shortReply} {
				// An untimed request goes first, and pays for putting away the reply before.
				for _, r.MaxTokens = range []int{1, length} {
					r.Seed = w.random.IntN(1 << 30) // Or a reply could be drafted from the one before.
					var err error
					if used[i], seconds[i], err = s.timed(ctx, r); err != nil {
						return 0, err
					}
				}
			}
			if used[0].Completion == longReply && used[1].Completion == shortReply {
				return timedReply / (seconds[0] - seconds[1]), nil
			}
		}
		return 0, fmt.Errorf("on %s the model keeps stopping before %d tokens", s.name, longReply)
	}
}
