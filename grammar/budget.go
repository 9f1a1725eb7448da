package grammar

import (
	"fmt"
	"math"
	"unsafe"
)

// maxWork is the most steps that one question may take. A step makes a node or looks at one, so
// this is some tenths of a second and at most about 200 MB.
const maxWork = 1 << 20

var errTooComplex = fmt.Errorf("the grammar is too ambiguous or too intricate to match within the work budget of %d steps", maxWork)

// A Budget bounds the work of many questions together. It counts steps and never time, so that an
// answer does not depend on the machine or its load.
type Budget struct{ Spent, Limit int }

// Unmetered returns a budget under which each question has only its own limit.
func Unmetered() *Budget { return &Budget{Limit: math.MaxInt / 2} }

// Spend counts steps, and reports whether the budget holds.
func (b *Budget) Spend(steps int) bool {
	b.Spent += steps
	return !b.Exhausted()
}

// Exhausted reports whether more than the limit has been spent.
func (b *Budget) Exhausted() bool { return b.Spent > b.Limit }

// StepBytes is the memory that one step pays for, where a budget is charged for what is kept.
const StepBytes = 32

// Keep charges the budget for the memory of e, and returns e.
func (b *Budget) Keep(e Expr) Expr {
	const nodeSteps = int(unsafe.Sizeof(node{})) / StepBytes
	var seen table[struct{}]
	for todo := []*node{e.node()}; len(todo) > 0; {
		n := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen.add(n.id) {
			todo = n.appendChildren(todo)
		}
		b.Spent += nodeSteps // Also for one that was seen, since equal nodes may be copies.
	}
	return e
}

// ask puts one question to a deriver, and charges the budget for it.
func (b *Budget) ask(d *deriver, question func()) {
	before := d.steps()
	d.deadline = before + min(maxWork, b.Limit-b.Spent)
	question()
	b.Spent += d.steps() - before
}

// And is [And] within the budget.
func (b *Budget) And(x, y Expr) Expr { return b.combine(kindAnd, x.node(), y.node()) }

// Minus is [Minus] within the budget.
func (b *Budget) Minus(x, y Expr) Expr { return b.combine(kindMinus, x.node(), y.node()) }

// combine builds an intersection or a difference, and decides at once whether it is empty.
func (b *Budget) combine(k kind, x, y *node) Expr {
	switch {
	case x.kind == kindInvalid:
		return Expr{x}
	case y.kind == kindInvalid:
		return Expr{y}
	case x.is(irregular) || y.is(irregular):
		return Expr{invalid(errIrregular)}
	}
	d, n := &deriver{}, plain.meet(k, x, y)
	if b.ask(d, func() { n = d.inhabited(n) }); d.err != nil {
		return Expr{invalid(d.err)}
	}
	return Expr{n}
}
