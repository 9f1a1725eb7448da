package grammar

import "tcserve/vocab"

// A symbol is one step of input: a byte, or a whole token.
type symbol int

const (
	firstToken symbol = 256
	// tokenByte, which UTF-8 never uses, stands for all tokens in a node's first set.
	tokenByte = 0xFF
)

func tokenSymbol(t vocab.Token) symbol { return firstToken + symbol(t) }

func (s symbol) byte() byte { return byte(min(s, tokenByte)) }

// A deriver takes Brzozowski derivatives: what is left of a node after a symbol.
//
// A derivative is a choice of "head, then tail" with distinct heads. The tails are the stacks of a
// pushdown parser, shared and merged as in a graph-structured stack, so ambiguity costs polynomial
// time. It is nothing exactly when no text can follow, so no step leads to a dead end.
type deriver struct {
	builder
	memo      table[*node]
	witnesses table[int32]
	stack     []*node // Choices being gathered, for all the calls in progress.
	marker    func(spelling string) (vocab.Token, bool)
	work      int
	deadline  int
	err       error // Once set, no result can be trusted.
}

// renew gives the deriver a full budget for its next question.
func (d *deriver) renew() *deriver {
	d.deadline = d.steps() + maxWork
	return d
}

func (d *deriver) steps() int { return d.work + d.made }

// maxNodes is how many nodes and results a deriver holds, some 20 MB, before it is replaced.
const maxNodes = 1 << 17

// full reports whether the deriver should be replaced. Its nodes serve the next one too.
func (d *deriver) full() bool { return d.made+d.memo.used > maxNodes || d.err != nil }

// spend counts steps, and reports whether the budget holds.
func (d *deriver) spend(steps int) bool {
	if d.work += steps; d.steps() > d.deadline {
		d.err = errTooComplex
	}
	return d.err == nil
}

// memoKey names the result of an operation on a node. Operations from 0 up are symbols.
func memoKey(n *node, op symbol) digest {
	return digest{n.id.lo + uint64(op)*0x9e3779b97f4a7c15, n.id.hi}
}

// step is [deriver.derive], remembered.
func (d *deriver) step(n *node, s symbol) *node {
	if !n.first.Has(s.byte()) {
		return nothing
	}
	key := memoKey(n, s)
	next, ok := d.memo.get(key)
	if !ok {
		if !d.spend(1) {
			return nothing
		}
		next = d.compute(n, s)
		d.memo.put(key, next)
	}
	return next
}

// derive returns what is left of n after s.
func (d *deriver) derive(n *node, s symbol) *node {
	switch n.kind {
	case kindLit, kindClass, kindNamed, kindRepeat, kindSeq:
		// These cost less to work out than to remember, unless the work branches.
		if n.first.Has(s.byte()) && (n.kind != kindSeq || !n.a.is(nullable)) {
			return d.compute(n, s)
		}
	default:
	}
	return d.step(n, s)
}

// run returns what is left of n after text.
func (d *deriver) run(n *node, text string) *node {
	for i := 0; i < len(text) && n != nothing; i++ {
		n = d.step(n, symbol(text[i]))
	}
	return n
}

// compute is the derivative of n by a symbol in its first set.
func (d *deriver) compute(n *node, s symbol) *node {
	switch n.kind {
	case kindLit:
		return d.lit(n.text[1:])
	case kindClass:
		return d.classAfter(n, s.byte())
	case kindSeq:
		next := d.concat(d.derive(n.a, s), n.b)
		if n.a.is(nullable) {
			return d.either(next, d.derive(n.b, s))
		}
		return next
	case kindAlt:
		return d.deriveAlt(n, s)
	case kindRepeat:
		return d.concat(d.derive(n.a, s), d.again(n))
	case kindAnd, kindMinus:
		return d.inhabited(d.meet(n.kind, d.derive(n.a, s), d.derive(n.b, s)))
	case kindWithout:
		return d.deriveWithout(n, s.byte())
	case kindAutomaton:
		return d.deriveAutomaton(n, s.byte())
	case kindPick:
		return d.derivePick(n, s)
	case kindMarker, kindTokens:
		return d.deriveToken(n, s)
	default:
		return d.derive(d.unfold(n), s)
	}
}

// unfold returns what a name, a call or the rest of a set stands for. For the last, that leaves
// out the empty text.
func (d *deriver) unfold(n *node) *node {
	switch n.kind {
	case kindCall:
		return n.data.(*definition).body
	case kindMore:
		return d.nextMember(n)
	default:
		return n.a
	}
}

// again returns what is left of a repeat after one whole round.
func (d *deriver) again(n *node) *node {
	if n.min == 0 && n.max == Unbounded {
		return n
	}
	return d.repeat(n.a, max(n.min-1, 0), oneFewer(n.max))
}

func (d *deriver) deriveAlt(n *node, s symbol) *node {
	base := len(d.stack)
	d.spend(len(n.items) / 16)
	for _, item := range n.items {
		if item.first.Has(s.byte()) {
			d.push(d.derive(item, s))
		}
	}
	return d.union(base)
}

// concat returns n followed by tail, keeping the heads of n in front.
func (d *deriver) concat(n, tail *node) *node {
	if tail == empty {
		return n
	}
	if n.kind != kindAlt || !n.derived {
		return d.graft(n, tail)
	}
	base := len(d.stack)
	for _, item := range n.items {
		d.push(d.graft(item, tail))
	}
	return d.pop(base)
}

func (d *deriver) graft(n, tail *node) *node {
	if n.kind == kindSeq {
		return d.seq(n.a, d.seq(n.b, tail))
	}
	return d.seq(n, tail)
}
