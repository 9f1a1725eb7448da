package schema

import (
	"cmp"
	"slices"

	"tcserve/chat"
)

// Some parts of a schema leave no trace in its shapes: keywords that are loosened or that the
// draft ignores, and cases of a union that another case takes in. [Options.Arguments] must still
// not close out what they name. So each leaves a mention: a formula that admits every value, and
// declares the same properties at the same depths.

// mentions returns the mention of the subschema at p.
func (c *compiler) mentions(p *place) *node {
	if c.Arguments && p.mention == nil && c.readDepth <= maxDepth && c.Spend(len(p.value.Members())) {
		p.mention = anything // This ends a recursion.
		c.readDepth++
		p.mention = c.mentionsBesides(subschema{at: p})
		c.readDepth--
	}
	return cmp.Or(p.mention, anything)
}

// mentionsBesides returns the mention of the keywords that s does not enforce.
func (c *compiler) mentionsBesides(s subschema) *node {
	if !c.Arguments || len(s.clauses) == len(s.at.value.Members()) {
		return anything
	}
	var parts []*node
	for i := range s.at.inside() {
		k := &s.at.children[i]
		if !slices.ContainsFunc(s.clauses, func(enforced clause) bool { return enforced.key == k.key }) {
			parts = append(parts, c.mentionsIn(k)...)
		}
	}
	return c.and(parts...)
}

// mentionsIn returns the mentions of one keyword, whatever the draft.
func (c *compiler) mentionsIn(k *place) (parts []*node) {
	from := origin{k.parent, k.key}
	switch k.key {
	case "$ref":
		if target, err := c.resolve(clause{name: k.key, place: k}); err == nil {
			parts = append(parts, c.mentions(target))
		}
	case "if", "then", "else":
		parts = append(parts, c.mentions(k))
	case "allOf", "anyOf", "oneOf":
		for i := range k.inside() {
			parts = append(parts, c.mentions(&k.children[i]))
		}
	case "required":
		parts = append(parts, c.declaring(from, textsOf(k.value.Items())))
	case "dependencies", "dependentRequired", "dependentSchemas":
		for i := range k.inside() {
			p := &k.children[i]
			parts = append(parts, c.declaring(from, append(textsOf(p.value.Items()), p.key)), c.mentions(p))
		}
	case "properties":
		o := &object{max: unlimited}
		for i := range k.inside() {
			o.add(property{name: k.children[i].key, value: c.mentions(&k.children[i]), declared: true})
		}
		c.Spend(len(o.properties))
		parts = append(parts, c.objectLeaf(from, o))
	case "items", "contains":
		if item := c.mentions(k); item != anything {
			s := *everything
			s.arrays = []*array{{rest: item, max: unlimited}}
			parts = append(parts, c.leaf(from, &s))
		}
	case "additionalProperties", "unevaluatedProperties", "patternProperties", "propertyNames":
		if k.value.IsTrue() || k.value.Kind() == chat.Object {
			parts = append(parts, c.opening(from))
		}
	}
	return parts
}

func (c *compiler) declaring(from origin, names []string) *node {
	if len(names) == 0 || !c.Spend(len(names)) {
		return anything
	}
	o := listing(names, false)
	for i := range o.properties {
		o.properties[i].declared = true
	}
	return c.objectLeaf(from, o)
}

// mentioning adds to s, which has taken in the cases of a union, what they mention.
func (c *compiler) mentioning(s *shape, cases []*node) *shape {
	for _, n := range cases {
		if n.op == opSource {
			s = c.narrow(s, c.mentions(n.at))
		}
	}
	return s
}
