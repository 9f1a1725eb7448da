package jinja

import (
	"strings"

	"github.com/nikolalohinski/gonja/v2/tokens"
)

// postfix reads the attributes, subscripts and calls that follow e, or only those before a call.
func (c *compiler) postfix(e expression, stopAtCall bool) expression {
	defer restore(&c.depth, c.depth)()
	for ; ; c.descend() {
		switch {
		case c.accept("."):
			e = c.attribute(e)
		case c.accept("["):
			e = c.subscript(e)
		case c.sees("(") && !stopAtCall:
			e = c.call(e)
		default:
			return e
		}
	}
}

func (c *compiler) attribute(owner expression) expression {
	if c.seesType(tokens.Integer, tokens.Float) {
		for index := range strings.SplitSeq(c.next().Val, ".") { // gonja reads the 0.1 of x.0.1 as one number.
			owner = indexed(owner, constant(numberLiteral(index)))
		}
		return owner
	}
	name := c.name()
	key, missing := value(name), value(undefined{name})
	return func(r *render) value {
		v := defined(owner(r))
		if found := r.attribute(v, name); found != nil {
			return found
		}
		return orElse(r.element(v, key), missing)
	}
}

func indexed(owner, key expression) expression {
	return func(r *render) value { return r.item(owner(r), key(r)) }
}

func (c *compiler) subscript(owner expression) expression {
	bounds := [3]expression{constant(none{}), constant(none{}), constant(none{})}
	if !c.sees(":") {
		bounds[0] = c.expressionList()
		if c.accept("]") {
			return indexed(owner, bounds[0])
		}
	}
	for i := 1; i < len(bounds) && c.accept(":"); i++ {
		if !c.sees(":", "]") {
			bounds[i] = c.expression()
		}
	}
	c.expect("]")
	return func(r *render) value { return r.slice(owner(r), bounds[0](r), bounds[1](r), bounds[2](r)) }
}

func (c *compiler) call(callee expression) expression {
	given := c.arguments()
	return func(r *render) value { return r.call(callee(r), given(r)) }
}

// arguments reads an argument list, if one is next.
func (c *compiler) arguments() func(*render) arguments {
	var parts []func(*render, arguments) arguments
	if c.accept("(") {
		names := map[string]bool{}
		c.commaList(")", func() {
			if c.seesPair("=") {
				name := c.args.Current().Val
				if names[name] {
					panic(c.expected("an argument that is not a repeat"))
				}
				names[name] = true
			} else if len(names) > 0 && !c.sees("*", "**") {
				panic(c.expected("a named argument"))
			}
			parts = append(parts, c.argument())
		})
	}
	return func(r *render) (a arguments) {
		if len(parts) > 0 {
			a.positional = make([]value, 0, len(parts))
		}
		for _, add := range parts {
			a = add(r, a)
		}
		return a
	}
}

func (c *compiler) argument() func(*render, arguments) arguments {
	var name value
	spread := ""
	if c.sees("*", "**") {
		spread = c.next().Val
	} else if c.seesPair("=") {
		name = c.name()
		c.next()
	}
	e := c.expression()
	return func(r *render, a arguments) arguments {
		switch v := e(r); {
		case spread == "*":
			a.positional = append(a.positional, r.iterate(v)...)
			r.allocate(len(a.positional) * itemSize)
		case spread == "**":
			for _, pair := range asDict(v).entries {
				r.allocate(2 * itemSize)
				a.named = append(a.named, entry{asString(pair.key), pair.value})
			}
		case name != nil:
			a.named = append(a.named, entry{name, v})
		default:
			a.positional = append(a.positional, v)
		}
		return a
	}
}

// filtered reads an operand with its filters and tests.
func (c *compiler) filtered() expression {
	defer restore(&c.depth, c.depth)()
	for e := c.unary(); ; c.descend() {
		switch {
		case c.accept("|"):
			e = c.filter(e)
		case c.accept("is"):
			e = c.test(e)
		case c.sees("("):
			e = c.call(e)
		default:
			return e
		}
	}
}

// filters reads the filters of a set or filter block.
func (c *compiler) filters(e expression) expression {
	for c.accept("|") {
		c.descend()
		e = c.filter(e)
	}
	return e
}

func (c *compiler) filter(subject expression) expression {
	f := c.builtin("filter", filters)
	given := c.arguments()
	return func(r *render) value { return r.apply(f, subject(r), given(r)) }
}

func (c *compiler) test(subject expression) expression {
	negated := c.accept("not")
	f := c.builtin("test", predicates)
	var given func(*render) arguments
	if c.seesType(tokens.Name, tokens.String, tokens.Integer, tokens.Float, tokens.LeftBracket, tokens.LeftBrace) &&
		!c.sees("else", "or", "and") {
		if c.sees("is") {
			panic(c.expected("an argument, as tests cannot be chained"))
		}
		operand := c.postfix(c.primary(), false)
		given = func(r *render) arguments { return arguments{positional: []value{operand(r)}} }
	} else {
		given = c.arguments()
	}
	return func(r *render) value { return truth(f(r, subject(r), given(r))) != negated }
}

// builtin reads the name of a filter or test. One that does not exist fails when it is run.
func (c *compiler) builtin(kind string, table map[string]builtin) builtin {
	name := c.name()
	if f, ok := table[name]; ok {
		return f
	}
	fault := failf("unknown %s %q", kind, name)
	c.unknown = append(c.unknown, unknownName{c.at, fault})
	return func(*render, value, arguments) value { panic(fault) }
}
