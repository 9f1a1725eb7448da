package grammar

import "context"

// maxWarmed is the most surveys that one call of Warm makes.
const maxWarmed = 64

// warm surveys the loops of a grammar that take most tokens, such as the inside of a string. Those
// are the dear ones, and the engine keeps them for every matcher.
func (m *machine) warm(ctx context.Context, root *node) {
	var seen table[struct{}]
	for queue := []*node{root}; len(queue) > 0 && m.surveyed < maxWarmed; queue = queue[1:] {
		n := queue[0].bare()
		if !seen.add(n.id) || !n.is(looping) && n.room == unlimited {
			continue
		}
		if ctx.Err() != nil || m.full() {
			return
		}
		if n.kind == kindSeq && !n.a.is(irregular) && broad(n.a) {
			m.renew()
			m.recipe(n)
		}
		if n.kind != kindAnd && n.kind != kindMinus {
			queue = n.appendChildren(queue)
		}
	}
}
