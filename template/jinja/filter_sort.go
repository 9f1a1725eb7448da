package jinja

import "slices"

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
	list := make([]value, len(items))
	for i, e := range r.sorted(items, key, truth(descending)) {
		list[i] = e.value
	}
	return r.newSequence(listKind, list)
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
	return r.lazily(func() func() value {
		key, seen := r.sortKey(r.getter(p[1], nil), p[0]), r.newDict(nil)
		return where(r.cursor(v), func(item value) bool {
			known := len(seen.entries)
			r.store(seen, key(item), none{})
			return len(seen.entries) > known
		})
	})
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
