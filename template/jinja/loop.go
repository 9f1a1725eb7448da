package jinja

import "math"

// A forTag is a compiled for loop.
type forTag struct {
	target    target
	condition expression // nil: keep every item
	recursive bool
	loopID    int
	body      statement
	otherwise statement // nil: no else
}

// A loop is one run of a forTag, and the value of its loop variable. As in Jinja2, the
// condition is tried on an item only once the loop needs it, so it sees what the body has done.
type loop struct {
	tag          *forTag
	outer        *scope
	kept         []value      // the items so far
	more         func() value // yields the others; nil when there are none
	index, depth int
	lastChanged  value
}

func (c *compiler) forTag() statement {
	tag := &forTag{loopID: c.symbol("loop").id}
	leaveLoop := restore(&c.inLoop, true)
	tag.target = c.targets()
	c.expect("in")
	items := c.located(func() expression { return c.tupleOf(c.or) })
	if c.accept("if") {
		closeBlock := c.openBlock()
		tag.condition = c.located(c.expression)
		closeBlock()
	}
	tag.recursive = c.accept("recursive")
	c.accept(":")
	var end string
	tag.body, end = c.scopedBody("else", "endfor")
	leaveLoop()
	if end == "else" {
		tag.otherwise, _ = c.scopedBody("endfor")
	}
	return func(r *render) flow { return tag.run(r, items(r), r.scope, 0) }
}

func (tag *forTag) run(r *render, items value, outer *scope, depth int) flow {
	l := &loop{tag: tag, outer: outer, depth: depth}
	switch {
	case tag.condition != nil:
		l.more = where(r.cursor(items), func(item value) bool { return l.admits(r, item) })
	case is[*generator](items):
		l.more = r.cursor(items)
	default:
		l.kept = r.elements(items)
	}
	inner := &scope{parent: outer}
	defer restore(&r.scope, inner)()
	completed := false // Jinja2 runs the else part unless some pass reached the end of the body.
	for ; l.has(r, l.index); l.index++ {
		inner.bindings = append(inner.bindings[:0], binding{tag.loopID, l})
		tag.target.assign(r, l.kept[l.index])
		f := tag.body(r)
		if f == breaking {
			break
		}
		completed = completed || f == onward
	}
	if completed || tag.otherwise == nil {
		return onward
	}
	return r.within(&scope{parent: outer}, tag.otherwise)
}

func (l *loop) admits(r *render, item value) bool {
	defer restore(&r.scope, &scope{parent: l.outer})()
	defer r.descend().ascend()
	l.tag.target.assign(r, item)
	return truth(l.tag.condition(r))
}

// has reports whether the loop has an item at the index.
func (l *loop) has(r *render, index int) bool {
	for index >= len(l.kept) && l.more != nil {
		if item := l.more(); item != nil {
			r.allocate(itemSize)
			l.kept = append(l.kept, item)
		} else {
			l.more = nil
		}
	}
	return index >= 0 && index < len(l.kept)
}

func (l *loop) length(r *render) int {
	l.has(r, math.MaxInt)
	return len(l.kept)
}

func (l *loop) neighbour(r *render, index int) value {
	if !l.has(r, index) {
		return nil
	}
	return l.kept[index]
}

func (l *loop) attribute(r *render, name string) value {
	switch name {
	case "index0":
		return l.index
	case "index":
		return l.index + 1
	case "first":
		return l.index == 0
	case "last":
		return !l.has(r, l.index+1)
	case "length":
		return l.length(r)
	case "revindex":
		return l.length(r) - l.index
	case "revindex0":
		return l.length(r) - l.index - 1
	case "previtem":
		return l.neighbour(r, l.index-1)
	case "nextitem":
		return l.neighbour(r, l.index+1)
	case "depth":
		return l.depth + 1
	case "depth0":
		return l.depth
	case "cycle":
		return &function{name: name, call: l.cycle}
	case "changed":
		return &function{name: name, call: l.changed}
	}
	return nil
}

func (l *loop) cycle(_ *render, _ value, a arguments) value {
	if len(a.positional) == 0 {
		panic(failf("no items to cycle through"))
	}
	return a.positional[l.index%len(a.positional)]
}

func (l *loop) changed(r *render, _ value, a arguments) value {
	last := l.lastChanged
	l.lastChanged = r.newSequence(tupleKind, a.positional)
	return last == nil || !r.equal(last, l.lastChanged)
}

// recurse is loop(items).
func (l *loop) recurse(r *render, a arguments) value {
	if !l.tag.recursive {
		panic(failf("only a loop marked recursive can be called"))
	}
	defer r.descend().ascend()
	return r.build(func() { l.tag.run(r, a.bind(1, "iterable")[0], l.outer, l.depth+1) })
}
