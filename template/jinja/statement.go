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
		return c.filterTag()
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
	defer restore(&c.block.inBranch, true)()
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
	t := c.targets()
	defer func() { // The right side is read first.
		for _, s := range t.symbols {
			c.mention(s, true)
		}
	}()
	if !c.accept("=") {
		return c.filteredBody(c.located(func() expression { return c.filters(captured) }), "endset", t.assign)
	}
	e := c.located(c.expressionList)
	return func(r *render) flow {
		t.assign(r, e(r))
		return onward
	}
}

func (c *compiler) filterTag() statement {
	known := len(c.unknown)
	filtered := c.located(func() expression { return c.filters(c.filter(captured)) })
	c.refuseUnknown(known)
	return c.filteredBody(filtered, "endfilter", func(r *render, v value) { r.write(asString(v)) })
}

// captured is the subject of the filters on a set or filter block: the text of its body.
func captured(r *render) value { return r.captured }

func (c *compiler) filteredBody(filtered expression, end string, use func(*render, value)) statement {
	body, _ := c.scopedBody(end)
	return func(r *render) flow {
		var f flow
		r.captured = r.build(func() { f = r.within(r.newScope(), body) })
		if f == onward {
			use(r, filtered(r))
		}
		return f
	}
}

func (c *compiler) withTag() statement {
	var (
		targets []target
		sources []expression
	)
	for !c.seesType(endOfTag) {
		if len(targets) > 0 {
			c.expect(",")
		}
		targets = append(targets, c.targets())
		c.expect("=")
		sources = append(sources, c.located(c.expression))
	}
	body, _ := c.scopedBody("endwith")
	return func(r *render) flow {
		values := evaluate(r, sources)
		defer restore(&r.scope, r.newScope())()
		for i, t := range targets {
			t.assign(r, values[i])
		}
		return body(r)
	}
}
