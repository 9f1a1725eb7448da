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
