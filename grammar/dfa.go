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
	free   freeText
	looked bool // Whether free is known.
}

// freeText is what can surely follow in a state: any of some characters, up to reach of them.
type freeText struct {
	chars vocab.Chars
	reach int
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

const (
	// usualLetter stands for the characters that a counted string is free to have. Few patterns single it out.
	usualLetter = 'q'
	// maxCountdown is the most characters of a lower count that are looked ahead. Few tokens are longer.
	maxCountdown = 32
)

// findFree finds the characters that only run a state's lower count down, or else those that change nothing.
func (a *lazyDFA) findFree(state int32) {
	n := a.states[state].node
	a.setFree(state, freeText{})
	if run := a.deriver.steadyRun(n, usualLetter); 0 < run && run < forever {
		a.countDown(state, run)
	} else if n.is(looping) {
		a.setFree(state, freeText{a.charsBetween(state, state), forever})
	}
}

// countDown finds the free text of the states along a steady run, which differ only in their counts.
func (a *lazyDFA) countDown(state int32, run int) {
	chain := []int32{state}
	for range min(run, maxCountdown) {
		if state = a.after(state, usualLetter); state == dead {
			return
		}
		chain = append(chain, state)
	}
	free := freeText{a.charsBetween(chain[0], chain[1]), len(chain) - 1}
	if a.after(state, usualLetter) == state && a.charsBetween(state, state) == free.chars {
		free.reach = forever
	}
	for _, state := range chain[:len(chain)-1] {
		a.setFree(state, free)
		free.reach--
	}
}

func (a *lazyDFA) setFree(state int32, free freeText) {
	a.states[state].free, a.states[state].looked = free, true
}

// charsBetween returns the characters that lead from one state to another.
func (a *lazyDFA) charsBetween(from, to int32) (chars vocab.Chars) {
	for c := range byte(utf8.RuneSelf) {
		if a.after(from, c) == to {
			chars.ASCII[c>>6] |= 1 << (c & 63)
		}
	}
	chars.Wide = a.leadsTo(from, anyWide, to, map[[2]uint64]bool{})
	return chars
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
