package check

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"tcserve/chat"
)

// A recital has the model go on copying a made-up text. The smallest trained model can do that,
// and only if the state that holds the text is right.
type recital struct {
	title string
	rest  string // What follows the opening.
}

const opening = "This is what lies in the old barn today:"

var (
	colours = strings.Fields("red blue green yellow black white brown purple orange silver pink grey")
	things  = strings.Fields("boats chairs horses lamps boxes wheels drums clocks ropes bells coats maps baskets keys")
)

// newRecital returns a text of about three tokens an item. Seeds next to each other begin differently.
func newRecital(seed, items int) recital {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	list := []string{colours[seed%len(colours)] + " " + things[seed%len(things)]}
	for len(list) < items {
		list = append(list, colours[random.IntN(len(colours))]+" "+things[random.IntN(len(things))])
	}
	return recital{fmt.Sprintf("Note %d", seed), strings.Join(list, ", ") + "."}
}

func (r recital) request(maxTokens int) *chat.Request {
	request := plain(maxTokens,
		chat.Message{Role: chat.System, Text: r.title + "\n\n" + opening + " " + r.rest},
		user("Repeat the note exactly."),
		chat.Message{Role: chat.Assistant, Text: opening})
	request.Logprobs, request.TopLogprobs = true, 20
	return request
}

// backend checks that the device computes sense, and measures its rates.
func (s subject) backend(ctx context.Context) (Result, error) {
	r := newRecital(1, 100)
	a, err := s.ask(ctx, r.request(32))
	if err != nil {
		return Result{}, err
	}
	rates := fmt.Sprintf("reads %.0f tokens/s, writes %.1f",
		float64(a.Usage.Prompt-a.Usage.Cached)/a.reading.Seconds(), float64(a.Usage.Completion-1)/a.writing.Seconds())
	text := strings.TrimSpace(a.Message().Text)
	switch first, _, _ := strings.Cut(r.rest, ","); {
	case strings.Contains(text, first):
		return Pass.because("%s", rates)
	case slices.ContainsFunc(slices.Concat(colours, things), func(word string) bool { return slices.Contains(strings.Fields(text), word) }):
		return Weak.because("%s; it copied a list from the wrong place", rates)
	}
	return Fail.because("the model cannot copy a list, so the backend or the file is broken; it wrote %.60q", text)
}

// tolerance is the share of probability that may move when a prompt is restored. Batches of another
// size round differently, which moves a few hundredths. The wrong state moves nearly all of it.
const tolerance = 0.25

// restore runs a prompt cold, then its twin, which differs only in the part that gets cached, and
// then the prompt again. The twin takes over the device, and shows what a wrong state would look like.
func (s subject) restore(ctx context.Context) (Result, error) {
	const items = 50
	var answers []*answer
	restored := func(a *answer) bool { return a.Usage.Cached >= answers[0].Usage.Cached+items }
	for _, seed := range []int{2, 3, 2, 2} { // The fourth is for a cache too small to hold both prompts.
		a, err := s.ask(ctx, newRecital(seed, items).request(8))
		if err != nil {
			return Result{}, err
		}
		if answers = append(answers, a); len(answers) > 2 && restored(a) {
			break
		}
	}
	cold, twin, again := answers[0], answers[1], answers[len(answers)-1]
	moved, wrong := drift(cold.Logprobs, again.Logprobs), drift(cold.Logprobs, twin.Logprobs)
	switch {
	case !restored(again):
		return Fail.because("only %d of %d tokens were restored", again.Usage.Cached, again.Usage.Prompt)
	case moved > tolerance:
		return Fail.because("probabilities moved by %.2f from the cold run's; the limit is %.2f", moved, tolerance)
	case wrong <= tolerance:
		return Weak.because("the model answers another prompt alike, so a wrong restore would not show")
	}
	return Pass.because("%d of %d tokens; probabilities moved by %.3f, and by %.2f for another prompt", again.Usage.Cached, again.Usage.Prompt, moved, wrong)
}

// drift returns the most probability that moves at any token, as far as two replies run together.
func drift(a, b []chat.Logprob) (most float64) {
	if (len(a) == 0) != (len(b) == 0) {
		return 1
	}
	for i := range min(len(a), len(b)) {
		ours, shared := shares(a[i].Top), 0.0
		for token, share := range shares(b[i].Top) {
			shared += min(share, ours[token])
		}
		if most = max(most, 1-shared); a[i].Token != b[i].Token {
			break
		}
	}
	return most
}

// shares scales the likeliest tokens' probabilities to add up to one.
func shares(top []chat.Logprob) map[string]float64 {
	total, byToken := 0.0, map[string]float64{}
	for _, l := range top {
		total += math.Exp(l.Value)
	}
	for _, l := range top {
		byToken[l.Token] += math.Exp(l.Value) / total
	}
	return byToken
}
