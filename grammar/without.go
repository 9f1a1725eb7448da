package grammar

import (
	"slices"
	"unicode/utf8"
)

// Without matches any text that contains none of the stops.
func Without(stops ...string) Expr {
	stops = slices.DeleteFunc(slices.Clone(stops), func(stop string) bool { return !utf8.ValidString(stop) })
	slices.Sort(stops)
	switch {
	case len(stops) == 0:
		return Expr{anyText}
	case stops[0] == "":
		return Nothing()
	}
	return Expr{plain.without(newStopSet(slices.Compact(stops)), 0, anyText)}
}

// A stopSet is an Aho-Corasick automaton that finds any of some strings. State 0 is the start.
type stopSet struct {
	id     digest
	stops  []string
	states []stopState
}

type stopState struct {
	labels   []byte
	children []int
	fallback int     // The state of the longest proper suffix that starts a stop.
	moves    byteSet // The bytes that lead anywhere but to the start.
	stopped  bool    // The text so far ends with a stop.
}

func newStopSet(stops []string) *stopSet {
	s := &stopSet{id: digestOf(kindWithout), stops: stops, states: make([]stopState, 1)}
	for _, stop := range stops {
		s.id = s.id.with(digestText(stop))
		s.insert(stop)
	}
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		at := &s.states[queue[0]]
		at.moves.Merge(&s.states[at.fallback].moves)
		at.stopped = at.stopped || s.states[at.fallback].stopped
		for i, child := range at.children {
			if queue[0] != 0 {
				s.states[child].fallback = s.next(at.fallback, at.labels[i])
			}
			queue = append(queue, child)
		}
	}
	return s
}

func (s *stopSet) insert(stop string) {
	at := 0
	for _, c := range []byte(stop) {
		state := &s.states[at]
		if i := slices.Index(state.labels, c); i >= 0 {
			at = state.children[i]
			continue
		}
		at = len(s.states)
		state.labels, state.children = append(state.labels, c), append(state.children, at)
		state.moves.Add(c)
		s.states = append(s.states, stopState{})
	}
	s.states[at].stopped = true
}

func (s *stopSet) next(at int, c byte) int {
	for {
		if i := slices.Index(s.states[at].labels, c); i >= 0 {
			return s.states[at].children[i]
		}
		if at == 0 {
			return 0
		}
		at = s.states[at].fallback
	}
}

// alike narrows set to bytes that lead from a state to where c does.
func (s *stopSet) alike(at int, c byte, set *byteSet) {
	if moves := &s.states[at].moves; !moves.Has(c) {
		*set = set.Without(moves)
		return
	}
	*set = byteSet{}
	set.Add(c)
}

// without matches text, which is any text or the end of a character and then any text, so long as
// the automaton does not stop on it.
func (b *builder) without(s *stopSet, state int, text *node) *node {
	n := b.new(kindWithout, s.id.with(text.id).withInts(state, 0))
	n.data, n.min, n.a = s, state, text
	n.first, n.traits, n.shortest = text.first, text.traits&^endless, text.shortest
	return n
}

func (d *deriver) deriveWithout(n *node, c byte) *node {
	stops := n.data.(*stopSet)
	state, text := stops.next(n.min, c), d.step(n.a, symbol(c))
	switch {
	case stops.states[state].stopped:
		return nothing
	case state == n.min && text.id == n.a.id:
		return n
	}
	next := d.without(stops, state, text)
	if state == 0 || next.is(nullable) {
		return next
	}
	// Every way to finish this character might finish a stop.
	for c := range next.first.All {
		if d.step(next, symbol(c)) != nothing {
			return next
		}
	}
	return nothing
}
