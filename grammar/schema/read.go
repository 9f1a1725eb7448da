package schema

import (
	"fmt"
	"slices"

	"tcserve/chat"
	"tcserve/grammar/schema/pattern"
)

// A subschema is the keywords of one schema object that are to be enforced.
type subschema struct {
	at      *place
	clauses []clause
}

// get returns the place of a keyword's value, or nil.
func (s subschema) get(name string) *place {
	if i := slices.IndexFunc(s.clauses, func(k clause) bool { return k.name == name }); i >= 0 {
		return s.clauses[i].place
	}
	return nil
}

// list returns the places inside a keyword's value.
func (s subschema) list(name string) []place {
	if p := s.get(name); p != nil {
		return p.inside()
	}
	return nil
}

// count returns the value of a keyword such as minLength.
func (s subschema) count(name string, otherwise int) int {
	p := s.get(name)
	if p == nil {
		return otherwise
	}
	x, _ := numberIn(p.value)
	f, _ := x.Float64()
	return int(min(f, unlimited))
}

func (s subschema) concerns(types TypeSet) bool {
	return slices.ContainsFunc(s.clauses, func(k clause) bool { return k.concerns == types })
}

// operand returns the subschema under a keyword, or one that admits anything.
func (c *compiler) operand(s subschema, name string) *node {
	if p := s.get(name); p != nil {
		return c.source(p)
	}
	return anything
}

// fault refuses a strict schema, and otherwise stands for the faulty keyword.
func (c *compiler) fault(from origin, reason string) *node {
	if c.Strict && c.err == nil {
		c.err = &Error{from.at.pointer(), from.keyword + ": " + reason}
	}
	return c.loose(from, AnyType, reason)
}

// formula returns what a source says.
func (c *compiler) formula(n *node) *node {
	if n.formula == nil {
		n.reading = true
		c.readDepth++
		n.formula = c.read(n.at)
		c.readDepth--
		n.reading = false
	}
	return n.formula
}

// inPlace returns a subschema that applies to the same value as the keyword that leads to it.
// It is read at once, so that a loop which never reaches a member or an item is found here.
func (c *compiler) inPlace(from origin, p *place) *node {
	n := c.source(p)
	switch {
	case n.op != opSource:
	case n.reading:
		return c.fault(from, "it leads back to itself without entering a member or an item")
	case c.readDepth > maxDepth:
		return c.fault(from, fmt.Sprintf("it leads through more than %d references", maxDepth))
	case c.formula(n) == nothing && !c.Strict: // It refers to false, and is no fault to be loosened.
		return nothing
	}
	return n
}

func (c *compiler) read(p *place) *node {
	if p.value.Kind() != chat.Object {
		return c.fault(p.node.origin, "it must be an object or a boolean")
	}
	if !c.Spend(2 * len(p.value.Members())) {
		return c.loose(p.node.origin, AnyType, overBudget)
	}
	s, parts := c.enforced(p)
	parts = append(parts, c.local(s), c.mentionsBesides(s))
	for _, k := range s.clauses {
		if n := c.applicator(s, k); n != anything {
			parts = append(parts, n)
		}
	}
	all := c.and(parts...)
	if s.get("nullable") != nil {
		from := origin{p, "nullable"}
		return c.or(from, all, c.leaf(from, ofTypes(Null)))
	}
	return all
}

// enforced splits the keywords at p into those to enforce and stand-ins for the others.
func (c *compiler) enforced(p *place) (subschema, []*node) {
	var skipped []*node
	clauses := slices.DeleteFunc(c.doc.clauses(p), func(k clause) bool {
		switch from := (origin{p, k.key}); {
		case k.name == "format" && !pattern.IsFormat(k.value.Text()):
		case k.faulty:
			skipped = append(skipped, c.fault(from, k.takes.complaint(k.value)))
		case !c.Strict && !k.structural:
			skipped = append(skipped, c.loose(from, k.concerns, notStrict))
		default:
			return false
		}
		return true
	})
	return subschema{p, clauses}, skipped
}

// applicator returns the formula of a keyword that [compiler.local] leaves out.
func (c *compiler) applicator(s subschema, k clause) *node {
	from := origin{s.at, k.key}
	switch k.name {
	case "$ref", "$dynamicRef", "$recursiveRef":
		target, err := c.resolve(k)
		if err != nil {
			return c.fault(from, err.Error())
		}
		return c.inPlace(from, target)
	case "allOf":
		return c.and(c.eachInPlace(from, k.place)...)
	case "anyOf":
		return c.union(from, k.place)
	case "oneOf":
		return c.oneOf(from, k.place)
	case "not":
		return c.not(c.inPlace(from, k.place))
	case "if":
		return c.conditional(from, s)
	case "dependencies", "dependentRequired", "dependentSchemas":
		return c.dependencies(from, k.place)
	case "propertyNames":
		return c.objectLeaf(from, &object{max: unlimited, open: true, rules: []rule{{c.not(c.source(k.place)), nothing}}})
	case "enum":
		return c.enum(from, k.value.Items())
	case "const":
		return c.enum(from, []chat.JSON{k.value})
	case "pattern":
		return c.pattern(from, k.value.Text())
	case "format":
		return c.format(from, k.value.Text())
	case "unevaluatedProperties", "unevaluatedItems":
		return c.unevaluated(from, c.source(k.place))
	}
	return anything
}

// resolve is [document.resolve], which looks at every enclosing value, with its price.
func (c *compiler) resolve(ref clause) (*place, error) {
	for p := ref.place; p != nil; p = p.parent {
		c.Spend(2)
	}
	return c.doc.resolve(ref)
}

func (c *compiler) eachInPlace(from origin, list *place) []*node {
	nodes := make([]*node, len(list.inside()))
	for i := range nodes {
		nodes[i] = c.inPlace(from, &list.children[i])
	}
	return nodes
}

// union returns the formula of anyOf.
func (c *compiler) union(from origin, list *place) *node {
	union := c.or(from, c.eachInPlace(from, list)...)
	if union == anything && c.Arguments {
		return c.and(c.mentionsIn(list)...)
	}
	return union
}

func (c *compiler) oneOf(from origin, list *place) *node {
	switch {
	case len(list.inside()) == 1:
		return c.union(from, list)
	case !c.Strict:
		return c.and(c.union(from, list), c.loose(from, AnyType, notStrict))
	}
	return c.newNode(opOne, from, c.eachInPlace(from, list)...)
}

func (c *compiler) conditional(from origin, s subschema) *node {
	branch := func(name string) *node {
		if p := s.get(name); p != nil {
			return c.inPlace(from, p)
		}
		return anything
	}
	condition, then, otherwise := branch("if"), branch("then"), branch("else")
	if then == anything {
		return c.or(from, condition, otherwise)
	}
	return c.or(from, c.and(condition, then), c.and(c.not(condition), otherwise))
}

// dependencies says, of each name, that it is absent or that its consequence holds.
func (c *compiler) dependencies(from origin, byName *place) *node {
	var parts []*node
	for i := range byName.inside() {
		p := &byName.children[i]
		present := c.leaf(from, &shape{objects: []*object{requiring(p.key)}})
		var consequence *node
		if isNameList(p.value) {
			consequence = c.leaf(from, &shape{objects: []*object{requiring(textsOf(p.value.Items())...)}})
		} else {
			consequence = c.inPlace(from, p)
		}
		parts = append(parts, c.or(from, c.not(present), c.and(present, consequence)))
	}
	return c.and(parts...)
}

func textsOf(values []chat.JSON) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.Text()
	}
	return texts
}
