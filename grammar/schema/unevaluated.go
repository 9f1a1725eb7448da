package schema

import "slices"

// An evaluation is what the subschemas that apply to one value say of its members and items.
// Which branches of a union hold is not known while sampling, so all of them are counted.
type evaluation struct {
	names     []string
	patterns  []*node
	prefix    int
	contained []*node
	all       map[TypeSet]bool // Some keyword covers every member, or every item.
	uncertain map[TypeSet]bool // Some of the above came from a branch.
	seen      map[*place]bool
}

// unevaluated returns the formula of unevaluatedProperties or unevaluatedItems.
func (c *compiler) unevaluated(from origin, others *node) *node {
	switch {
	case others == anything && from.keyword == "unevaluatedProperties":
		return c.opening(from)
	case others == anything:
		return anything
	}
	e := &evaluation{all: map[TypeSet]bool{}, uncertain: map[TypeSet]bool{}, seen: map[*place]bool{}}
	c.evaluate(e, from.at, false)
	concerns, s := keywords[from.keyword].concerns, *everything
	switch {
	case c.Exhausted():
		return c.loose(from, concerns, overBudget)
	case e.all[concerns]:
	case concerns == Array:
		rest := c.or(from, append(e.contained, others)...)
		s.arrays = []*array{{prefix: slices.Repeat([]*node{anything}, e.prefix), rest: rest, max: unlimited}}
	default:
		o := listing(e.names, false)
		o.open, o.rules = true, []rule{{c.and(c.notEach(e.patterns)...), others}}
		s.objects = []*object{o}
	}
	if e.uncertain[concerns] {
		s.notes = []note{{from, "what it covers depends on which branches hold", concerns}}
	}
	return c.leaf(from, &s)
}

func (c *compiler) evaluate(e *evaluation, p *place, inBranch bool) {
	if e.seen[p] || c.Exhausted() {
		return
	}
	isRoot := len(e.seen) == 0
	e.seen[p] = true
	c.Spend(nodeCost + len(p.value.Members()))
	for _, k := range c.doc.clauses(p) {
		if k.faulty || isRoot && (k.name == "unevaluatedItems" || k.name == "unevaluatedProperties") {
			continue
		}
		if c.cover(e, k) && inBranch {
			e.uncertain[k.concerns] = true
		}
		switch k.name {
		case "$ref", "$dynamicRef", "$recursiveRef":
			if target, err := c.resolve(k); err == nil {
				c.evaluate(e, target, inBranch)
			}
		case "if", "then", "else":
			c.evaluate(e, k.place, true)
		case "allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies":
			for i := range k.inside() {
				c.evaluate(e, &k.children[i], inBranch || k.name != "allOf")
			}
		}
	}
}

// cover records the members or items that a keyword evaluates, and reports whether there are any.
func (c *compiler) cover(e *evaluation, k clause) bool {
	c.Spend(meetCost * (len(k.value.Members()) + len(k.value.Items())))
	switch k.name {
	case "properties":
		for _, m := range k.value.Members() {
			e.names = append(e.names, m.Key)
		}
	case "patternProperties":
		for _, m := range k.value.Members() {
			e.patterns = append(e.patterns, c.pattern(origin{k.parent, k.name}, m.Key))
		}
	case "prefixItems":
		e.prefix = max(e.prefix, len(k.value.Items()))
	case "contains":
		if c.doc.draft == draft2019 {
			return false
		}
		e.contained = append(e.contained, c.source(k.place))
	case "items", "additionalProperties", "unevaluatedItems", "unevaluatedProperties":
		e.all[k.concerns] = true
	default:
		return false
	}
	return true
}
