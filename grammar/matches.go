package grammar

import (
	"strings"

	"tcserve/vocab"
)

// Matches reports whether e matches the whole of text, in which a marker is written as its
// spelling. It reports false for an ill-formed Expr, and when one byte takes too much work.
func Matches(e Expr, text string) bool {
	matches, _ := Unmetered().Matches(e, text)
	return matches
}

// Matches is [Matches] within the budget, with an error where there is no answer.
func (b *Budget) Matches(e Expr, text string) (bool, error) {
	n, err := resolve(e.node())
	if err != nil {
		return false, err
	}
	ids := markerIDs(n)
	d := &deriver{marker: func(spelling string) (vocab.Token, bool) {
		t, ok := ids[spelling]
		return t, ok
	}}
	jumps := map[int][]*node{} // What is left after markers that end at some offset.
	for i := 0; i < len(text) && (n != nothing || len(jumps) > 0); i++ {
		if d.full() {
			d, n = &deriver{marker: d.marker}, detach(n, map[*node]*node{})
		}
		b.ask(d, func() {
			for spelling, t := range ids {
				if end := i + len(spelling); strings.HasPrefix(text[i:], spelling) {
					jumps[end] = append(jumps[end], d.step(n, tokenSymbol(t)))
				}
			}
			n = d.step(n, symbol(text[i]))
			for _, landed := range jumps[i+1] {
				n = d.either(n, landed)
			}
			delete(jumps, i+1)
		})
		if d.err != nil || !b.Spend(1) {
			return false, errTooComplex
		}
	}
	return n.is(nullable), nil
}

// markerIDs numbers the markers of n where there is no vocabulary, beyond the ids of any real one.
func markerIDs(n *node) map[string]vocab.Token {
	ids := map[string]vocab.Token{}
	for i, terminal := range terminals(n) {
		if terminal.kind == kindMarker && terminal.text != "" {
			ids[terminal.text] = vocab.Token(1<<30 + i)
		}
	}
	return ids
}
