package schema

import (
	"cmp"
	"slices"
)

// An array is one alternative for an array.
type array struct {
	prefix   []*node
	rest     *node
	min, max int
	quotas   []quota
	unique   *place // The subschema that forbids repeated items, if one does.
}

// A quota bounds how many items, from some index on, match a subschema.
type quota struct {
	match    *node
	from     int
	min, max int
}

var anyArray = &array{rest: anything, max: unlimited}

func (a *array) item(i int) *node {
	if i < len(a.prefix) {
		return a.prefix[i]
	}
	return a.rest
}

func (c *compiler) meetArrays(a, b *array) []*array {
	switch {
	case a == anyArray || a == b:
		return []*array{b}
	case b == anyArray:
		return []*array{a}
	}
	both := &array{
		rest: c.and(a.rest, b.rest), min: max(a.min, b.min), max: min(a.max, b.max),
		quotas: unique(slices.Concat(a.quotas, b.quotas)), unique: cmp.Or(a.unique, b.unique),
	}
	if both.min > both.max {
		return nil
	}
	for i := range max(len(a.prefix), len(b.prefix)) {
		both.prefix = append(both.prefix, c.and(a.item(i), b.item(i)))
	}
	return []*array{both}
}

// otherArrays returns one alternative for each way to break a.
func (c *compiler) otherArrays(a *array) []*array {
	sized := func(least, most int) *array { return &array{rest: anything, min: least, max: most} }
	counting := func(q quota) *array { return &array{rest: anything, max: unlimited, quotas: []quota{q}} }
	others := outside(a.min, a.max, sized)
	for i, item := range a.prefix {
		if item != anything && c.Spend(i) {
			wrong := sized(i+1, unlimited)
			wrong.prefix = append(slices.Repeat([]*node{anything}, i), c.not(item))
			others = append(others, wrong)
		}
	}
	if a.rest != anything {
		others = append(others, counting(quota{c.not(a.rest), len(a.prefix), 1, unlimited}))
	}
	for _, q := range a.quotas {
		others = append(others, outside(q.min, q.max, func(least, most int) *array { return counting(quota{q.match, q.from, least, most}) })...)
	}
	if a.unique != nil {
		others = append(others, sized(2, unlimited))
	}
	return others
}

func (c *compiler) arrayIsBarren(a *array) bool {
	for i := range min(a.min, len(a.prefix)+1) {
		if c.isBarren(a.item(i)) {
			return true
		}
	}
	return a.min > a.max || slices.ContainsFunc(a.quotas, func(q quota) bool {
		for i := q.from; i < a.max && i <= max(q.from, len(a.prefix)); i++ {
			if !c.isBarren(c.and(a.item(i), q.match)) {
				return false
			}
		}
		return q.min > 0
	})
}

func (c *compiler) arraysAreDisjoint(a, b *array) bool {
	least := max(a.min, b.min)
	for i := range min(least, max(len(a.prefix), len(b.prefix))+1) {
		if c.disjoint(a.item(i), b.item(i)) {
			return true
		}
	}
	return least > min(a.max, b.max)
}
