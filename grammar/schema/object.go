package schema

import "slices"

// An object is one alternative for an object. A listed property's value says all that holds for
// that name; rules and witnesses speak only of the names that are not listed.
type object struct {
	properties []property
	rules      []rule // Every member with such a name has such a value.
	witnesses  []rule // Some member has such a name and such a value.
	min, max   int

	lists bool // The schema has a list of properties.
	open  bool // The schema speaks of members that it does not list.

	index map[string]int
}

type property struct {
	name     string
	value    *node
	required bool
	declared bool // The schema names it, and not only in what it negates.
}

type rule struct{ names, value *node }

var (
	anyObject = &object{max: unlimited}
	noOthers  = []rule{{anything, nothing}}
)

func listing(names []string, required bool) *object {
	o := &object{max: unlimited}
	for _, name := range names {
		if o.find(name) == nil {
			o.add(property{name: name, value: anything, required: required, declared: required})
		}
	}
	return o
}

func requiring(names ...string) *object { return listing(names, true) }

// maxScanned is the most properties that are searched without an index.
const maxScanned = 16

func (o *object) find(name string) *property {
	if len(o.properties) <= maxScanned {
		for i := range o.properties {
			if o.properties[i].name == name {
				return &o.properties[i]
			}
		}
		return nil
	}
	if o.index == nil {
		o.index = make(map[string]int, len(o.properties))
	}
	for i := len(o.index); i < len(o.properties); i++ {
		o.index[o.properties[i].name] = i
	}
	if i, ok := o.index[name]; ok {
		return &o.properties[i]
	}
	return nil
}

func (o *object) add(p property) *property {
	o.properties = append(o.properties, p)
	return &o.properties[len(o.properties)-1]
}

func (o *object) required() (n int) {
	for _, p := range o.properties {
		if p.required {
			n++
		}
	}
	return n
}

// covers reports whether names takes in a name. If that is unknown it says no, and adds to notes why.
func (c *compiler) covers(names *node, name string, notes *[]note) bool {
	if names == anything || names == nothing {
		return names == anything
	}
	if names.covering || c.Exhausted() {
		*notes = append(*notes, note{names.origin, tooIntricate, ObjectType})
		return false
	}
	names.covering = true
	defer func() { names.covering = false }()
	inside := c.solve(names)
	isInside := c.hasWord(inside, name)
	if isInside && len(inside.notes) == 0 {
		return true
	}
	// A name on which validators disagree is neither inside nor outside, and counts as covered.
	outside := c.solve(c.not(names))
	isOutside := c.hasWord(outside, name)
	if isInside && isOutside {
		*notes = append(*notes, concerning(ObjectType, slices.Concat(inside.notes, outside.notes))...)
	}
	return !isOutside
}

func concerning(types TypeSet, notes []note) []note {
	var moved []note
	for _, n := range notes {
		if n.types.Has(String) {
			moved = append(moved, note{n.origin, n.reason, types})
		}
	}
	return moved
}

// ruled returns what rules demand of the member with a name.
func (c *compiler) ruled(rules []rule, name string, notes *[]note) *node {
	value := anything
	for _, r := range rules {
		if !c.Spend(1) {
			*notes = append(*notes, note{c.solving, overBudget, ObjectType})
			break
		}
		if r.value != anything && c.covers(r.names, name, notes) {
			value = c.and(value, r.value)
		}
	}
	return value
}

// member returns what o demands of a name, listed or not.
func (c *compiler) member(o *object, name string, notes *[]note) property {
	if p := o.find(name); p != nil {
		return *p
	}
	return property{name: name, value: c.ruled(o.rules, name, notes)}
}

func (c *compiler) meetObjects(a, b *object, notes *[]note) []*object {
	switch {
	case a == anyObject || a == b:
		return []*object{b}
	case b == anyObject:
		return []*object{a}
	}
	both := &object{
		properties: make([]property, 0, len(a.properties)+len(b.properties)),
		rules:      unique(slices.Concat(a.rules, b.rules)),
		min:        max(a.min, b.min), max: min(a.max, b.max),
		lists: a.lists || b.lists, open: a.open || b.open,
	}
	c.Spend(cap(both.properties) + len(both.rules))
	for _, p := range a.properties {
		both.add(c.meetProperties(p, c.member(b, p.name, notes)))
	}
	for _, p := range b.properties {
		if a.find(p.name) == nil {
			both.add(c.meetProperties(c.member(a, p.name, notes), p))
		}
	}
	alternatives := []*object{both}
	for _, side := range []*object{a, b} {
		for _, w := range side.witnesses {
			alternatives = crossed(c, alternatives, []*object{side}, func(o, side *object) []*object { return c.witnessed(o, w, side, notes) })
		}
	}
	if len(alternatives) == 1 && alternatives[0].equals(a) {
		return []*object{a}
	}
	return alternatives
}

func (c *compiler) meetProperties(p, q property) property {
	switch {
	case p.value == anything:
		p.value = q.value
	case q.value != anything:
		p.value = c.and(p.value, q.value)
	}
	p.required, p.declared = p.required || q.required, p.declared || q.declared
	return p
}

func (o *object) equals(other *object) bool {
	return o.min == other.min && o.max == other.max && o.lists == other.lists && o.open == other.open &&
		slices.Equal(o.properties, other.properties) && slices.Equal(o.rules, other.rules) && slices.Equal(o.witnesses, other.witnesses)
}

// witnessed returns the ways in which o can have a witness, whose name is not one that its
// owner lists: as each property that only o lists, or as an unlisted member.
func (c *compiler) witnessed(o *object, w rule, owner *object, notes *[]note) []*object {
	var ways []*object
	for i, p := range o.properties {
		if owner.find(p.name) != nil || c.Exhausted() || c.covers(c.not(w.names), p.name, notes) {
			continue
		}
		switch shown := c.meetProperties(p, property{value: w.value, required: true}); {
		case shown == p:
			return []*object{o}
		case !c.isBarren(shown.value):
			c.Spend(len(o.properties))
			way := *o
			way.properties = slices.Clone(o.properties)
			way.properties[i] = shown
			ways = append(ways, &way)
		}
	}
	if !c.rulesOut(o, w) {
		way := *o
		way.witnesses = unique(append(slices.Clone(o.witnesses), w))
		ways = append(ways, &way)
	}
	return ways
}

// rulesOut reports whether no unlisted member of o can be the witness.
func (c *compiler) rulesOut(o *object, w rule) bool {
	return slices.ContainsFunc(o.rules, func(r rule) bool {
		return (r.names == anything || r.names == w.names) && c.isBarren(c.and(r.value, w.value))
	})
}

// otherObjects returns one alternative for each way to break o.
func (c *compiler) otherObjects(o *object) []*object {
	others := outside(o.min, o.max, func(least, most int) *object { return &object{min: least, max: most} })
	names := make([]string, len(o.properties))
	for i, p := range o.properties {
		names[i] = p.name
		if p.required || p.value != anything {
			others = append(others, &object{max: unlimited, properties: []property{{name: p.name, value: c.not(p.value), required: !p.required}}})
		}
	}
	for _, r := range o.rules {
		if r.value != anything && c.Spend(len(names)) {
			broken := listing(names, false)
			broken.witnesses = []rule{{r.names, c.not(r.value)}}
			others = append(others, broken)
		}
	}
	return others
}

func (c *compiler) objectIsBarren(o *object) bool {
	c.Spend(len(o.properties))
	return max(o.min, o.required()) > o.max ||
		slices.ContainsFunc(o.properties, func(p property) bool { return p.required && c.isBarren(p.value) })
}

func (c *compiler) objectsAreDisjoint(a, b *object) bool {
	var ignored []note // An unknown rule is left out, which can only hide a difference.
	clashes := func(o, other *object) bool {
		c.Spend(len(o.properties))
		return slices.ContainsFunc(o.properties, func(p property) bool {
			return p.required && c.disjoint(p.value, c.member(other, p.name, &ignored).value)
		})
	}
	return max(a.min, b.min) > min(a.max, b.max) || clashes(a, b) || clashes(b, a)
}
