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
		r.spend(2 * len(keys))
		for _, key := range keys {
			if item = r.item(item, key); is[undefined](item) && given(fallback) {
				item = fallback
			}
		}
		return item
	}
}

// sortKey makes a getter ignore case, unless told otherwise.
func (r *render) sortKey(get getter, caseSensitive value) getter {
	return func(item value) value {
		key := get(item)
		if isString(key) && !truth(caseSensitive) {
			return r.recase(key, lower)
		}
		return key
	}
}

// sorted returns the items with their keys, in a stable order.
func (r *render) sorted(items []value, key getter, descending bool) []entry {
	keyed := make([]entry, len(items))
	for i, item := range items {
		keyed[i] = entry{key(item), item}
	}
	slices.SortStableFunc(keyed, func(a, b entry) int { return r.order(a.key, b.key) * choose(descending, -1, 1) })
	return keyed
}

func (r *render) sortedList(items []value, key getter, descending value) value {
	return r.view(&dict{entries: r.sorted(items, key, truth(descending))}, valuesKind).as(listKind)
}

func (s *sequence) as(kind sequenceKind) *sequence {
	s.kind = kind
	return s
}

func sortFilter(r *render, v value, a arguments) value {
	p := a.bind(0, "reverse", "case_sensitive", "attribute")
	paths := []value{p[2]}
	if s, ok := textOf(p[2]); ok {
		paths = r.stringsLike(s, r.split(s, ",", -1))
	}
	getters := make([]getter, len(paths))
	for i, path := range paths {
		getters[i] = r.sortKey(r.getter(path, nil), p[1])
	}
	return r.sortedList(r.iterate(v), func(item value) value {
		keys := make([]value, len(getters))
		for i, get := range getters {
			keys[i] = get(item)
		}
		return r.newSequence(listKind, keys)
	}, p[0])
}

func dictsortFilter(r *render, v value, a arguments) value {
	p := a.bind(0, "case_sensitive", "by", "reverse")
	by := slices.Index([]string{"key", "value"}, asString(orElse(p[1], "key")))
	if by < 0 {
		panic(failf("dictsort sorts by key or by value"))
	}
	return r.sortedList(r.view(asDict(v), itemsKind).items, r.sortKey(r.getter(by, nil), p[0]), p[2])
}

func groupbyFilter(r *render, v value, a arguments) value {
	p := a.bind(1, "attribute", "default", "case_sensitive")
	get := r.getter(p[0], p[1])
	var groups []value
	for rest := r.sorted(r.iterate(v), r.sortKey(get, p[2]), false); len(rest) > 0; {
		members := []value{rest[0].value}
		for len(members) < len(rest) && r.equal(rest[len(members)].key, rest[0].key) {
			members = append(members, rest[len(members)].value)
		}
		group := r.pair(get(members[0]), r.newSequence(listKind, members))
		group.fields = []string{"grouper", "list"}
		groups, rest = append(groups, group), rest[len(members):]
	}
	return r.newSequence(listKind, groups)
}

func uniqueFilter(r *render, v value, a arguments) value {
	p := a.bind(0, "case_sensitive", "attribute")
	key, seen := r.sortKey(r.getter(p[1], nil), p[0]), &dict{}
	for _, item := range r.iterate(v) {
		if k := key(item); r.place(seen, k) < 0 {
			r.store(seen, k, item)
		}
	}
	return r.view(seen, valuesKind).as(generatorKind)
}

func extreme(op string) builtin {
	return func(r *render, v value, a arguments) value {
		p := a.bind(0, "case_sensitive", "attribute")
		key, best := r.sortKey(r.getter(p[1], nil), p[0]), entry{value: undefined{}}
		for _, item := range r.iterate(v) {
			if k := key(item); best.key == nil || r.compare(op, k, best.key) {
				best = entry{k, item}
			}
		}
		return best.value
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

func first(r *render, v value) value {
	items := r.elements(v)
	if len(items) == 0 {
		return undefined{}
	}
	if s, ok := v.(*sequence); ok && s.kind == generatorKind {
		s.items = items[1:]
	}
	return items[0]
}

func last(r *render, v value) value {
	if s, ok := v.(*sequence); ok && s.kind == generatorKind {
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
	kind := choose(typeName(v) == string(generatorKind), listKind, generatorKind)
	items := slices.Clone(r.iterate(v))
	slices.Reverse(items)
	return r.newSequence(kind, items)
}

func itemsFilter(r *render, v value) value {
	if is[undefined](v) {
		return r.newSequence(generatorKind, nil)
	}
	return r.view(asDict(v), itemsKind).as(generatorKind)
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

func mapFilter(r *render, v value, a arguments) value {
	if !truth(v) {
		return r.newSequence(generatorKind, nil)
	}
	var convert getter
	if len(a.positional) == 0 {
		p := a.bind(1, "attribute", "default")
		convert = r.getter(p[0], p[1])
	} else {
		convert = r.byName("filter", filters, a)
	}
	items := slices.Clone(r.iterate(v))
	for i, item := range items {
		items[i] = convert(item)
	}
	return r.newSequence(generatorKind, items)
}

// selection makes select, reject, selectattr or rejectattr.
func selection(wanted, byAttribute bool) builtin {
	return func(r *render, v value, a arguments) value {
		if !truth(v) {
			return r.newSequence(generatorKind, nil)
		}
		get, test := r.getter(nil, nil), r.getter(nil, nil)
		if byAttribute {
			path := a.shift()
			if path == nil {
				panic(failf("missing the attribute to select by"))
			}
			get = r.getter(path, nil)
		}
		if len(a.positional) > 0 {
			test = r.byName("test", predicates, a)
		}
		var kept []value
		for _, item := range r.iterate(v) {
			if truth(test(get(item))) == wanted {
				kept = append(kept, item)
			}
		}
		return r.newSequence(generatorKind, kept)
	}
}

func batchFilter(r *render, v value, a arguments) value {
	p := a.bind(1, "linecount", "fill_with")
	size := positive(p[0])
	var rows []value
	for row := range slices.Chunk(r.iterate(v), size) {
		rows = append(rows, r.filledRow(row, size, p[1]))
	}
	return r.newSequence(generatorKind, rows)
}

func sliceFilter(r *render, v value, a arguments) value {
	p := a.bind(1, "slices", "fill_with")
	items, count := r.iterate(v), positive(p[0])
	size, longer := len(items)/count, len(items)%count
	var rows []value
	for i := range count {
		n := choose(i < longer, size+1, size)
		rows, items = append(rows, r.filledRow(items[:n:n], size+1, p[1])), items[n:]
	}
	return r.newSequence(generatorKind, rows)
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
