package schema

import (
	"cmp"
	"slices"
	"strconv"

	"tcserve/grammar"
	"tcserve/grammar/schema/number"
	"tcserve/grammar/schema/pattern"
)

// A form is a shape that is ready to be written: its parts are forms, and once it has been
// pruned, each of its alternatives has a finite value.
type form struct {
	node  *node
	only  TypeSet // The types of node's values that it keeps.
	depth int

	atoms     atoms
	constants []number.Constant
	numerals  []numeral
	words     []string
	texts     []*pattern.Language
	lists     []*list
	bags      []*bag
	records   []*record
	notes     []note

	inhabited bool
	parents   []*form
}

// A numeral is a set of numbers with its grammar, which is the same in every syntax.
type numeral struct {
	set  number.Set
	expr grammar.Expr
}

// formOf returns the form of n, which [compiler.fillAll] will fill.
func (c *compiler) formOf(n *node) *form {
	f := c.forms[n]
	if f == nil {
		f = &form{node: n, only: AnyType}
		if c.parent != nil {
			f.depth = c.parent.depth + 1
		}
		c.forms[n], c.pending = f, append(c.pending, f)
	}
	if c.parent != nil {
		f.parents = append(f.parents, c.parent)
	}
	return f
}

// fillAll fills forms breadth first, so that a schema that is too large loses its deepest parts.
func (c *compiler) fillAll() {
	for ; c.filled < len(c.pending) && c.err == nil; c.filled++ {
		c.parent = c.pending[c.filled]
		c.fill(c.parent)
	}
	c.parent = nil
	settle(c.pending)
}

// affordableShape returns the shape of f's node or, past a limit, a looser one with a note.
func (c *compiler) affordableShape(f *form) *shape {
	loose := func(reason string) *shape { return everything.noting(note{f.node.origin, reason, AnyType}) }
	switch {
	case f.node.at == nil: // It is anything or nothing.
		return c.solve(f.node)
	case f.depth > maxDepth:
		return loose(tooDeep)
	case c.Exhausted():
		return loose(overBudget)
	}
	s := c.solve(f.node)
	switch {
	case s.breadth() > maxBreadth:
		return loose(tooBroad)
	case !c.Exhausted() && !c.keep(s.cost()):
		return loose(overBudget)
	}
	return s
}

func (c *compiler) fill(f *form) {
	s := c.affordableShape(f)
	if f.depth == 0 && c.Arguments { // However much was loosened, arguments are an object.
		s = &shape{objects: s.objects, notes: s.notes}
	}
	f.notes = slices.Clip(s.notes)
	f.atoms, f.constants, f.words = s.atoms, s.constants, s.words
	for _, set := range s.numbers {
		c.addNumbers(f, set)
	}
	f.texts = c.languages(f, s.texts, String)
	for i, l := range f.texts {
		f.texts[i] = pattern.And(l, cmp.Or(c.Strings, pattern.Any))
	}
	for _, a := range s.arrays {
		c.addArray(f, a)
	}
	for _, o := range c.closed(s.objects) {
		c.addObject(f, o)
	}
}

func (f *form) loosen(from origin, types TypeSet, reason string) {
	f.notes = append(f.notes, note{from, reason, types})
}

func (c *compiler) addNumbers(f *form, set number.Set) {
	if c.Exhausted() && !set.IsAll() {
		f.loosen(origin{f.node.at, "schema"}, numeric, overBudget)
		set = number.Set{}
	}
	e, err := set.Expr(&c.Budget)
	if err != nil {
		f.loosen(origin{f.node.at, "multipleOf"}, numeric, err.Error())
	}
	if empty, _ := grammar.IsEmpty(e); !empty {
		f.numerals = append(f.numerals, numeral{set, e})
	}
}

// languages returns those of texts that have members, as f's strings or as its names.
func (c *compiler) languages(f *form, texts []*text, concerns TypeSet) []*pattern.Language {
	var languages []*pattern.Language
	for _, t := range texts {
		l, err := c.spell(t)
		if err != nil {
			f.loosen(origin{f.node.at, "pattern"}, concerns, "with what stands beside it, "+err.Error())
			l = pattern.Any.Within(t.min, t.max)
		}
		if l != nil {
			languages = append(languages, l)
		}
	}
	return languages
}

// settle marks the forms that have a finite value.
func settle(forms []*form) {
	queue := slices.Clone(forms)
	slices.Reverse(queue)
	queued := make(map[*form]bool, len(forms))
	for i := 0; i < len(queue); i++ {
		f := queue[i]
		if queued[f] = false; f.inhabited || !f.hasValue() {
			continue
		}
		f.inhabited = true
		for _, parent := range f.parents {
			if waiting, tried := queued[parent]; tried && !waiting && !parent.inhabited {
				queued[parent], queue = true, append(queue, parent)
			}
		}
	}
}

func (f *form) hasValue() bool {
	return f.scalarTypes() != 0 || slices.ContainsFunc(f.lists, (*list).possible) ||
		slices.ContainsFunc(f.bags, (*bag).possible) || slices.ContainsFunc(f.records, (*record).possible)
}

// prune drops every alternative, member and item that has no finite value.
func (f *form) prune() {
	f.parents = nil
	f.lists = slices.DeleteFunc(f.lists, func(l *list) bool { return !l.prune() })
	f.bags = slices.DeleteFunc(f.bags, func(b *bag) bool { return !b.possible() })
	f.records = slices.DeleteFunc(f.records, func(r *record) bool { return !r.prune() })
}

// obstacle returns a required part that has no value, of a form that has just one alternative.
func (f *form) obstacle() (name string, cause *form) {
	switch {
	case len(f.lists)+len(f.records) != 1:
	case len(f.records) == 1:
		for _, field := range f.records[0].fields {
			if field.required && !field.value.inhabited {
				return "the property " + strconv.Quote(field.name), field.value
			}
		}
	default:
		for _, item := range f.lists[0].items() {
			if !item.inhabited {
				return "an item", item
			}
		}
	}
	return "", nil
}

func (f *form) scalarTypes() (types TypeSet) {
	if f.atoms&atomNull != 0 {
		types |= Null
	}
	if f.atoms&^atomNull != 0 {
		types |= Boolean
	}
	for _, c := range f.constants {
		types |= constantType(c)
	}
	for _, n := range f.numerals {
		if types |= Integer; !n.set.IsIntegral() {
			types |= Number
		}
	}
	if len(f.words)+len(f.texts) > 0 {
		types |= String
	}
	return types
}

func constantType(c number.Constant) TypeSet {
	if c.IsInteger() {
		return Integer
	}
	return Number
}

func (f *form) types() TypeSet {
	types := f.scalarTypes()
	if len(f.lists)+len(f.bags) > 0 {
		types |= Array
	}
	if len(f.records) > 0 {
		types |= ObjectType
	}
	return types
}

// restricted returns the part of f with the given types. Number brings the integers with it.
func (f *form) restricted(types TypeSet) *form {
	if types.Has(Number) {
		types |= Integer
	}
	part := &form{node: f.node, only: f.only & types, atoms: f.atoms & atomsOf(types), notes: f.notes}
	part.constants = slices.DeleteFunc(slices.Clone(f.constants), func(c number.Constant) bool { return !types.Has(constantType(c)) })
	for _, n := range f.numerals {
		if !types.Has(Number) {
			n.set = n.set.Intersect(number.Integers())
			n.expr, _ = n.set.Expr(grammar.Unmetered()) // An ignored divisor is in the notes already.
		}
		if types.Has(Integer) && !n.set.IsEmpty() {
			part.numerals = append(part.numerals, n)
		}
	}
	if types.Has(String) {
		part.words, part.texts = f.words, f.texts
	}
	if types.Has(Array) {
		part.lists, part.bags = f.lists, f.bags
	}
	if types.Has(ObjectType) {
		part.records = f.records
	}
	return part
}

func (f *form) strings() *pattern.Language {
	return pattern.Or(append(slices.Clip(f.texts), pattern.Words(f.words))...)
}

// openNotes returns the notes in and below f that concern a type which a value can have.
func (f *form) openNotes() (notes []note) {
	f.walk(map[*form]bool{}, func(f *form) {
		for _, n := range f.notes {
			if n.types&f.types() != 0 {
				notes = append(notes, n)
			}
		}
	})
	return unique(notes)
}

// walk visits f and every form inside it, once each.
func (f *form) walk(seen map[*form]bool, visit func(*form)) {
	if seen[f] {
		return
	}
	seen[f] = true
	visit(f)
	for _, l := range f.lists {
		for _, item := range l.items() {
			item.walk(seen, visit)
		}
	}
	for _, r := range f.records {
		for _, field := range r.fields {
			field.value.walk(seen, visit)
		}
		for _, e := range slices.Concat(r.extras, r.witness) {
			e.value.walk(seen, visit)
		}
	}
}
