package vocab

import "math/bits"

// A ByteSet is a set of bytes.
type ByteSet [4]uint64

// Has reports whether c is in the set.
func (s *ByteSet) Has(c byte) bool { return s[c>>6]>>(c&63)&1 != 0 }

// Add puts c in the set.
func (s *ByteSet) Add(c byte) { s[c>>6] |= 1 << (c & 63) }

// AddRange puts the bytes from lo to hi in the set.
func (s *ByteSet) AddRange(lo, hi byte) {
	for w := int(lo >> 6); w <= int(hi>>6); w++ {
		from, to := max(int(lo)-64*w, 0), min(int(hi)-64*w, 63)
		s[w] |= ^uint64(0) >> (63 - to + from) << from
	}
}

// Merge puts the bytes of t in the set.
func (s *ByteSet) Merge(t *ByteSet) {
	s[0], s[1], s[2], s[3] = s[0]|t[0], s[1]|t[1], s[2]|t[2], s[3]|t[3]
}

// And returns the bytes that are in both sets.
func (s *ByteSet) And(t *ByteSet) ByteSet {
	return ByteSet{s[0] & t[0], s[1] & t[1], s[2] & t[2], s[3] & t[3]}
}

// Without returns the bytes that are in s and not in t.
func (s *ByteSet) Without(t *ByteSet) ByteSet {
	return ByteSet{s[0] &^ t[0], s[1] &^ t[1], s[2] &^ t[2], s[3] &^ t[3]}
}

// Meets reports whether the sets share a byte.
func (s *ByteSet) Meets(t *ByteSet) bool { return s[0]&t[0]|s[1]&t[1]|s[2]&t[2]|s[3]&t[3] != 0 }

// Len returns the number of bytes in the set.
func (s *ByteSet) Len() int {
	return bits.OnesCount64(s[0]) + bits.OnesCount64(s[1]) + bits.OnesCount64(s[2]) + bits.OnesCount64(s[3])
}

// Least returns the least byte of a set that is not empty.
func (s *ByteSet) Least() byte {
	w := 0
	for s[w] == 0 {
		w++
	}
	return byte(64*w + bits.TrailingZeros64(s[w]))
}

// All yields the bytes of the set in order.
func (s *ByteSet) All(yield func(byte) bool) {
	for w, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(byte(64*w + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}
