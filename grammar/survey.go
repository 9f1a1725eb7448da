package grammar

import (
	"cmp"
	"math/bits"
	"slices"
	"unicode/utf8"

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
	size := 256 + 4*len(s.tokens) + 8*(len(s.mask)+len(s.ranks)+len(s.left))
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
	if m.err == nil {
		m.surveys.put(key, s)
	}
	return s
}

// A surveyor walks the whole trie with a lazily built DFA. It is scratch space for one survey at a time.
type surveyor struct {
	*Engine
	deriver *deriver
	follow  byteSet
	settled int // Tokens of up to this length are as in the survey that this one starts from.
	states  []dfaState
	next    [][256]int32 // By state and byte.
	numbers map[digest]int32
	ranks   Mask
	left    []exit
}

type dfaState struct {
	node   *node
	loops  vocab.Chars // Characters that lead back to this state.
	looked bool        // Whether loops is known.
}

// States with a fixed meaning.
const (
	unknown int32 = iota
	dead
)

// survey sorts the vocabulary against piece, given that base has it right for tokens of up to
// settled bytes.
func (s *surveyor) survey(d *deriver, piece *node, follow *byteSet, base *survey, settled int) *survey {
	if base.ranks == nil {
		base, settled = s.none, 0
	}
	s.deriver, s.follow, s.settled = d, *follow, max(settled, 0)
	s.states, s.next, s.left = make([]dfaState, dead+1, 16), append(s.next[:0], [256]int32{}, [256]int32{}), s.left[:0]
	s.numbers = map[digest]int32{nothing.id: dead}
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
	s.deriver, s.states = nil, nil
	return result
}

func (s *surveyor) piece(rank int32) string { return s.vocab.Piece(s.trie.Tokens[rank]) }

// walk judges the tokens below a node of the trie, which depth bytes lead to, in a live state.
func (s *surveyor) walk(at, state int32, depth int32) {
	parent := &s.trie.Nodes[at]
	if parent.End-parent.Below > 16 && !s.states[state].looked {
		s.findLoops(state)
	}
	loops, exits := s.states[state].loops, depth > 0 && s.states[state].node.is(nullable)
	for child := parent.Child; child < parent.ChildEnd; child++ {
		n, summary, label := &s.trie.Nodes[child], &s.summaries[child], s.trie.Labels[child]
		if int(summary.Longest) <= s.settled {
			continue
		}
		if summary.Within(&loops) {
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

func (s *surveyor) number(n *node) int32 {
	state, ok := s.numbers[n.id]
	if !ok {
		s.deriver.spend(8) // A row takes the memory of that many nodes.
		state = int32(len(s.states))
		s.numbers[n.id] = state
		s.states, s.next = append(s.states, dfaState{node: n}), append(s.next, [256]int32{})
	}
	return state
}

// transition works out the state after c, and after the bytes like it.
func (s *surveyor) transition(state int32, c byte) int32 {
	n := s.states[state].node
	if !n.first.Has(c) {
		return dead
	}
	next, same := s.number(s.deriver.step(n, symbol(c))), peers(n, c)
	for c := range same.All {
		s.next[state][c] = next
	}
	return next
}

func (s *surveyor) after(state int32, c byte) int32 {
	if next := s.next[state][c]; next != unknown {
		return next
	}
	return s.transition(state, c)
}

func (s *surveyor) findLoops(state int32) {
	var loops vocab.Chars
	if n := s.states[state].node; n.is(looping) {
		for c := range byte(utf8.RuneSelf) {
			if s.after(state, c) == state {
				loops.ASCII[c>>6] |= 1 << (c & 63)
			}
		}
		loops.Wide = s.leadsTo(state, anyWide, state, map[[2]uint64]bool{})
	}
	s.states[state].loops, s.states[state].looked = loops, true
}

var anyWide = Class(Range{utf8.RuneSelf, utf8.MaxRune}).n

// leadsTo reports whether all that a class matches leads from one state to goal.
func (s *surveyor) leadsTo(from int32, class *node, goal int32, proven map[[2]uint64]bool) bool {
	key := [2]uint64{uint64(from), class.id.lo}
	if class == empty || from == dead || proven[key] {
		return from == goal || proven[key]
	}
	for untried := class.first; untried != (byteSet{}); {
		lo, _ := untried.Bounds()
		c := byte(lo)
		if !s.leadsTo(s.after(from, c), s.deriver.classAfter(class, c), goal, proven) {
			return false
		}
		same, patience := classAlike(class, c), 256
		alike(s.states[from].node, c, &same, &patience)
		untried = untried.Without(&same)
	}
	proven[key] = true
	return true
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

// slack returns a length in which every state that the walk met can reach an end.
func (s *surveyor) slack() (most int32) {
	for _, state := range s.states[dead+1:] {
		if state.node.is(irregular) {
			return unlimited
		}
		most = max(most, s.deriver.witness(state.node))
	}
	return most
}
