package grammar

import (
	"math"
	"slices"
)

const (
	// largeCount is the least upper count that is worth loosening: most tokens are shorter.
	largeCount = 10
	// unlimited is the room of a node that has no large upper count.
	unlimited = math.MaxInt32
)

// Operations other than derivatives that a deriver remembers.
const (
	opLoosen symbol = -1 - iota
	opShorten
)

// loosen returns n without its large upper counts. The result matches all that n does, and the
// two agree on every text of up to n.room bytes.
func (d *deriver) loosen(n *node) *node {
	if n.room == unlimited {
		return n
	}
	return d.rewrite(n, opLoosen, func() *node {
		switch {
		case n.kind == kindRepeat && n.max >= largeCount:
			return d.repeat(d.loosen(n.a), n.min, Unbounded)
		case n.kind == kindMinus:
			return d.meet(kindMinus, d.loosen(n.a), n.b)
		}
		return d.rebuild(n, d.loosen)
	})
}

// shorten returns n with its lower counts cut to horizon. The two agree on the texts, and on the
// starts of texts, that are shorter than that. A deriver is only ever given one horizon.
func (d *deriver) shorten(n *node, horizon int) *node {
	if !n.is(counted) || n.kind == kindAnd || n.kind == kindMinus {
		return n
	}
	return d.rewrite(n, opShorten, func() *node {
		if n.kind == kindRepeat && n.min > horizon {
			return d.repeat(n.a, horizon, n.max)
		}
		return d.rebuild(n, func(child *node) *node { return d.shorten(child, horizon) })
	})
}

func (d *deriver) rewrite(n *node, op symbol, compute func() *node) *node {
	result, ok := d.memo.get(memoKey(n, op))
	if !ok {
		result = compute()
		d.memo.put(memoKey(n, op), result)
	}
	return result
}

// forever is the steady run of a byte that changes nothing.
const forever = math.MaxInt

// steadyRun returns how many of c can come in a row and change nothing in n but its counts.
func (d *deriver) steadyRun(n *node, c symbol) int {
	switch n = n.bare(); {
	case n.kind == kindAnd || n.kind == kindMinus:
		return min(d.steadyRun(n.a, c), d.steadyRun(n.b, c))
	case n.kind == kindSeq && !n.a.is(nullable):
		return d.steadyRun(n.a, c)
	case n.kind == kindRepeat && n.min > 0 && d.step(n.a, c) == empty:
		return n.min
	case d.step(n, c).id == n.id:
		return forever
	}
	return 0
}

// afterRun returns what is left of n after a steady run, of whichever byte.
func (d *deriver) afterRun(n *node, run int) *node {
	switch n = n.bare(); {
	case n.kind == kindAnd || n.kind == kindMinus:
		return d.meet(n.kind, d.afterRun(n.a, run), d.afterRun(n.b, run))
	case n.kind == kindSeq && !n.a.is(nullable):
		return d.concat(d.afterRun(n.a, run), n.b)
	case n.kind == kindRepeat && n.min > 0:
		return d.repeat(n.a, n.min-run, max(n.max-run, Unbounded))
	}
	return n
}

// dropCovered removes, in place, the choices that differ from another only by having less of a
// count left. Otherwise an ambiguous repeat, such as ([a-z]{1,20} " "?){1,50}, keeps every way to count.
func dropCovered(choices []*node) []*node {
	if len(choices) > 2*shortList {
		return choices
	}
	for i := 0; i < len(choices); i++ {
		y, patience := choices[i], 16*len(choices)
		if !y.is(bounded) {
			continue
		}
		for j, x := range choices {
			if j != i && covers(x, y, &patience) {
				choices = slices.Delete(choices, i, i+1)
				i--
				break
			}
		}
	}
	return choices
}

// covers reports whether x is plainly y with the same or wider counts.
func covers(x, y *node, patience *int) bool {
	if x.id == y.id {
		return true
	}
	switch *patience--; {
	case *patience < 0:
		return false
	case y.kind == kindAlt && y.derived:
		return !slices.ContainsFunc(y.items, func(item *node) bool { return !covers(x, item, patience) })
	case x.kind == kindAlt && x.derived:
		return slices.ContainsFunc(x.items, func(item *node) bool { return covers(item, y, patience) })
	case x.kind != y.kind:
		return false
	case x.kind == kindSeq:
		return covers(x.a, y.a, patience) && covers(x.b, y.b, patience)
	}
	return x.kind == kindRepeat && x.a.id == y.a.id && x.min <= y.min && uint(x.max) >= uint(y.max) // Unbounded is the greatest.
}
