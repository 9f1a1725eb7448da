package schema

import (
	"slices"

	"tcserve/grammar/schema/number"
	"tcserve/grammar/schema/pattern"
)

const unlimited = pattern.Unlimited

// atoms is a set of the values null, true and false.
type atoms uint8

const (
	atomNull atoms = 1 << iota
	atomTrue
	atomFalse
)

var atomsByText = map[string]atoms{"null": atomNull, "true": atomTrue, "false": atomFalse}

func atomsOf(types TypeSet) (a atoms) {
	if types.Has(Null) {
		a |= atomNull
	}
	if types.Has(Boolean) {
		a |= atomTrue | atomFalse
	}
	return a
}

// A shape is a union of alternatives. It is never changed once others can see it.
type shape struct {
	atoms     atoms
	constants []number.Constant
	numbers   []number.Set
	words     []string
	texts     []*text
	arrays    []*array
	objects   []*object
	notes     []note
}

var (
	typeShapes = newTypeShapes()
	everything = ofTypes(AnyType)
	emptyShape = ofTypes(0)
)

// ofTypes returns the shape of all values of some types.
func ofTypes(types TypeSet) *shape { return &typeShapes[types] }

func newTypeShapes() []shape {
	shapes := make([]shape, AnyType+1)
	for types := range AnyType + 1 {
		s := &shapes[types]
		s.atoms = atomsOf(types)
		if types.Has(Number) {
			s.numbers = []number.Set{{}}
		} else if types.Has(Integer) {
			s.numbers = []number.Set{number.Integers()}
		}
		if types.Has(String) {
			s.texts = []*text{anyText}
		}
		if types.Has(Array) {
			s.arrays = []*array{anyArray}
		}
		if types.Has(ObjectType) {
			s.objects = []*object{anyObject}
		}
	}
	return shapes
}

func (s *shape) hasScalars() bool {
	return s.atoms != 0 || len(s.constants)+len(s.numbers)+len(s.words)+len(s.texts) > 0
}

func (s *shape) isEmpty() bool { return !s.hasScalars() && len(s.arrays)+len(s.objects) == 0 }

// breadth returns the most alternatives that a matcher may have to follow at once.
func (s *shape) breadth() int {
	return max(len(s.numbers), len(s.texts), len(s.arrays), len(s.objects))
}

func (s *shape) size() int { return len(s.constants) + len(s.words) + s.breadth() + len(s.notes) }

func (s *shape) noting(notes ...note) *shape {
	if len(notes) == 0 {
		return s
	}
	noted := *s
	noted.notes = unique(slices.Concat(s.notes, notes))
	return &noted
}

// pieces splits a shape, without its notes, into its scalars and each array and object.
func (s *shape) pieces() []*shape {
	var pieces []*shape
	if s.hasScalars() {
		scalars := *s
		scalars.arrays, scalars.objects, scalars.notes = nil, nil, nil
		pieces = append(pieces, &scalars)
	}
	for i := range s.arrays {
		pieces = append(pieces, &shape{arrays: s.arrays[i : i+1]})
	}
	for i := range s.objects {
		pieces = append(pieces, &shape{objects: s.objects[i : i+1]})
	}
	return pieces
}

func unite(shapes []*shape) *shape {
	switch shapes = slices.DeleteFunc(shapes, (*shape).isEmpty); len(shapes) {
	case 0:
		return emptyShape
	case 1:
		return shapes[0]
	}
	all := &shape{}
	for _, s := range shapes {
		all.atoms |= s.atoms
		all.constants = append(all.constants, s.constants...)
		all.numbers = append(all.numbers, s.numbers...)
		all.words = append(all.words, s.words...)
		all.texts = append(all.texts, s.texts...)
		all.arrays = append(all.arrays, s.arrays...)
		all.objects = append(all.objects, s.objects...)
		all.notes = append(all.notes, s.notes...)
	}
	all.deduplicate()
	return all
}

// deduplicate drops alternatives that are repeated, or that a whole type takes in.
func (s *shape) deduplicate() {
	s.constants = uniqueBy(s.constants, number.Constant.String)
	s.numbers = uniqueBy(s.numbers, number.Set.String)
	s.words, s.notes = unique(s.words), unique(s.notes)
	s.texts, s.arrays, s.objects = absorb(s.texts, anyText), absorb(s.arrays, anyArray), absorb(s.objects, anyObject)
	if slices.ContainsFunc(s.numbers, number.Set.IsAll) {
		s.constants, s.numbers = nil, everything.numbers
	}
	if slices.Contains(s.texts, anyText) {
		s.words = nil
	}
}

func absorb[T comparable](alternatives []T, all T) []T {
	if slices.Contains(alternatives, all) {
		return []T{all}
	}
	return unique(alternatives)
}

func unique[T comparable](items []T) []T { return uniqueBy(items, func(item T) T { return item }) }

// uniqueBy keeps the first item with each key, in place.
func uniqueBy[T any, K comparable](items []T, key func(T) K) []T {
	if len(items) < 2 {
		return items
	}
	seen := make(map[K]bool, len(items))
	return slices.DeleteFunc(items, func(item T) bool {
		k := key(item)
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

// intersect returns the values that have both shapes.
func (c *compiler) intersect(a, b *shape) *shape {
	switch {
	case a == everything || a == b:
		return b
	case b == everything:
		return a
	}
	both := &shape{atoms: a.atoms & b.atoms, notes: slices.Concat(a.notes, b.notes)}
	c.Spend(len(both.notes))
	both.constants, both.numbers = c.commonNumbers(a, b)
	both.words = c.commonWords(a, b)
	both.texts = crossed(c, a.texts, b.texts, c.meetTexts)
	both.arrays = crossed(c, a.arrays, b.arrays, c.meetArrays)
	both.objects = crossed(c, a.objects, b.objects, func(x, y *object) []*object { return c.meetObjects(x, y, &both.notes) })
	if len(both.objects) > 1 {
		both = c.pruned(both)
	}
	if c.Exhausted() {
		return a.noting(note{c.solving, overBudget, AnyType})
	}
	return both
}

// crossed meets each of xs with each of ys, until the work budget is spent.
func crossed[T any](c *compiler, xs, ys []T, meet func(x, y T) []T) []T {
	var all []T
	for _, x := range xs {
		for _, y := range ys {
			if !c.Spend(meetCost) {
				return nil
			}
			all = append(all, meet(x, y)...)
		}
	}
	return all
}

// complement returns the values that a leaf's shape lacks. Where the shape was loosened, that is
// unknown, so the complement is loosened too.
func (c *compiler) complement(s *shape, from origin) *shape {
	others := &shape{atoms: everything.atoms &^ s.atoms, notes: slices.Clone(s.notes)}
	others.numbers, others.texts = otherNumbers(s), otherTexts(s)
	others.arrays, others.objects = everything.arrays, everything.objects
	for _, a := range s.arrays {
		others.arrays = c.otherArrays(a)
		if a.unique != nil {
			others.notes = append(others.notes, note{origin{from.at, "uniqueItems"}, "a grammar cannot demand a repeated item", Array})
		}
	}
	for _, o := range s.objects {
		others.objects = c.otherObjects(o)
	}
	var loosened TypeSet
	for _, n := range s.notes {
		loosened |= n.types
	}
	return unite([]*shape{others, ofTypes(loosened).noting(s.notes...)})
}
