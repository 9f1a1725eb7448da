package grammar

import (
	"math/bits"
	"slices"

	"tcserve/vocab"
)

// A surveyor walks the whole trie with a lazily built DFA. It is scratch space for one survey at a time.
type surveyor struct {
	*Engine
	lazyDFA
	follow  byteSet
	settled int // Tokens of up to this length are as in the survey that this one starts from.
	visited int // Nodes of the trie.
	ranks   Mask
	left    []exit
}

// visitsPerStep is how many nodes of the trie a surveyor passes in the time of a deriver's step.
const visitsPerStep = 64

// survey sorts the vocabulary against piece, given that base has it right for tokens of up to
// settled bytes.
func (s *surveyor) survey(d *deriver, piece *node, follow *byteSet, base *survey, settled int) *survey {
	if base.ranks == nil {
		base, settled = s.none, 0
	}
	s.reset(d)
	s.follow, s.settled, s.visited, s.left = *follow, max(settled, 0), 0, s.left[:0]
	copy(s.ranks, base.ranks)
	for _, e := range base.left {
		if len(s.piece(e.rank)) <= s.settled {
			s.left = append(s.left, e)
		}
	}
	s.walk(0, s.number(piece), 0)
	s.left = slices.DeleteFunc(s.left, func(e exit) bool { return s.ranks.Has(e.rank) })

	result := s.inside(base)
	slices.SortFunc(s.left, compareExits)
	if slices.Equal(s.left, base.left) {
		result.left, result.exits = base.left, base.exits
	} else {
		result.left, result.exits = slices.Clone(s.left), s.exitTrie()
	}
	if piece.is(hasMeet) && piece.room == unlimited {
		result.slack = s.slack()
	}
	d.spend(s.visited/visitsPerStep + len(s.left)/4 + len(s.ranks)/16)
	s.deriver, s.states = nil, nil
	return result
}

func (s *surveyor) piece(rank int32) string { return s.vocab.Piece(s.trie.Tokens[rank]) }

// walk judges the tokens below a node of the trie, which depth bytes lead to, in a live state.
func (s *surveyor) walk(at, state int32, depth int32) {
	parent := &s.trie.Nodes[at]
	s.visited += int(parent.ChildEnd - parent.Child)
	if parent.End-parent.Below > 16 && !s.states[state].looked {
		s.findFree(state)
	}
	free, exits := s.states[state].free, depth > 0 && s.states[state].node.is(nullable)
	for child := parent.Child; child < parent.ChildEnd; child++ {
		n, summary, label := &s.trie.Nodes[child], &s.summaries[child], s.trie.Labels[child]
		if int(summary.Longest) <= s.settled {
			continue
		}
		if summary.Within(&free.chars) && int(summary.Longest)-int(depth) <= free.reach {
			s.ranks.fill(n.First, n.End, true)
			continue
		}
		if exits && s.follow.Has(label) {
			s.addExits(n, depth)
		}
		next := s.next[state][label]
		if next == unknown {
			next = s.transition(state, label)
		}
		if next == dead {
			s.ranks.fill(n.First, n.End, false)
			continue
		}
		s.ranks.fill(n.First, n.Below, true)
		if n.Below < n.End {
			s.walk(child, next, depth+1)
		}
	}
}

func (s *surveyor) addExits(n *vocab.Node, depth int32) {
	for rank := n.First; rank < n.End; rank++ {
		if len(s.piece(rank)) > s.settled {
			s.left = append(s.left, exit{rank, depth})
		}
	}
}

// manyTokens is the count of tokens from which a mask is quicker to apply than a list.
const manyTokens = 1500

// inside turns the ranks into tokens, starting from whichever known set is nearest.
func (s *surveyor) inside(base *survey) *survey {
	count := s.ranks.distance(s.none.ranks)
	if count < manyTokens {
		tokens := make([]vocab.Token, 0, count)
		for rank := range s.ranks.All {
			tokens = append(tokens, s.trie.Tokens[rank])
		}
		return &survey{tokens: tokens}
	}
	switch distance := s.ranks.distance(base.ranks); {
	case distance == 0:
		return &survey{mask: base.mask, ranks: base.ranks}
	case min(count, len(s.trie.Tokens)-count) >= distance:
	case 2*count < len(s.trie.Tokens):
		base = s.none
	default:
		base = s.all
	}
	mask := slices.Clone(base.mask)
	for w, word := range s.ranks {
		for word ^= base.ranks[w]; word != 0; word &= word - 1 {
			t := s.trie.Tokens[64*w+bits.TrailingZeros64(word)]
			mask[t>>6] ^= 1 << (t & 63)
		}
	}
	return &survey{mask: mask, ranks: slices.Clone(s.ranks)}
}

func (s *surveyor) exitTrie() *vocab.Trie {
	spellings := make([]vocab.Spelling, len(s.left))
	for i, e := range s.left {
		spellings[i] = vocab.Spelling{Text: s.piece(e.rank)[e.offset:], Token: s.trie.Tokens[e.rank]}
	}
	return vocab.NewTrie(spellings)
}
