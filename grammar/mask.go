package grammar

import (
	"math/bits"

	"tcserve/vocab"
)

// A Mask is a set of tokens: bit t%64 of word t/64 says whether token t is in it.
type Mask []uint64

func newMask(size int) Mask { return make(Mask, (size+63)/64) }

// Has reports whether t is in the mask.
func (m Mask) Has(t vocab.Token) bool { return m[t>>6]>>(t&63)&1 != 0 }

// All yields the tokens of the mask in order.
func (m Mask) All(yield func(vocab.Token) bool) {
	for w, word := range m {
		for ; word != 0; word &= word - 1 {
			if !yield(vocab.Token(64*w + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

func (m Mask) add(tokens []vocab.Token) {
	for _, t := range tokens {
		m[t>>6] |= 1 << (t & 63)
	}
}

func (m Mask) remove(tokens []vocab.Token) {
	for _, t := range tokens {
		m[t>>6] &^= 1 << (t & 63)
	}
}

func (m Mask) merge(other Mask) {
	for w, word := range other[:len(m)] {
		m[w] |= word
	}
}

// fill puts the bits from lo up to hi in the mask, or takes them out.
func (m Mask) fill(lo, hi int32, in bool) {
	for lo < hi {
		end := min(hi, lo|63+1)
		span := ^uint64(0) >> (64 - (end - lo)) << (lo & 63)
		if in {
			m[lo>>6] |= span
		} else {
			m[lo>>6] &^= span
		}
		lo = end
	}
}

// distance returns the number of bits in which the masks differ.
func (m Mask) distance(other Mask) int {
	count := 0
	for w, word := range other[:len(m)] {
		count += bits.OnesCount64(m[w] ^ word)
	}
	return count
}
