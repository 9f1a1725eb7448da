package jinja

import "strings"

// A statement is a compiled tag, or a run of them.
type statement func(r *render) flow

// A flow says where control goes after a statement.
type flow uint8

const (
	onward flow = iota
	breaking
	continuing
)

func (c *compiler) statement(tag string) statement {
	switch tag {
	case printTag, "print":
		e := c.located(c.expressionList)
		return func(r *render) flow { return r.write(r.str(e(r))) }
	case "if":
		return c.ifTag()
	case "for":
		return c.forTag()
	case "break":
		return c.jumpTag(breaking)
	case "continue":
		return c.jumpTag(continuing)
	case "set":
		return c.setTag()
	case "with":
		return c.withTag()
	case "filter":
		filtered := c.strictly(func() expression { return c.filters(c.filter(captured)) })
		return c.filteredBody(filtered, "endfilter", func(r *render, v value) { r.write(asString(v)) })
	case "macro":
		return c.macroTag()
	case "call":
		return c.callTag()
	case "generation":
		body, _ := c.scopedBody("endgeneration")
		return func(r *render) flow { return r.within(r.newScope(), body) }
	case "raw":
		body, _ := c.body("endraw")
		return body
	}
	if strings.HasPrefix(tag, "end") || tag == "else" || tag == "elif" {
		panic(failf("unexpected tag %q", tag))
	}
	panic(failf("unknown tag %q", tag))
}

func (c *compiler) ifTag() statement {
	type branch struct {
		condition expression
		body      statement
	}
	defer restore(&c.inBranch, true)()
	defer restore(&c.unknown, nil)()
	var branches []branch
	end := "elif"
	for end == "elif" {
		b := branch{condition: c.located(func() expression { return c.tupleOf(c.or) })}
		c.accept(":")
		b.body, end = c.body("elif", "else", "endif")
		branches = append(branches, b)
	}
	if end == "else" {
		c.accept(":")
		body, _ := c.body("endif")
		branches = append(branches, branch{constant(true), body})
	}
	return func(r *render) flow {
		for _, b := range branches {
			if truth(b.condition(r)) {
				return b.body(r)
			}
		}
		return onward
	}
}

func (c *compiler) jumpTag(to flow) statement {
	if !c.inLoop {
		panic(failf("%q outside a loop", c.tag.Val))
	}
	return func(*render) flow { return to }
}

func (c *compiler) setTag() statement {
	var names []*symbol
	assign := c.targets(&names)
	defer c.noteAssigned(&names)
	if !c.accept("=") {
		return c.filteredBody(c.filters(captured), "endset", assign)
	}
	e := c.located(c.expressionList)
	return func(r *render) flow {
		assign(r, e(r))
		return onward
	}
}

func (c *compiler) noteAssigned(names *[]*symbol) {
	if c.inScope {
		return
	}
	for _, s := range *names {
		s.shadowed = s.shadowed || !s.seenAtTop && !c.inBranch
		s.seenAtTop = true
	}
}

// captured is the subject of the filters on a set or filter block: the text of its body.
func captured(r *render) value { return r.captured }

func (c *compiler) filteredBody(filtered expression, end string, use target) statement {
	body, _ := c.scopedBody(end)
	return func(r *render) flow {
		start := len(r.out)
		f := r.within(r.newScope(), body)
		r.captured = r.takeOutput(start)
		if f == onward {
			use(r, filtered(r))
		}
		return f
	}
}

func (c *compiler) withTag() statement {
	var (
		targets []target
		values  []expression
	)
	for !c.seesType(endOfTag) {
		if len(targets) > 0 {
			c.expect(",")
		}
		targets = append(targets, c.targets(new([]*symbol)))
		c.expect("=")
		values = append(values, c.located(c.expression))
	}
	body, _ := c.scopedBody("endwith")
	return func(r *render) flow {
		given := evaluate(r, values)
		defer restore(&r.scope, r.newScope())()
		for i, assign := range targets {
			assign(r, given[i])
		}
		return body(r)
	}
}

// A target is the left side of an assignment.
type target func(r *render, v value)

// targets reads one target, or several that unpack a sequence, and adds their variables to names.
func (c *compiler) targets(names *[]*symbol) target {
	parts := []target{c.target(names)}
	if !c.sees(",") {
		return parts[0]
	}
	for c.accept(",") && !c.sees(")") {
		parts = append(parts, c.target(names))
	}
	return func(r *render, v value) {
		items := r.iterate(v)
		if len(items) != len(parts) {
			panic(failf("cannot unpack %d values into %d", len(items), len(parts)))
		}
		for i, assign := range parts {
			assign(r, items[i])
		}
	}
}

func (c *compiler) target(names *[]*symbol) target {
	if c.accept("(") {
		defer restore(&c.depth, c.depth)()
		c.descend()
		inner := c.targets(names)
		c.expect(")")
		return inner
	}
	name := c.assignableName()
	if c.tag.Val == "set" && c.accept(".") {
		owner, key := c.variable(name), value(c.name())
		return func(r *render, v value) {
			ns, ok := owner(r).(*namespace)
			if !ok {
				panic(failf("cannot set an attribute of %q, which is not a namespace", name))
			}
			r.store(ns.attributes, key, v)
		}
	}
	s := c.symbol(name)
	*names = append(*names, s)
	return func(r *render, v value) { r.set(s.id, v) }
}

func (c *compiler) assignableName() string {
	name := c.name()
	if _, reserved := constants[name]; reserved || name == "loop" && c.inLoop {
		panic(failf("cannot assign to %q", name))
	}
	return name
}
