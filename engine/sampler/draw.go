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
	s.candidates = likeliest(s.candidates, logits, mask, k)
	if len(s.candidates) == 0 {
		return 0, false
	}
	best := s.candidates[0]
	if s.Temperature == 0 {
		return best.token, true
	}
	if s.TopK <= 0 {
		s.gatherAll(logits, mask, best.logit)
	}
	weight := func(c candidate) float64 { return math.Exp(float64(c.logit-best.logit) / s.Temperature) }

	var total float64
	for _, c := range s.candidates {
		total += weight(c)
	}
	// The candidates are sorted, or else neither cut applies.
	var kept float64
	for i, c := range s.candidates {
		w := weight(c)
		if i > 0 && (s.TopP < 1 && kept >= s.TopP*total || w < s.MinP) {
			s.candidates = s.candidates[:i]
			break
		}
		kept += w
	}
	point := s.random.Float64() * kept
	for _, c := range s.candidates {
		if point -= weight(c); point < 0 {
			return c.token, true
		}
	}
	return best.token, true
}

// gatherAll makes every token that could matter a candidate, for sampling without top-k.
func (s *Sampler) gatherAll(logits []float32, mask grammar.Mask, best float32) {
	least := negligible
	if s.TopP >= 1 {
		least = max(least, s.MinP)
	}
	floor := math.Nextafter32(best+float32(s.Temperature*math.Log(least)), float32(math.Inf(-1)))
	s.candidates = s.candidates[:0]
	scan(logits, mask, floor, func(c candidate) float32 {
		s.candidates = append(s.candidates, c)
		return floor
	})
	if s.TopP < 1 || s.MinP > 0 {
		sortCandidates(s.candidates)
	}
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
