package schema

import (
	"fmt"

	"tcserve/chat"
	"tcserve/grammar/schema/number"
	"tcserve/grammar/schema/pattern"
)

// local returns the keywords of a subschema that together make one alternative for each type.
func (c *compiler) local(s subschema) *node {
	types := AnyType
	if p := s.get("type"); p != nil {
		types = typesIn(p.value)
	}
	base := ofTypes(types)
	own, changed := *base, false
	applies := func(t TypeSet) bool {
		ok := types.Has(t) && s.concerns(t)
		changed = changed || ok
		return ok
	}
	if applies(numeric) {
		own.numbers = []number.Set{readNumbers(s, own.numbers[0])}
	}
	if applies(String) {
		own.texts = []*text{{min: s.count("minLength", 0), max: s.count("maxLength", unlimited)}}
	}
	if applies(Array) {
		own.arrays = []*array{c.readArray(s)}
	}
	if applies(ObjectType) {
		own.objects = []*object{c.readObject(s, &own)}
	}
	switch {
	case changed:
		return c.leaf(origin{s.at, "type"}, &own)
	case types == AnyType:
		return anything
	}
	return c.leaf(origin{s.at, "type"}, base)
}

func readNumbers(s subschema, set number.Set) number.Set {
	for _, k := range s.clauses {
		if k.concerns != numeric {
			continue
		}
		switch x, _ := numberIn(k.value); k.name {
		case "minimum", "exclusiveMinimum":
			set = set.Intersect(number.Above(x, k.name != "minimum"))
		case "maximum", "exclusiveMaximum":
			set = set.Intersect(number.Below(x, k.name != "maximum"))
		default:
			set = set.Intersect(number.Multiples(x))
		}
	}
	return set
}

func (c *compiler) readArray(s subschema) *array {
	a := &array{rest: c.operand(s, "items"), min: s.count("minItems", 0), max: s.count("maxItems", unlimited)}
	prefix := s.list("prefixItems")
	for i := range prefix {
		a.prefix = append(a.prefix, c.source(&prefix[i]))
	}
	if s.get("uniqueItems") != nil {
		a.unique = s.at
	}
	if p := s.get("contains"); p != nil {
		a.quotas = []quota{{match: c.source(p), min: s.count("minContains", 1), max: s.count("maxContains", unlimited)}}
	}
	return a
}

// readObject adds to within the notes that listing the properties gives rise to.
func (c *compiler) readObject(s subschema, within *shape) *object {
	o := &object{min: s.count("minProperties", 0), max: s.count("maxProperties", unlimited)}
	var patterns []*node
	for i, patterned := 0, s.list("patternProperties"); i < len(patterned); i++ {
		names := c.pattern(origin{s.at, "patternProperties"}, patterned[i].key)
		patterns = append(patterns, names)
		o.rules = append(o.rules, rule{names, c.source(&patterned[i])})
	}
	listed := s.list("properties")
	o.properties = make([]property, len(listed))
	for i := range listed {
		value := c.and(c.source(&listed[i]), c.ruled(o.rules, listed[i].key, &within.notes))
		o.properties[i] = property{name: listed[i].key, value: value, declared: true}
	}
	o.open = len(o.rules) > 0 || s.get("additionalProperties") != nil
	o.lists = len(listed) > 0 || s.at.parent == nil && s.get("properties") != nil
	if others := c.operand(s, "additionalProperties"); others != anything {
		o.rules = append(o.rules, rule{c.and(c.notEach(patterns)...), others})
	}
	if p := s.get("required"); p != nil {
		c.require(o, p.value.Items(), &within.notes)
	}
	return o
}

func (c *compiler) require(o *object, names []chat.JSON, notes *[]note) {
	for _, name := range names {
		p := o.find(name.Text())
		if p == nil {
			p = o.add(property{name: name.Text(), value: c.ruled(o.rules, name.Text(), notes)})
		}
		p.required, p.declared = true, true
	}
}

// objectLeaf returns a leaf that holds objects to o and admits all other values.
func (c *compiler) objectLeaf(from origin, o *object) *node {
	s := *everything
	s.objects = []*object{o}
	return c.leaf(from, &s)
}

// opening admits every value, and keeps [Options.Arguments] from closing an object.
func (c *compiler) opening(from origin) *node {
	if !c.Arguments {
		return anything
	}
	return c.objectLeaf(from, &object{max: unlimited, open: true})
}

// enum returns the formula of a list of values.
func (c *compiler) enum(from origin, values []chat.JSON) *node {
	if len(values) > maxEnum {
		return c.loose(from, AnyType, fmt.Sprintf("it lists more than %d values", maxEnum))
	}
	scalars := &shape{}
	var cases []*node
	for _, v := range values {
		if !c.Spend(2) {
			return c.loose(from, AnyType, overBudget)
		}
		switch v.Kind() {
		case chat.String:
			scalars.words = append(scalars.words, v.Text())
		case chat.Number:
			constant, ok := number.ParseConstant(v.Text())
			if !ok {
				return c.fault(from, "each number must be in the range of float64")
			}
			c.Spend(nodeCost + len(constant.String())/8)
			scalars.constants = append(scalars.constants, constant)
		case chat.Array, chat.Object:
			cases = append(cases, c.leaf(from, c.exactly(from.at, v)))
		default:
			scalars.atoms |= atomsByText[v.Text()]
		}
	}
	scalars.deduplicate()
	return c.or(from, append(cases, c.leaf(from, scalars))...)
}

// exactly returns the shape of one array or object.
func (c *compiler) exactly(at *place, v chat.JSON) *shape {
	constant := func(v chat.JSON) *node {
		return c.source(at.standIn(chat.NewObject(chat.Member{Key: "enum", Value: chat.NewArray(v)})))
	}
	if v.Kind() == chat.Array {
		a := &array{rest: anything, min: len(v.Items()), max: len(v.Items())}
		for _, item := range v.Items() {
			a.prefix = append(a.prefix, constant(item))
		}
		return &shape{arrays: []*array{a}}
	}
	o := &object{max: unlimited, rules: noOthers}
	for _, m := range v.Members() {
		o.add(property{name: m.Key, value: constant(m.Value), required: true, declared: true})
	}
	return &shape{objects: []*object{o}}
}

func (c *compiler) pattern(from origin, source string) *node {
	if c.patterns[source] == nil {
		c.patterns[source] = c.language(from, func(r pattern.Reading) (*pattern.Language, error) {
			l, err := pattern.Parse(source, r, &c.Budget)
			if err == nil {
				_, err = l.IsEmpty(&c.Budget) // One that cannot be spelled is loosened by itself.
			}
			if err != nil && c.Strict && c.Spend(regexpCost(source)) && !isRegexp(source) {
				c.fault(from, err.Error())
			}
			return l, err
		})
	}
	return c.patterns[source]
}

func (c *compiler) format(from origin, name string) *node {
	return c.language(from, func(r pattern.Reading) (*pattern.Language, error) { return pattern.Format(name, r), nil })
}

// language returns a leaf that holds strings to a language and admits all other values.
func (c *compiler) language(from origin, read func(pattern.Reading) (*pattern.Language, error)) *node {
	narrow, err := read(pattern.Narrow)
	if err != nil {
		return c.loose(from, String, err.Error())
	}
	s := *everything
	s.texts = []*text{{max: unlimited, match: []*pattern.Language{narrow}}}
	n := c.leaf(from, &s)
	n.opposite = func() *node {
		wide, err := read(pattern.Wide)
		if err != nil {
			return c.leaf(from, ofTypes(String).noting(note{from, err.Error(), String}))
		}
		return c.leaf(from, &shape{texts: []*text{{max: unlimited, avoid: []*pattern.Language{wide}}}})
	}
	return n
}
