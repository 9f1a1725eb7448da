package grammar

import (
	"unicode/utf8"

	"tcserve/vocab"
)

// A lazyDFA numbers derivatives as they are met, so that a long walk takes one look-up for each byte.
type lazyDFA struct {
	deriver *deriver
	states  []dfaState
	next    [][256]int32 // By state and byte.
	numbers map[digest]int32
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

// reset forgets all states, and keeps the memory of their rows.
func (a *lazyDFA) reset(d *deriver) {
	a.deriver, a.numbers = d, map[digest]int32{nothing.id: dead}
	a.states, a.next = make([]dfaState, dead+1, 16), append(a.next[:0], [256]int32{}, [256]int32{})
}

func (a *lazyDFA) number(n *node) int32 {
	state, ok := a.numbers[n.id]
	if !ok {
		a.deriver.spend(8) // A row takes the memory of that many nodes.
		state = int32(len(a.states))
		a.numbers[n.id] = state
		a.states, a.next = append(a.states, dfaState{node: n}), append(a.next, [256]int32{})
	}
	return state
}

// transition works out the state after c, and after the bytes like it.
func (a *lazyDFA) transition(state int32, c byte) int32 {
	n := a.states[state].node
	if !n.first.Has(c) {
		return dead
	}
	next, same := a.number(a.deriver.step(n, symbol(c))), peers(n, c)
	for c := range same.All {
		a.next[state][c] = next
	}
	return next
}

func (a *lazyDFA) after(state int32, c byte) int32 {
	if next := a.next[state][c]; next != unknown {
		return next
	}
	return a.transition(state, c)
}

func (a *lazyDFA) findLoops(state int32) {
	var loops vocab.Chars
	if n := a.states[state].node; n.is(looping) {
		for c := range byte(utf8.RuneSelf) {
			if a.after(state, c) == state {
				loops.ASCII[c>>6] |= 1 << (c & 63)
			}
		}
		loops.Wide = a.leadsTo(state, anyWide, state, map[[2]uint64]bool{})
	}
	a.states[state].loops, a.states[state].looked = loops, true
}

var anyWide = Class(Range{utf8.RuneSelf, utf8.MaxRune}).n

// leadsTo reports whether all that a class matches leads from one state to goal.
func (a *lazyDFA) leadsTo(from int32, class *node, goal int32, proven map[[2]uint64]bool) bool {
	key := [2]uint64{uint64(from), class.id.lo}
	if class == empty || from == dead || proven[key] {
		return from == goal || proven[key]
	}
	for untried := class.first; untried != (byteSet{}); {
		c := untried.Least()
		if !a.leadsTo(a.after(from, c), a.deriver.classAfter(class, c), goal, proven) {
			return false
		}
		same, patience := classAlike(class, c), 256
		alike(a.states[from].node, c, &same, &patience)
		untried = untried.Without(&same)
	}
	proven[key] = true
	return true
}

// slack returns a length in which every state that the walk met can reach an end.
func (a *lazyDFA) slack() (most int32) {
	for _, state := range a.states[dead+1:] {
		if state.node.is(irregular) {
			return unlimited
		}
		most = max(most, a.deriver.witness(state.node))
	}
	return most
}
