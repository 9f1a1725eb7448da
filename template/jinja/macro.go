package jinja

import "slices"

// A macro is the compiled body of a macro or call tag.
type macro struct {
	name       string
	parameters []parameter
	body       statement

	// The implicit parameters, each nil unless the body reads it.
	caller, varargs, kwargs *symbol
}

type parameter struct {
	name     string
	id       int
	fallback expression // nil: none
}

func (c *compiler) macroTag() statement {
	m := &macro{name: c.assignableName()}
	self := c.symbol(m.name)
	c.mention(self, true)
	c.parameters(m)
	c.macroBody(m, "endmacro")
	return func(r *render) flow {
		r.set(self.id, m.closure(r))
		return onward
	}
}

func (c *compiler) callTag() statement {
	m := &macro{name: "caller"}
	if c.sees("(") {
		c.parameters(m)
	}
	call := c.located(func() expression {
		callee := c.postfix(c.primary(), true)
		if !c.sees("(") {
			panic(c.expected("a call"))
		}
		given := c.arguments()
		return func(r *render) value {
			f, a := callee(r), given(r)
			a.named = append(a.named, entry{"caller", m.closure(r)})
			return r.call(f, a)
		}
	})
	c.macroBody(m, "endcall")
	return func(r *render) flow { return r.write(r.str(call(r))) }
}

func (c *compiler) parameters(m *macro) {
	defer c.openBlock()()
	c.expect("(")
	optional := false
	c.commaList(")", func() {
		p := parameter{name: c.assignableName()}
		p.id = c.symbol(p.name).id
		switch {
		case m.declares(p.name):
			panic(failf("parameter %q is repeated", p.name))
		case c.accept("="):
			p.fallback, optional = c.located(c.expression), true
		case optional:
			panic(failf("parameter %q needs a default, as it follows one that has one", p.name))
		}
		m.parameters = append(m.parameters, p)
	})
}

func (m *macro) declares(name string) bool {
	return slices.ContainsFunc(m.parameters, func(p parameter) bool { return p.name == name })
}

func (c *compiler) macroBody(m *macro, end string) {
	defer restore(&c.inLoop, false)()
	ifRead := func(name string) func() *symbol {
		s := c.symbol(name)
		before := s.reads
		return func() *symbol {
			if s.reads == before || m.declares(name) {
				return nil
			}
			return s
		}
	}
	caller, varargs, kwargs := ifRead("caller"), ifRead("varargs"), ifRead("kwargs")
	c.accept(":")
	m.body, _ = c.scopedBody(end)
	m.caller, m.varargs, m.kwargs = caller(), varargs(), kwargs()
}

// closure returns the macro as a value that sees the variables of the current scope.
func (m *macro) closure(r *render) value {
	outer := r.scope
	r.allocate(closureSize)
	return &function{name: m.name, call: func(r *render, _ value, a arguments) value {
		defer r.descend().ascend()
		defer restore(&r.scope, &scope{outer, make([]binding, 0, len(m.parameters)+2)})()
		r.spend(callSteps + len(m.parameters)*(1+len(a.named)))
		m.bind(r, a)
		at := r.at
		text := r.build(func() { m.body(r) })
		r.at = at
		return text
	}}
}

func (m *macro) bind(r *render, a arguments) {
	var omitted []parameter
	for _, p := range m.parameters {
		v := a.shift()
		if v == nil {
			v = a.take(p.name)
		}
		if v == nil {
			v, omitted = undefined{p.name}, append(omitted, p)
		}
		r.set(p.id, v)
	}
	if m.caller != nil {
		r.set(m.caller.id, orElse(a.take("caller"), undefined{"caller"}))
	}
	if m.varargs != nil {
		r.set(m.varargs.id, r.newSequence(tupleKind, a.positional))
	} else if len(a.positional) > 0 {
		panic(failf("macro %q takes at most %d arguments", m.name, len(m.parameters)))
	}
	if m.kwargs != nil {
		r.set(m.kwargs.id, r.newDict(a.named))
	} else if len(a.named) > 0 {
		panic(failf("macro %q has no use for the argument %q", m.name, a.named[0].key))
	}
	for _, p := range omitted {
		if p.fallback != nil {
			r.set(p.id, p.fallback(r))
		}
	}
}
