package schema

import (
	"cmp"
	"slices"
)

// solve returns the shape of the values that satisfy n.
func (c *compiler) solve(n *node) *shape {
	switch {
	case n == anything:
		return everything
	case n == nothing:
		return emptyShape
	case n.shape == nil && n.op == opSource:
		n.shape = c.solve(c.formula(n))
		if !c.Strict && n.shape.isEmpty() {
			n.shape = everything.noting(note{n.origin, unsatisfiable, AnyType})
		}
	case n.shape == nil:
		n.shape = c.combine(everything, n)
	}
	return n.shape
}

// narrow returns the part of s that satisfies n. Carrying s into a formula lets what is already
// known of a value, such as a required tag, settle most negations without splitting it.
func (c *compiler) narrow(s *shape, n *node) *shape {
	switch {
	case s.isEmpty() || n == anything:
		return s
	case n.op == opSource && branches(c.formula(n)) && s != everything:
		return c.narrow(s, n.formula)
	case n.op <= opLeaf || s == everything:
		solved := c.solve(n)
		c.solving = n.origin
		return c.intersect(s, solved)
	}
	return c.combine(s, n)
}

// combine is narrow for an operator.
func (c *compiler) combine(s *shape, n *node) *shape {
	if !c.Spend(nodeCost) {
		return s.noting(note{n.origin, overBudget, AnyType})
	}
	switch n.op {
	case opAnd:
		return c.narrowByAll(s, n.parts)
	case opOr:
		return c.narrowByAny(s, n.parts)
	case opOne:
		return c.narrowByOne(s, n)
	default:
		return c.exclude(s, n.parts[0], n.origin)
	}
}

func (c *compiler) narrowByAll(s *shape, parts []*node) *shape {
	// Plain constraints go first, and negations last.
	rank := func(n *node) op {
		if n.op == opSource && branches(c.formula(n)) {
			return opOne
		}
		return max(n.op, opLeaf)
	}
	for _, part := range slices.SortedStableFunc(slices.Values(parts), func(a, b *node) int { return cmp.Compare(rank(a), rank(b)) }) {
		if c.Exhausted() {
			return s.noting(note{part.origin, overBudget, AnyType})
		}
		narrower := c.narrow(s, part)
		if s.breadth() > 1 && narrower.breadth() > max(maxAlternatives, s.breadth()) {
			narrower = s.noting(note{part.origin, tooIntricate, AnyType})
		}
		s = narrower
	}
	return s
}

func (c *compiler) narrowByAny(s *shape, cases []*node) *shape {
	if s == everything {
		return c.uniteCases(s, cases)
	}
	pieces := s.pieces()
	for i, piece := range pieces {
		pieces[i] = c.uniteCases(piece, cases)
	}
	return unite(pieces).noting(s.notes...)
}

func (c *compiler) uniteCases(s *shape, cases []*node) *shape {
	results := make([]*shape, len(cases))
	for i, n := range cases {
		if results[i] = c.narrow(s, n); results[i].keeps(s) {
			return c.mentioning(s, cases)
		}
		if !c.Spend(results[i].size()) {
			return s.noting(note{c.solving, overBudget, AnyType})
		}
	}
	all := unite(results)
	if slices.Contains(all.objects, anyObject) {
		return c.mentioning(all, cases)
	}
	return all
}

// keeps reports whether s is known to hold all of a piece.
func (s *shape) keeps(piece *shape) bool {
	return len(s.notes) == 0 && !piece.hasScalars() && slices.Equal(s.arrays, piece.arrays) && slices.Equal(s.objects, piece.objects)
}

func (c *compiler) narrowByOne(s *shape, n *node) *shape {
	if c.areDistinctLiterals(n.parts) {
		return c.narrowByAny(s, n.parts)
	}
	results := make([]*shape, len(n.parts))
	for i, chosen := range n.parts {
		if results[i] = c.narrow(s, chosen); !c.Spend(results[i].size()) {
			return s.noting(note{n.origin, overBudget, AnyType})
		}
	}
	loose := slices.Clone(results)
	excess := 0
	for i := range results {
		for j, rival := range n.parts {
			if j != i && c.mayNegate() {
				results[i] = c.exclude(results[i], rival, n.origin)
			}
		}
		if excess += max(0, results[i].breadth()-loose[i].breadth()); excess > maxAlternatives || !c.mayNegate() {
			return unite(loose).noting(note{n.origin, tooIntricate, AnyType})
		}
	}
	return unite(results)
}

// areDistinctLiterals recognises a long enum that is written as a oneOf, to give each value a
// title. Its cases need not be compared in pairs.
func (c *compiler) areDistinctLiterals(cases []*node) bool {
	shapes, literals := make([]*shape, len(cases)), 0
	for i, n := range cases {
		s := c.solve(n)
		if s.atoms != 0 || s.breadth() > 0 || len(s.notes) > 0 {
			return false
		}
		shapes[i], literals = s, literals+s.size()
	}
	if !c.Spend(literals) {
		return false
	}
	all := unite(shapes)
	return len(all.words)+len(all.constants) == literals
}

// exclude returns the part of s that does not satisfy n.
func (c *compiler) exclude(s *shape, n *node, from origin) *shape {
	if !c.mayNegate() {
		return s.noting(note{from, tooIntricate, AnyType})
	}
	excluded := c.solve(n)
	if c.shapesAreDisjoint(s, excluded) {
		return s
	}
	pieces := s.pieces()
	for i, piece := range pieces {
		if !c.shapesAreDisjoint(piece, excluded) {
			pieces[i] = c.pruned(c.narrow(piece, c.invert(n)))
		}
	}
	rest := unite(pieces)
	if rest.breadth() > max(maxAlternatives, s.breadth()) || !c.mayNegate() {
		return s.noting(note{from, tooIntricate, AnyType})
	}
	return rest.noting(s.notes...)
}

// The probes below look into members and items. They answer no when in doubt: on meeting a
// question that is still open, or at the limit of depth.

// pruned returns s without the arrays and objects that plainly cannot exist.
func (c *compiler) pruned(s *shape) *shape {
	kept := *s
	kept.arrays = slices.DeleteFunc(slices.Clone(s.arrays), c.arrayIsBarren)
	kept.objects = slices.DeleteFunc(slices.Clone(s.objects), c.objectIsBarren)
	return &kept
}

// isBarren reports whether plainly nothing satisfies n.
func (c *compiler) isBarren(n *node) bool {
	if n == anything || n == nothing {
		return n == nothing
	}
	if n.barren == unasked && c.probeDepth < maxProbeDepth {
		n.barren = no
		c.probeDepth++
		if s := c.solve(n); !s.hasScalars() && c.pruned(s).isEmpty() {
			n.barren = yes
		}
		c.probeDepth--
	}
	return n.barren == yes
}

// disjoint reports whether plainly nothing satisfies both a and b.
func (c *compiler) disjoint(a, b *node) bool {
	if a == anything || b == anything || a == b {
		return c.isBarren(a) || c.isBarren(b)
	}
	pair := [2]int{min(a.id, b.id), max(a.id, b.id)}
	answer, asked := c.disjoints[pair]
	if !asked && c.probeDepth < maxProbeDepth {
		c.disjoints[pair] = false
		c.probeDepth++
		answer = c.shapesAreDisjoint(c.solve(a), c.solve(b))
		c.probeDepth--
		c.disjoints[pair] = answer
	}
	return answer
}

func (c *compiler) shapesAreDisjoint(a, b *shape) bool {
	c.Spend(1)
	if a.atoms&b.atoms != 0 || c.mayShareString(a, b) || c.mayShareString(b, a) {
		return false
	}
	if constants, sets := c.commonNumbers(a, b); len(constants)+len(sets) > 0 {
		return false
	}
	return everyPair(c, a.arrays, b.arrays, c.arraysAreDisjoint) && everyPair(c, a.objects, b.objects, c.objectsAreDisjoint) && !c.Exhausted()
}

// mayShareString does not consult patterns, whose narrow reading says too little of what b lacks.
func (c *compiler) mayShareString(a, b *shape) bool {
	c.Spend(len(a.words) * (len(b.words) + len(b.texts)) / 16)
	return c.Exhausted() || len(a.texts) > 0 && len(b.texts) > 0 || slices.ContainsFunc(a.words, func(word string) bool {
		return slices.Contains(b.words, word) || slices.ContainsFunc(b.texts, func(t *text) bool { return t.fits(word) })
	})
}

func everyPair[T any](c *compiler, xs, ys []T, holds func(x, y T) bool) bool {
	for _, x := range xs {
		for _, y := range ys {
			if !c.Spend(1) || !holds(x, y) {
				return false
			}
		}
	}
	return true
}
