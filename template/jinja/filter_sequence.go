package jinja

import (
	"slices"
	"strings"
)

// A getter picks from an item what a filter works on.
type getter func(item value) value

// getter follows a path such as "function.name" or an index. A fallback replaces what is missing.
func (r *render) getter(path, fallback value) getter {
	var keys []value
	if s, ok := textOf(path); ok {
		r.spend(len(s))
		for _, part := range r.split(s, ".", -1) {
			if part != "" && strings.Trim(part, "0123456789") == "" {
				keys = append(keys, orElse(parseInt(part, 10), part))
			} else {
				keys = append(keys, part)
			}
		}
	} else if given(path) {
		keys = []value{path}
	}
	return func(item value) value {
		r.spend(2 + 2*len(keys))
		for _, key := range keys {
			if item = r.item(item, key); is[undefined](item) && given(fallback) {
				item = fallback
			}
		}
		return item
	}
}

func sumFilter(r *render, v value, a arguments) value {
	p := a.bind(0, "attribute", "start")
	get, total := r.getter(p[0], nil), orElse(p[1], 0)
	for _, item := range r.iterate(v) {
		total = r.operate("+", total, get(item))
	}
	return total
}

func joinFilter(r *render, v value, a arguments) value {
	p := a.bind(0, "d", "attribute")
	get := r.getter(p[1], nil)
	return r.join(r.iterate(v), r.str(orElse(p[0], "")), func(item value) string { return r.str(get(item)) })
}

func (r *render) join(items []value, separator string, text func(value) string) string {
	return r.build(func() {
		for i, item := range items {
			r.write(choose(i > 0, separator, ""))
			r.write(text(item))
		}
	})
}

func first(r *render, v value) value { return orElse(r.cursor(v)(), undefined{}) }

func last(r *render, v value) value {
	if is[*generator](v) {
		panic(mismatch(v, "something reversible"))
	}
	items := r.elements(v)
	if len(items) == 0 {
		return undefined{}
	}
	return items[len(items)-1]
}

func reverse(r *render, v value) value {
	if isString(v) {
		return r.slice(v, nil, nil, -1)
	}
	items := slices.Clone(r.iterate(v))
	slices.Reverse(items)
	list := r.newSequence(listKind, items)
	return choose[value](is[*generator](v), list, &generator{oneByOne(items)})
}

func itemsFilter(r *render, v value) value {
	return r.generate(func() []value {
		if is[undefined](v) {
			return nil
		}
		return r.view(asDict(v), itemsKind).items
	})
}

// byName returns the filter or test that the first argument names, bound to the other arguments.
func (r *render) byName(kind string, table map[string]builtin, a arguments) getter {
	name := r.scanned(orElse(a.shift(), ""))
	f, ok := table[name]
	return func(item value) value {
		if !ok {
			panic(failf("unknown %s %.80q", kind, name))
		}
		defer r.descend().ascend()
		return r.apply(f, item, a)
	}
}

// streaming makes a filter that passes items on one at a time. Anything false has no items.
func streaming(stage func(r *render, next func() value, a arguments) func() value) builtin {
	return func(r *render, v value, a arguments) value {
		r.allocate((len(a.positional) + len(a.named)) * itemSize)
		return r.lazily(func() func() value {
			if !truth(v) {
				return oneByOne(nil)
			}
			return stage(r, r.cursor(v), a)
		})
	}
}

func mapStage(r *render, next func() value, a arguments) func() value {
	var convert getter
	if len(a.positional) == 0 {
		p := a.bind(1, "attribute", "default")
		convert = r.getter(p[0], p[1])
	} else {
		convert = r.byName("filter", filters, a)
	}
	return func() value {
		if item := next(); item != nil {
			return convert(item)
		}
		return nil
	}
}

// selection makes select, reject, selectattr or rejectattr.
func selection(wanted, byAttribute bool) builtin {
	return streaming(func(r *render, next func() value, a arguments) func() value {
		get, test := r.getter(nil, nil), r.getter(nil, nil)
		if byAttribute {
			get = r.getter(required(a.shift(), "the attribute to select by"), nil)
		}
		if len(a.positional) > 0 {
			test = r.byName("test", predicates, a)
		}
		return where(next, func(item value) bool { return truth(test(get(item))) == wanted })
	})
}

func batchFilter(r *render, v value, a arguments) value {
	p := a.bind(1, "linecount", "fill_with")
	return r.generate(func() (rows []value) {
		size := positive(p[0])
		for row := range slices.Chunk(r.iterate(v), size) {
			rows = append(rows, r.filledRow(row, size, p[1]))
		}
		return rows
	})
}

func sliceFilter(r *render, v value, a arguments) value {
	p := a.bind(1, "slices", "fill_with")
	return r.generate(func() (rows []value) {
		items, count := r.iterate(v), positive(p[0])
		size, longer := len(items)/count, len(items)%count
		for i := range count {
			n := choose(i < longer, size+1, size)
			rows, items = append(rows, r.filledRow(items[:n:n], size+1, p[1])), items[n:]
		}
		return rows
	})
}

func (r *render) filledRow(row []value, size int, filler value) value {
	list := r.newSequence(listKind, row)
	if !given(filler) {
		return list
	}
	return r.add(list, r.repeat(r.newSequence(listKind, []value{filler}), size-len(row)))
}

func positive(v value) int {
	n := asInt(v)
	if n <= 0 {
		panic(failf("expected a positive count, got %d", n))
	}
	return n
}
