package schema

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"tcserve/chat"
)

type op uint8

const (
	opAnything op = iota
	opNothing
	opSource // A subschema, read when it is first needed.
	opLeaf   // A shape.
	opAnd
	opOr
	opOne // Exactly one of the parts.
	opNot
)

// An origin is the keyword of a subschema that something came from.
type origin struct {
	at      *place
	keyword string
}

// A note is a [Note] that counts only if the value can have one of some types.
type note struct {
	origin
	reason string
	types  TypeSet
}

// A node is a formula about one value. Formulas have no cycles: a schema recurs only through
// the members and items of a shape, which are nodes again.
type node struct {
	op    op
	id    int
	parts []*node
	origin
	branches bool // Solving it depends on what else is known of the value.

	reading, covering bool // These catch a question that leads back to itself.

	// Each of these is computed once.
	formula  *node // Of a source.
	negation *node
	opposite func() *node // A leaf's negation, where that is not the complement of its shape.
	inverse  *node        // The negation, pushed one level down.
	shape    *shape
	barren   verdict
}

// A verdict is a remembered answer.
type verdict uint8

const (
	unasked verdict = iota
	no
	yes
)

// All compilers share these two, so nothing may be written to them.
var (
	anything = &node{op: opAnything, id: -1}
	nothing  = &node{op: opNothing, id: -2}
)

func (c *compiler) newNode(o op, from origin, parts ...*node) *node {
	c.Spend(nodeCost)
	c.nodes++
	return &node{op: o, id: c.nodes, origin: from, parts: parts, branches: o == opOne || o == opNot || slices.ContainsFunc(parts, branches)}
}

func branches(n *node) bool { return n.branches || n.formula != nil && n.formula.branches }

// source returns the subschema at p.
func (c *compiler) source(p *place) *node {
	if p.node == nil {
		switch {
		case p.value.IsTrue() || p.value.Kind() == chat.Object && len(p.value.Members()) == 0:
			p.node = anything
		case p.value.Kind() == chat.Bool, !c.Strict && isNever(p.value):
			p.node = nothing
		default:
			p.node = c.newNode(opSource, origin{p, "schema"})
		}
	}
	return p.node
}

// isNever recognises {"not": {}}, which is how Zod and TypeBox write false. Loosened like any
// other not, it would let every value into the union that holds it. Zod's openAi target writes
// a reference in place of {}.
func isNever(schema chat.JSON) bool {
	negated := schema.Get("not")
	isAny := len(negated.Members()) == 0 || strings.HasSuffix(negated.Get("$ref").Text(), "/OpenAiAnyType")
	return negated.Kind() == chat.Object && isAny && !schema.Get("nullable").IsTrue()
}

func (c *compiler) leaf(from origin, s *shape) *node {
	n := c.newNode(opLeaf, from)
	n.shape = s
	return n
}

// loose returns a leaf that admits every value in place of a keyword that cannot be enforced.
func (c *compiler) loose(from origin, types TypeSet, reason string) *node {
	return c.leaf(from, everything.noting(note{from, reason, types}))
}

// and returns the conjunction of nodes. Equal conjunctions are one node, which is what ends
// the unfolding of recursive schemas.
func (c *compiler) and(nodes ...*node) *node {
	parts := make([]*node, 0, len(nodes))
	for _, n := range nodes {
		switch n.op {
		case opNothing:
			return nothing
		case opAnything:
		case opAnd:
			parts = append(parts, n.parts...)
		default:
			parts = append(parts, n)
		}
	}
	c.Spend(len(parts))
	slices.SortFunc(parts, byID)
	switch parts = slices.Compact(parts); len(parts) {
	case 0:
		return anything
	case 1:
		return parts[0]
	}
	return c.conjunction(parts)
}

func byID(a, b *node) int { return cmp.Compare(a.id, b.id) }

func (c *compiler) conjunction(parts []*node) *node {
	key := make([]byte, 0, 32)
	for _, n := range parts {
		if n.op == opNot {
			if _, contradicts := slices.BinarySearchFunc(parts, n.parts[0], byID); contradicts {
				return nothing
			}
		}
		key = binary.AppendVarint(key, int64(n.id))
	}
	n := c.conjunctions[string(key)]
	if n == nil {
		n = c.newNode(opAnd, parts[0].origin, parts...)
		c.conjunctions[string(key)] = n
	}
	return n
}

func (c *compiler) or(from origin, nodes ...*node) *node {
	if slices.Contains(nodes, anything) {
		return anything
	}
	switch nodes = slices.DeleteFunc(nodes, func(n *node) bool { return n == nothing }); len(nodes) {
	case 0:
		return nothing
	case 1:
		return nodes[0]
	}
	return c.newNode(opOr, from, nodes...)
}

func (c *compiler) not(n *node) *node {
	switch n.op {
	case opAnything:
		return nothing
	case opNothing:
		return anything
	case opNot:
		return n.parts[0]
	default:
		if n.negation == nil {
			n.negation = c.newNode(opNot, origin{n.at, "not"}, n)
		}
		return n.negation
	}
}

func (c *compiler) notEach(nodes []*node) []*node {
	negated := make([]*node, len(nodes))
	for i, n := range nodes {
		negated[i] = c.not(n)
	}
	return negated
}

// invert returns the negation of n, with the not moved inside its operator.
func (c *compiler) invert(n *node) *node {
	if n.op == opAnything || n.op == opNothing || n.op == opNot {
		return c.not(n)
	}
	if n.inverse == nil {
		n.inverse = c.inverseOf(n)
	}
	return n.inverse
}

func (c *compiler) inverseOf(n *node) *node {
	switch {
	case n.op == opSource:
		return c.invert(c.formula(n))
	case n.op == opAnd:
		return c.or(n.origin, c.notEach(n.parts)...)
	case n.op == opOr:
		return c.and(c.notEach(n.parts)...)
	case n.op == opOne:
		return c.noneOrSeveral(n)
	case n.opposite != nil:
		return n.opposite()
	}
	return c.leaf(n.origin, c.complement(n.shape, n.origin))
}

func (c *compiler) noneOrSeveral(n *node) *node {
	if len(n.parts) > maxAlternatives {
		return c.loose(n.origin, AnyType, tooIntricate)
	}
	cases := []*node{c.and(c.notEach(n.parts)...)}
	for i, a := range n.parts {
		for _, b := range n.parts[:i] {
			if !c.disjoint(a, b) {
				cases = append(cases, c.and(a, b))
			}
		}
	}
	return c.or(n.origin, cases...)
}
