package main

import (
	"context"
	"slices"
)

// An oracle is a perfect cache. It keeps every token that it ever computed, can resume anywhere, and in
// a pause computes how each conversation will look once the user has answered. It cannot know new text.
type oracle struct {
	known   [][]int
	pending [][]int
}

// serve returns the tokens computed for a prompt and a reply. next is the prompt that would follow them.
func (o *oracle) serve(prompt, next []int, generated int) int {
	reused := 0
	for _, known := range o.known {
		reused = max(reused, commonPrefix(known, prompt))
	}
	held := len(prompt) + generated - 1
	o.known, o.pending = append(o.known, prompt), append(o.pending, next)
	if commonPrefix(prompt, next) == len(prompt) {
		o.known = append(o.known, next[:min(held, len(next))])
	}
	return held - min(reused, len(prompt)-1) // The last token of a prompt is always computed, for its logits.
}

func (o *oracle) pause() { o.known, o.pending = append(o.known, o.pending...), nil }

func commonPrefix(a, b []int) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// needed returns the oracle's tokens for each scene that llama-server has just played.
func (p *playing) needed(ctx context.Context) ([]float64, error) {
	var o oracle
	needed := make([]float64, len(p.day))
	for i, scene := range p.day {
		if !scene.hurried {
			o.pause()
		}
		for _, e := range slices.Concat(scene.lanes...) {
			prompt, err := p.server.tokenize(ctx, p.request(e))
			if err != nil {
				return nil, err
			}
			next, err := p.server.tokenize(ctx, p.request(&exchange{opening: e.opening, after: e, input: "?"}))
			if err != nil {
				return nil, err
			}
			needed[i] += float64(o.serve(prompt, next, p.results[e].usage.Completion))
		}
	}
	return needed, nil
}
