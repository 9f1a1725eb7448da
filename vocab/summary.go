package vocab

import (
	"math"
	"unicode/utf8"
)

// Chars is a coarse set of characters: each ASCII one by itself, and the rest as a whole.
type Chars struct {
	ASCII [2]uint64
	Wide  bool // The characters beyond ASCII.
}

// A Summary describes all the tokens at and below a node of a [Trie], so that a walk can often
// judge them together.
type Summary struct {
	Chars          // What they hold from the node's own label on.
	Broken  bool   // One of them is not the start of any UTF-8 text.
	Longest uint16 // The length of the longest, from the root; the greatest value stands for any more.
}

// Within reports whether the summarised bytes spell only characters of set, given that they start
// between two characters. The last character of a token may be incomplete.
func (s *Summary) Within(set *Chars) bool {
	return s.ASCII[0]&^set.ASCII[0]|s.ASCII[1]&^set.ASCII[1] == 0 && (!s.Wide || set.Wide && !s.Broken)
}

// Summaries returns a summary for each node of [Vocab.Trie].
func (v *Vocab) Summaries() []Summary {
	trie := v.Trie()
	summaries := make([]Summary, len(trie.Nodes))
	for at := int32(len(summaries) - 1); at >= 0; at-- { // Children come after their parents.
		s, label := &summaries[at], trie.Labels[at]
		if s.Wide = label >= utf8.RuneSelf; !s.Wide {
			s.ASCII[label>>6] = 1 << (label & 63)
		}
		if own := trie.At(at); len(own) > 0 {
			piece := v.pieces[own[0]]
			s.Broken, s.Longest = !startsText(piece), uint16(min(len(piece), math.MaxUint16))
		}
		for _, child := range summaries[trie.Nodes[at].Child:trie.Nodes[at].ChildEnd] {
			s.ASCII = [2]uint64{s.ASCII[0] | child.ASCII[0], s.ASCII[1] | child.ASCII[1]}
			s.Wide, s.Broken, s.Longest = s.Wide || child.Wide, s.Broken || child.Broken, max(s.Longest, child.Longest)
		}
	}
	return summaries
}

// startsText reports whether some UTF-8 text starts with piece.
func startsText(piece string) bool {
	for utf8.FullRuneInString(piece) {
		r, size := utf8.DecodeRuneInString(piece)
		if r == utf8.RuneError && size == 1 {
			return false
		}
		piece = piece[size:]
	}
	return true
}
