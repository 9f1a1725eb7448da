package grammar

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// A DFA is an automaton over ASCII whose states are integers of the caller's choice. It is only
// ever asked about states that a text reaches, so it may have very many.
type DFA struct {
	Key      string // Names the language: DFAs with equal keys must be the same.
	Alphabet string // Every character that Step ever takes.
	Start    int
	// Step returns the state after c. It must refuse a step after which no accepting state can be
	// reached. Step and Accepts may be called from many goroutines at once.
	Step    func(state int, c byte) (next int, ok bool)
	Accepts func(state int) bool
}

// Automaton matches the texts that dfa accepts.
func Automaton(dfa DFA) Expr {
	if strings.ContainsFunc(dfa.Alphabet, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return Expr{invalid(errors.New("an automaton's alphabet is not ASCII"))}
	}
	return Expr{plain.automaton(&dfa, dfa.Start)}
}

func (b *builder) automaton(dfa *DFA, state int) *node {
	n := b.new(kindAutomaton, digestOf(kindAutomaton).with(digestText(dfa.Key)).withInts(state, 0))
	n.data, n.min, n.traits, n.shortest = dfa, state, looping|varied, 1
	for _, c := range []byte(dfa.Alphabet) {
		if _, ok := dfa.Step(state, c); ok {
			n.first.Add(c)
		}
	}
	if dfa.Accepts(state) {
		n.traits, n.shortest = n.traits|nullable, 0
	} else if n.first == (byteSet{}) {
		return nothing
	}
	return n
}

func (d *deriver) deriveAutomaton(n *node, c byte) *node {
	dfa := n.data.(*DFA)
	state, _ := dfa.Step(n.min, c)
	return d.automaton(dfa, state)
}
