package jinja

// A target is the left side of an assignment.
type target struct {
	symbols []*symbol // the variables that it sets
	assign  func(r *render, v value)
}

// targets reads one target, or several that unpack a sequence.
func (c *compiler) targets() target {
	parts := []target{c.target()}
	if !c.sees(",") {
		return parts[0]
	}
	symbols := parts[0].symbols
	for c.accept(",") && !c.sees(")") {
		part := c.target()
		parts, symbols = append(parts, part), append(symbols, part.symbols...)
	}
	return target{symbols, func(r *render, v value) {
		for i, item := range r.unpack(v, len(parts)) {
			parts[i].assign(r, item)
		}
	}}
}

func (c *compiler) target() target {
	if c.accept("(") {
		defer restore(&c.depth, c.depth)()
		c.descend()
		inner := c.targets()
		c.expect(")")
		return inner
	}
	name := c.assignableName()
	if c.tag.Val == "set" && c.accept(".") {
		return c.namespaceTarget(name)
	}
	s := c.symbol(name)
	return target{[]*symbol{s}, func(r *render, v value) { r.set(s.id, v) }}
}

func (c *compiler) namespaceTarget(name string) target {
	owner, key := c.variable(name), value(c.name())
	return target{assign: func(r *render, v value) {
		ns, ok := owner(r).(*namespace)
		if !ok {
			panic(failf("cannot set an attribute of %q, which is not a namespace", name))
		}
		r.store(ns.attributes, key, v)
	}}
}

func (c *compiler) assignableName() string {
	name := c.name()
	if _, reserved := constants[name]; reserved || name == "loop" && c.inLoop {
		panic(failf("cannot assign to %q", name))
	}
	return name
}
