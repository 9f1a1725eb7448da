package jinja

import (
	"strings"

	"github.com/nikolalohinski/gonja/v2/tokens"
)

// An expression is compiled code that yields a value. The functions below read Jinja2's grammar,
// from the loosest operator to the tightest.
type expression func(r *render) value

var constants = map[string]value{
	"true": true, "True": true, "false": false, "False": false, "none": none{}, "None": none{},
}

func constant(v value) expression { return func(*render) value { return v } }

func evaluate(r *render, list []expression) []value {
	values := make([]value, len(list))
	for i, e := range list {
		values[i] = e(r)
	}
	return values
}

// located reads a tag's expression, which when run records its place and pays for its length.
func (c *compiler) located(read func() expression) expression {
	at, before := c.args.Current().Pos, c.read
	e := read()
	steps := c.read - before
	return func(r *render) value {
		r.at = at
		r.spend(steps)
		return e(r)
	}
}

func (c *compiler) expressionList() expression { return c.tupleOf(c.expression) }

// tupleOf reads one item, or a tuple if a comma follows it.
func (c *compiler) tupleOf(item func() expression) expression {
	items := []expression{item()}
	if !c.sees(",") {
		return items[0]
	}
	for c.accept(",") && !c.sees(")", "]") && !c.seesType(endOfTag) {
		items = append(items, item())
	}
	return sequenceLiteral(tupleKind, items)
}

func sequenceLiteral(kind sequenceKind, items []expression) expression {
	return func(r *render) value { return r.newSequence(kind, evaluate(r, items)) }
}

func (c *compiler) expression() expression {
	defer restore(&c.depth, c.depth)()
	c.descend()
	known := len(c.unknown)
	e := c.or()
	for c.accept("if") {
		c.descend()
		then, condition, otherwise := e, c.or(), constant(undefined{"else"})
		if c.accept("else") {
			otherwise = c.expression()
		}
		c.unknown = c.unknown[:known]
		e = func(r *render) value {
			if truth(condition(r)) {
				return then(r)
			}
			return otherwise(r)
		}
	}
	return e
}

// chain reads operands with any of the operators between them, and joins them from the left.
func (c *compiler) chain(operand func() expression, join func(op string, a, b expression) expression, ops ...string) expression {
	defer restore(&c.depth, c.depth)()
	e := operand()
	for c.sees(ops...) {
		c.descend()
		op := c.next().Val
		e = join(op, e, operand())
	}
	return e
}

func (c *compiler) or() expression      { return c.chain(c.and, shortCircuit, "or") }
func (c *compiler) and() expression     { return c.chain(c.not, shortCircuit, "and") }
func (c *compiler) sum() expression     { return c.chain(c.concat, binary, "+", "-") }
func (c *compiler) concat() expression  { return c.chain(c.product, binary, "~") }
func (c *compiler) product() expression { return c.chain(c.power, binary, "*", "/", "//", "%") }
func (c *compiler) power() expression   { return c.chain(c.filtered, binary, "**") }

func shortCircuit(op string, a, b expression) expression {
	decisive := op == "or"
	return func(r *render) value {
		if v := a(r); truth(v) == decisive {
			return v
		}
		return b(r)
	}
}

func binary(op string, a, b expression) expression {
	return func(r *render) value { return r.operate(op, a(r), b(r)) }
}

func negation(e expression) expression { return func(r *render) value { return !truth(e(r)) } }

func (c *compiler) not() expression {
	if !c.accept("not") {
		return c.comparison()
	}
	defer restore(&c.depth, c.depth)()
	c.descend()
	return negation(c.not())
}

func (c *compiler) comparison() expression {
	type link struct {
		op      string
		operand expression
	}
	first := c.sum()
	var links []link
	for c.sees("==", "!=", "<", "<=", ">", ">=", "in") || c.sees("not") && c.seesPair("in") {
		op := c.next().Val
		if op == "not" {
			op += " " + c.next().Val
		}
		links = append(links, link{op, c.sum()})
	}
	if links == nil {
		return first
	}
	return func(r *render) value {
		left := first(r)
		for _, l := range links {
			right := l.operand(r)
			if !r.compare(l.op, left, right) {
				return false
			}
			left = right
		}
		return true
	}
}

func (c *compiler) unary() expression {
	if !c.sees("-", "+") {
		return c.postfix(c.primary(), false)
	}
	defer restore(&c.depth, c.depth)()
	c.descend()
	op := c.next().Val
	operand := c.unary()
	return func(r *render) value { return r.signed(op, operand(r)) }
}

func (c *compiler) primary() expression {
	switch {
	case c.seesType(tokens.Name):
		name := c.name()
		if v, ok := constants[name]; ok {
			return constant(v)
		}
		return c.variable(name)
	case c.seesType(tokens.String):
		var text strings.Builder
		for c.seesType(tokens.String) {
			text.WriteString(unquote(c.next().Val))
		}
		return constant(text.String())
	case c.seesType(tokens.Integer, tokens.Float):
		return constant(numberLiteral(c.next().Val))
	case c.accept("("):
		if c.accept(")") {
			return sequenceLiteral(tupleKind, nil)
		}
		e := c.expressionList()
		c.expect(")")
		return e
	case c.accept("["):
		var items []expression
		c.commaList("]", func() { items = append(items, c.expression()) })
		return sequenceLiteral(listKind, items)
	case c.accept("{"):
		return c.dictLiteral()
	}
	panic(c.expected("an expression"))
}

func (c *compiler) dictLiteral() expression {
	var keys, values []expression
	c.commaList("}", func() {
		keys = append(keys, c.expression())
		c.expect(":")
		values = append(values, c.expression())
	})
	return func(r *render) value {
		d := r.newDict(nil)
		for i, key := range keys {
			r.store(d, key(r), values[i](r))
		}
		return d
	}
}
