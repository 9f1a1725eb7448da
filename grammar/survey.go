package grammar

import (
	"cmp"

	"tcserve/vocab"
)

// A survey sorts the vocabulary against a piece of grammar, whatever surrounds the piece. It is
// immutable, and serves every grammar that has the same piece.
type survey struct {
	// The tokens that stay inside the piece: few as a list, or many as a mask.
	tokens []vocab.Token
	mask   Mask
	ranks  Mask // With mask, the same tokens by their place in the trie.
	// The other tokens that start with a whole match of the piece, filed under what they have left.
	exits *vocab.Trie
	left  []exit
	// slack is enough bytes to finish the piece after any token that stays inside it, if it has meets.
	slack int32
}

// An exit is a token, by its place in the trie, that may leave a piece after some bytes.
type exit struct{ rank, offset int32 }

func compareExits(a, b exit) int { return cmp.Or(int(a.rank-b.rank), int(a.offset-b.offset)) }

func (s *survey) size() int {
	const overhead = 512 // The structs, and the slots of the cache.
	size := overhead + 4*len(s.tokens) + 8*(len(s.mask)+len(s.ranks)+len(s.left))
	if s.exits != nil {
		size += s.exits.Size()
	}
	return size
}

// survey returns the survey of a piece. Exits are kept only if they go on with a byte of follow.
func (m *machine) survey(piece *node, follow *byteSet) *survey {
	key := piece.id.with(digest{follow[0], follow[1]}).with(digest{follow[2], follow[3]})
	if s := m.surveys.get(key); s != nil {
		return s
	}
	// Counts beyond the reach of a token make no difference, and those near it make little.
	base, settled := m.none, 0
	if loose := m.shorten(m.loosen(piece), m.longest+1); loose.id != piece.id {
		base = m.survey(loose, follow)
		if settled = int(piece.room - base.slack); settled >= m.longest {
			return base
		}
	}
	surveyor := m.surveyors.Get().(*surveyor)
	s := surveyor.survey(&m.deriver, piece, follow, base, settled)
	m.surveyors.Put(surveyor)
	m.surveyed++
	if m.err == nil {
		m.surveys.put(key, s)
	}
	return s
}
