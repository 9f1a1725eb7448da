package grammar

import "tcserve/vocab"

// relax returns head without the finite lists of texts that it excludes, and corrects the recipe
// for the few tokens that this can misjudge. Every object has its own "any key but these", while
// "any key" has one survey for all.
func (p *planner) relax(s spot, head, tail *node) *node {
	if !head.is(hasMeet) {
		return head
	}
	base := len(p.stack)
	relaxed := p.dropLists(head)
	for i := base; i < len(p.stack); i++ {
		p.trace(doubt{s.trie, &tail.first, s.prefix == empty}, s.at, p.stack[i], relaxed)
	}
	p.stack = p.stack[:base]
	return relaxed
}

// dropLists returns n without its finite exclusions, which it pushes on the stack.
func (d *deriver) dropLists(n *node) *node {
	switch n = n.bare(); n.kind {
	case kindAnd:
		return d.meet(kindAnd, d.dropLists(n.a), d.dropLists(n.b))
	case kindMinus:
		return d.meet(kindMinus, d.dropLists(n.a), d.pushLists(n.b))
	default:
		return n
	}
}

// pushLists pushes the choices of n that are lists of literals, and returns the others.
func (d *deriver) pushLists(n *node) *node {
	switch n = n.bare(); {
	case !n.is(varied):
		d.stack = append(d.stack, n)
		return nothing
	case n.kind == kindAlt:
		return d.rebuild(n, d.pushLists)
	}
	return n
}

// A doubt is a search for the tokens that an excluded text bears on.
type doubt struct {
	trie   *vocab.Trie
	follow *byteSet // What can come after the piece.
	atRoot bool     // The piece starts where tokens do, so none leaves it before its first byte.
}

// trace follows the excluded texts down the trie, with what is left of the relaxed piece beside them.
func (p *planner) trace(d doubt, at int32, excluded, relaxed *node) {
	if excluded = excluded.bare(); excluded.kind == kindAlt {
		for _, item := range excluded.items {
			p.trace(d, at, item, relaxed)
		}
		return
	}
	if excluded.kind == kindLit {
		for _, c := range []byte(excluded.text) {
			if at, relaxed = p.traceByte(d, at, c, relaxed); relaxed == nothing {
				return
			}
		}
		excluded = empty
	}
	for c := range excluded.first.All {
		if child, left := p.traceByte(d, at, c, relaxed); left != nothing {
			p.trace(d, child, p.step(excluded, symbol(c)), left)
		}
	}
	if !excluded.is(nullable) || at == 0 && d.atRoot {
		return
	}
	for child := d.trie.Nodes[at].Child; child < d.trie.Nodes[at].ChildEnd; child++ {
		if d.follow.Has(d.trie.Labels[child]) {
			p.recheck(d.trie.Tokens[d.trie.Nodes[child].First:d.trie.Nodes[child].End])
		}
	}
}

func (p *planner) traceByte(d doubt, at int32, c byte, relaxed *node) (int32, *node) {
	if at = d.trie.Child(at, c); at == 0 {
		return 0, nothing
	}
	// No finite list can use up endless ways to go on.
	if relaxed = p.step(relaxed, symbol(c)); relaxed != nothing && !relaxed.is(endless) {
		p.recheck(d.trie.At(at))
	}
	return at, relaxed
}

// recheck judges tokens by the whole state, whatever else the recipe says.
func (p *planner) recheck(tokens []vocab.Token) {
	for _, t := range tokens {
		if p.afterToken(p.state, t) == nothing {
			p.draft.refused = append(p.draft.refused, t)
		} else {
			p.draft.tokens = append(p.draft.tokens, t)
		}
	}
}
