package sampler

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"tcserve/grammar"
	"tcserve/vocab"
)

// negligible is the weight, relative to the best token's, below which a whole vocabulary of tokens
// adds up to less than a thousandth.
const negligible = 2e-9

type candidate struct {
	token vocab.Token
	logit float32
}

// draw picks among the tokens of a mask, or among all if it is nil.
func (s *Sampler) draw(logits []float32, mask grammar.Mask) (vocab.Token, bool) {
	k := s.TopK
	if s.Temperature == 0 || k <= 0 {
		k = 1
	}
	if s.candidates = likeliest(s.candidates, logits, mask, k); len(s.candidates) == 0 {
		return 0, false
	}
	best := s.candidates[0]
	if s.Temperature == 0 {
		return best.token, true
	}
	w := weights{best.logit, s.Temperature}
	if s.TopK <= 0 {
		floor := w.below(negligible)
		s.candidates = s.candidates[:0]
		scan(logits, mask, floor, func(c candidate) float32 {
			s.candidates = append(s.candidates, c)
			return floor
		})
	}

	kept := s.cut(s.candidates, w)
	point := s.random.Float64() * w.total(kept)
	for _, c := range kept {
		if point -= w.of(c); point < 0 {
			return c.token, true
		}
	}
	return best.token, true
}

// cut applies top-p and min-p. Both keep the best few, so either may go first.
func (s *Sampler) cut(candidates []candidate, w weights) []candidate {
	floor := w.below(s.MinP)
	dropUnlikely := func() {
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.logit <= floor })
	}
	if s.TopP >= 1 {
		dropUnlikely()
		return candidates
	}
	total := w.total(candidates)
	// Tokens below this weight cannot add up to what top-p leaves out, so they need no sorting.
	floor = max(floor, w.below((1-s.TopP)*total/float64(len(candidates))))
	dropUnlikely()
	sortCandidates(candidates)
	var sum float64
	for i, c := range candidates {
		if sum += w.of(c); sum >= s.TopP*total {
			return candidates[:i+1]
		}
	}
	return candidates
}

// weights turn logits into probabilities relative to the best token's.
type weights struct {
	best        float32
	temperature float64
}

func (w weights) of(c candidate) float64 { return math.Exp(float64(c.logit-w.best) / w.temperature) }

func (w weights) total(candidates []candidate) float64 {
	var total float64
	for _, c := range candidates {
		total += w.of(c)
	}
	return total
}

// below returns the highest logit that has less than a weight.
func (w weights) below(weight float64) float32 {
	return math.Nextafter32(w.best+float32(w.temperature*math.Log(weight)), float32(math.Inf(-1)))
}

// likeliest returns the k best tokens, best first, reusing a buffer.
func likeliest(buffer []candidate, logits []float32, mask grammar.Mask, k int) []candidate {
	k = min(k, len(logits))
	buffer, floor := buffer[:0], float32(math.Inf(-1))
	// Each time the buffer doubles it is cut back, which raises the floor; soon few tokens clear it.
	scan(logits, mask, floor, func(c candidate) float32 {
		if buffer = append(buffer, c); len(buffer) == 2*k {
			sortCandidates(buffer)
			buffer, floor = buffer[:k], buffer[k-1].logit
		}
		return floor
	})
	sortCandidates(buffer)
	return buffer[:min(k, len(buffer))]
}

// scan visits the tokens of a mask whose logits are above a floor, which each visit returns anew.
func scan(logits []float32, mask grammar.Mask, floor float32, visit func(candidate) float32) {
	if mask == nil {
		for t, logit := range logits {
			if logit > floor {
				floor = visit(candidate{vocab.Token(t), logit})
			}
		}
		return
	}
	for i, word := range mask {
		for ; word != 0; word &= word - 1 {
			if t := i*64 + bits.TrailingZeros64(word); logits[t] > floor {
				floor = visit(candidate{vocab.Token(t), logits[t]})
			}
		}
	}
}

func sortCandidates(candidates []candidate) {
	slices.SortFunc(candidates, func(a, b candidate) int {
		if a.logit != b.logit {
			return cmp.Compare(b.logit, a.logit)
		}
		return int(a.token - b.token)
	})
}
