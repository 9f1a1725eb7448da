package grammar

import (
	"fmt"
	"iter"

	"tcserve/vocab"
)

// Marker matches the one Tag or Control token that is spelled so, and not the same bytes in pieces.
func Marker(spelling string) Expr { return Expr{marker(spelling, false)} }

// marker matches the token with a spelling or, if negated, any other.
func marker(spelling string, negated bool) *node {
	n := terminal(kindMarker, digestOf(kindMarker).with(digestText(spelling)), negated)
	n.text = spelling
	return n
}

// tokens matches a token whose id is in ids or, if negated, any other.
func tokens(ids []Range, negated bool) *node {
	ids = Merged(ids)
	n := terminal(kindTokens, digestRanges(kindTokens, ids), negated)
	n.data = ids
	return n
}

func terminal(k kind, id digest, negated bool) *node {
	n := plain.new(k, id)
	n.traits, n.shortest = irregular|hasTokens, 1
	n.first.Add(tokenByte)
	if negated {
		n.id, n.min = id.withInts(1, 0), 1
	}
	return n
}

func (n *node) negated() bool { return n.min == 1 }

func (d *deriver) deriveToken(n *node, s symbol) *node {
	if s >= firstToken && d.takes(n, vocab.Token(s-firstToken)) {
		return empty
	}
	return nothing
}

// takes reports whether a token terminal matches t.
func (d *deriver) takes(n *node, t vocab.Token) bool {
	if n.kind == kindTokens {
		return contains(n.ranges(), t) != n.negated()
	}
	named, ok := d.marker(n.text)
	return (ok && named == t) != n.negated()
}

// spelled returns the marker with a spelling or, failing that, the ordinary token.
func spelled(v *vocab.Vocab, spelling string) (vocab.Token, bool) {
	if t, ok := v.Marker(spelling); ok {
		return t, true
	}
	if at := v.Trie().Find(spelling); at > 0 && len(v.Trie().At(at)) > 0 {
		return v.Trie().At(at)[0], true
	}
	return 0, false
}

// nameable reports whether a token terminal can match t.
func nameable(v *vocab.Vocab, t vocab.Token) bool { return v.Spells(t) || v.Kind(t) == vocab.Control }

// matchingTokens yields the tokens of v that a terminal matches.
func matchingTokens(n *node, v *vocab.Vocab) iter.Seq[vocab.Token] {
	return func(yield func(vocab.Token) bool) {
		var ids []Range
		if n.kind == kindTokens {
			ids = n.ranges()
		} else if t, ok := spelled(v, n.text); ok {
			ids = []Range{{t, t}}
		} else {
			return
		}
		last := vocab.Token(v.Len() - 1)
		if n.negated() {
			ids = complement(ids, last)
		}
		for _, r := range ids {
			for t := r.Lo; t <= min(r.Hi, last); t++ {
				if nameable(v, t) && !yield(t) {
					return
				}
			}
		}
	}
}

// checkTokens refuses a grammar with a token terminal that v cannot satisfy: it would be a dead end.
func checkTokens(n *node, v *vocab.Vocab) error {
	for _, terminal := range terminals(n) {
		usable := false
		for range matchingTokens(terminal, v) {
			usable = true
			break
		}
		if !usable {
			return fmt.Errorf("%s names no token that this model can write within a reply", spellTerminal(terminal))
		}
	}
	return nil
}

// terminals returns the distinct token terminals anywhere in n.
func terminals(n *node) []*node { return findTerminals(n, (*node).appendChildren) }

func findTerminals(n *node, appendChildren func(*node, []*node) []*node) []*node {
	var found []*node
	var seen table[struct{}]
	for todo := []*node{n}; len(todo) > 0; {
		n, todo = todo[len(todo)-1].bare(), todo[:len(todo)-1]
		if !n.is(hasTokens) || !seen.add(n.id) {
			continue
		}
		if n.kind == kindMarker || n.kind == kindTokens {
			found = append(found, n)
		}
		todo = appendChildren(n, todo)
	}
	return found
}

// leadingTerminals returns the distinct token terminals that n can start with.
func (d *deriver) leadingTerminals(n *node) []*node {
	if !n.first.Has(tokenByte) {
		return nil
	}
	return findTerminals(n, func(n *node, todo []*node) []*node {
		switch {
		case !n.first.Has(tokenByte):
		case n.kind == kindMore:
			todo = append(todo, d.unfold(n))
		case n.kind == kindPick:
			for _, member := range candidates(n) {
				todo = append(todo, member)
			}
		default:
			todo = n.appendLeftChildren(todo)
		}
		return todo
	})
}
