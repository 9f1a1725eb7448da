package jinja

import "slices"

// A generator is Python's: it makes an item only when asked, and can be read only once. It is
// always true and has no length. Filters such as map and select return one.
type generator struct {
	next func() value // nil at the end
}

// lazily returns a generator that calls start when it is first read.
func (r *render) lazily(start func() (next func() value)) *generator {
	r.allocate(closureSize / 4)
	var next func() value
	return &generator{func() value {
		defer r.descend().ascend()
		if next == nil {
			next = start()
		}
		return next()
	}}
}

// generate returns a generator of a list that is made when it is first read.
func (r *render) generate(list func() []value) *generator {
	return r.lazily(func() func() value { return oneByOne(list()) })
}

func oneByOne(items []value) func() value {
	return func() (item value) {
		if len(items) > 0 {
			item, items = items[0], items[1:]
		}
		return item
	}
}

// where yields only the items that pass.
func where(next func() value, passes func(value) bool) func() value {
	return func() value {
		item := next()
		for item != nil && !passes(item) {
			item = next()
		}
		return item
	}
}

// cursor returns a function that yields the items of v in turn, and then nil.
func (r *render) cursor(v value) func() value {
	if g, ok := v.(*generator); ok {
		return g.next
	}
	return oneByOne(r.elements(v))
}

// elements returns all the items of v. The caller must not change them.
func (r *render) elements(v value) []value {
	switch v := v.(type) {
	case undefined:
		return nil
	case *sequence:
		return slices.Clip(v.items)
	case *dict:
		return r.view(v, keysKind).items
	case *generator:
		var items []value
		for item := v.next(); item != nil; item = v.next() {
			r.allocate(itemSize)
			items = append(items, item)
		}
		return items
	case string, markup:
		s := asString(v)
		r.allocate(len(s) * itemSize)
		items := make([]value, 0, len(s))
		for _, char := range s {
			items = append(items, string(char))
		}
		return items
	}
	panic(mismatch(v, "something iterable"))
}

// iterate is elements for a caller that will visit them all.
func (r *render) iterate(v value) []value {
	items := r.elements(v)
	r.spend(len(items))
	return items
}

// unpack returns the items of v, which must be just so many.
func (r *render) unpack(v value, count int) []value {
	items := r.iterate(v)
	if len(items) != count {
		panic(failf("expected %d values to unpack, got %d", count, len(items)))
	}
	return items
}
