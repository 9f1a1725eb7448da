package grammar

// A slab hands out small slices of larger ones, so that a matcher seldom allocates. The larger
// ones start small, for the many matchers that need little.
type slab[T any] struct {
	free  []T
	taken int
}

// take returns count zero values, from a block of at most limit if it needs a new one.
func (s *slab[T]) take(count, limit int) []T {
	if len(s.free) < count {
		s.free = make([]T, max(count, min(s.taken+4, limit)))
	}
	s.taken += count
	taken := s.free[:count:count]
	s.free = s.free[count:]
	return taken
}

func (s *slab[T]) clone(values []T, limit int) []T {
	return append(s.take(len(values), limit)[:0], values...)
}

// detach returns a node like n that refers to no slab. Otherwise a matcher's state would keep
// alive nearly all that its former derivers made.
func detach(n *node, copies map[*node]*node) *node {
	if n == nil || !n.inSlab {
		return n
	}
	if copies[n] != nil {
		return copies[n]
	}
	c := &node{
		id: n.id, first: n.first, kind: n.kind, traits: n.traits, derived: n.derived, shortest: n.shortest, room: n.room,
		min: n.min, max: n.max, a: detach(n.a, copies), b: detach(n.b, copies), text: n.text, data: n.data,
	}
	for _, item := range n.items {
		c.items = append(c.items, detach(item, copies))
	}
	if p, ok := n.data.(*progress); ok {
		c.data = p.detached()
	}
	copies[n] = c
	return c
}
