package grammar

import "unicode/utf8"

// maxStates is the most states in an automaton that is written out.
const maxStates = 4000

// A chartState is a state of a regular node's automaton over characters.
type chartState struct {
	node  *node
	moves []move
}

// A move is the characters that lead to one state.
type move struct {
	chars []Range
	to    int
}

// chart returns the automaton of a regular node, starting with the node itself, or nil if it is
// too big. It gives moves only to the states that pass explore.
func chart(n *node, explore func(*node) bool) []chartState {
	c := charter{tails: map[digest][]span{}}
	c.renew()
	states, numbers := []chartState{{node: n}}, map[digest]int{n.id: 0}
	for i := 0; i < len(states); i++ {
		if len(states) > maxStates || c.err != nil {
			return nil
		}
		if !explore(states[i].node) {
			continue
		}
		places := map[int]int{}
		for _, s := range c.spans(states[i].node) {
			to, known := numbers[s.to.id]
			if !known {
				to, numbers[s.to.id], states = len(states), len(states), append(states, chartState{node: s.to})
			}
			if _, placed := places[to]; !placed {
				places[to], states[i].moves = len(states[i].moves), append(states[i].moves, move{to: to})
			}
			m := &states[i].moves[places[to]]
			m.chars = append(m.chars, s.Range)
		}
	}
	if c.err != nil {
		return nil
	}
	return states
}

// A span is a run of characters, or of the last bits of characters, that leave the same to match.
type span struct {
	Range
	to *node
}

type charter struct {
	deriver
	tails map[digest][]span // For nodes within a character.
}

// spans returns what is left of n after each character.
func (c *charter) spans(n *node) []span {
	var spans []span
	for b, next := range c.moves(n) {
		pending, lead, _ := form(anyChar, b)
		spans = c.appendSpans(spans, rune(b-lead), next, pending)
	}
	return spans
}

// appendSpans adds the characters that start with some bits, which left n with pending bytes to go.
func (c *charter) appendSpans(spans []span, bits rune, n *node, pending int) []span {
	tails, known := c.tails[n.id]
	if pending == 0 {
		tails = []span{{to: n}}
	} else if !known {
		for b, next := range c.moves(n) {
			tails = c.appendSpans(tails, rune(b-utf8.RuneSelf), next, pending-1)
		}
		c.tails[n.id] = tails
	}
	base := bits << (6 * pending)
	for _, s := range tails {
		if last := len(spans) - 1; last >= 0 && spans[last].Hi+1 == base+s.Lo && spans[last].to.id == s.to.id {
			spans[last].Hi = base + s.Hi
		} else {
			spans = append(spans, span{Range{base + s.Lo, base + s.Hi}, s.to})
		}
	}
	return spans
}

// moves yields in order each byte that can start n, with what it leaves.
func (c *charter) moves(n *node) func(func(byte, *node) bool) {
	return func(yield func(byte, *node) bool) {
		var after [256]*node
		for b := range n.first.All {
			if after[b] == nil {
				same, next := peers(n, b), c.step(n, symbol(b))
				for peer := range same.All {
					after[peer] = next
				}
			}
			if after[b] != nothing && !yield(b, after[b]) {
				return
			}
		}
	}
}
