// Package draft guesses the next tokens of a reply that is copying earlier text, and decides how
// many of them are worth checking in one batch. A guess only ever saves time: the scheduler keeps
// a drafted token when the sampler picks that token anyway.
package draft

import (
	"math"
	"math/bits"

	"tcserve/vocab"
)

const (
	// MaxTokens is the longest draft. With the sampled token it makes a batch of 64.
	MaxTokens = 63
	// minMatch tokens must repeat earlier text before it counts as being copied.
	minMatch = 4
	// maxMatch bounds the search; a longer match says little more.
	maxMatch = 256
	// caution multiplies the fitted exponent. The best of many noisy estimates is too hopeful, and
	// a draft that only breaks even is not worth its risk.
	caution = 2

	// priorAlpha is assumed before a reply has copied anything. A guessed exponent counts for as
	// much as priorExposure, which is one copy's run through one octave.
	priorAlpha, priorExposure = 2, math.Ln2
)

// A Drafter follows one sequence. The zero value is ready for use.
//
// The longer a copy has run, the longer it tends to go on: one that has matched m tokens lasts
// another with probability (m/(m+1))^α. The exponent is fitted to the reply so far, for each octave
// of m, from guesses whether drafted or not. So text that keeps breaking off, such as a file that
// was shown with line numbers, soon gets short drafts or none.
type Drafter struct {
	seen    int // The length of the sequence at the last call.
	source  int // The position of the token that should come next, when matched is not 0.
	matched int

	octaves [12]struct{ breaks, exposure float64 }
}

func (d *Drafter) octave(matched int) int { return min(bits.Len(uint(matched)), len(d.octaves)) - 1 }

// lasts returns the probability that a copy of the given length lasts another token. An octave
// that has been seen little is taken to be like the one before.
func (d *Drafter) lasts(matched int) float64 {
	alpha := float64(priorAlpha)
	for _, o := range d.octaves[:d.octave(matched)+1] {
		alpha = (o.breaks + alpha*priorExposure) / (o.exposure + priorExposure)
	}
	return math.Pow(float64(matched)/float64(matched+1), caution*alpha)
}

// Guess returns what follows the earlier text that a sequence seems to be copying, if any.
func (d *Drafter) Guess(tokens []vocab.Token) []vocab.Token {
	d.catchUp(tokens)
	if d.matched < minMatch {
		return nil
	}
	return tokens[d.source:min(d.source+MaxTokens, len(tokens))]
}

// Worthwhile returns how many tokens of the last guess, up to most, are best put in a batch after
// its pending tokens. If replays is set, a wrong draft means computing the batch's good part again.
func (d *Drafter) Worthwhile(most, pending int, costs *Costs, replays bool) int {
	single := costs.Seconds(1)

	best, bestGain := 0, 0.0
	accepted, replay, survival := 0.0, 0.0, 1.0
	for n := 1; n <= most; n++ {
		next := survival * d.lasts(d.matched+n-1)
		if replays {
			// With n-1 tokens accepted, the next pass carries these and the pending ones again.
			replay += (survival - next) * (costs.Seconds(pending+n) - single)
		}
		accepted, survival = accepted+next, next
		if gain := accepted*single - (costs.Seconds(pending+n) - costs.Seconds(pending)) - replay; gain > bestGain {
			best, bestGain = n, gain
		}
	}
	return best
}

// catchUp scores the last guess against the tokens that have come since, and finds a new source
// if it broke off.
func (d *Drafter) catchUp(tokens []vocab.Token) {
	for ; d.matched >= minMatch && d.seen < len(tokens); d.seen++ {
		o := &d.octaves[d.octave(d.matched)]
		o.exposure += math.Log1p(1 / float64(d.matched))
		if tokens[d.source] != tokens[d.seen] {
			o.breaks++
			d.matched = 0
			break
		}
		d.source++
		d.matched++
	}
	if d.seen = len(tokens); d.matched < minMatch {
		d.source, d.matched = longestRepeat(tokens)
	}
}

// longestRepeat finds the longest, then latest, earlier occurrence of the end of a sequence, and
// returns the position after it.
func longestRepeat(tokens []vocab.Token) (after, length int) {
	end := len(tokens)
	for at := end - 1; at > length && length < maxMatch; at-- {
		n := 0
		for n < min(at, maxMatch) && tokens[at-1-n] == tokens[end-1-n] {
			n++
		}
		if n > length {
			after, length = at, n
		}
	}
	return after, length
}
