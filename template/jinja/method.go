package jinja

import "slices"

// dictMethod returns a method that leaves its dict unchanged, or nil.
func dictMethod(name string) builtin {
	switch name {
	case "get":
		return dictGet
	case "keys", "values", "items":
		return plain(func(r *render, d value) value { return r.view(asDict(d), sequenceKind("dict_"+name)) })
	case "copy":
		return plain(func(r *render, d value) value { return r.newDict(asDict(d).entries) })
	}
	return nil
}

func dictGet(r *render, d value, a arguments) value {
	p := a.bind(1, "key", "default")
	return orElse(r.lookup(asDict(d), p[0]), orElse(p[1], none{}))
}

// sequenceMethod returns a method that leaves its list or tuple unchanged, or nil.
func sequenceMethod(name string) builtin {
	switch name {
	case "count":
		return sequenceCount
	case "index":
		return sequenceIndex
	case "copy":
		return plain(func(r *render, s value) value { return r.slice(s, nil, nil, nil) })
	}
	return nil
}

func sequenceCount(r *render, s value, a arguments) value {
	wanted, count := a.bind(1, "value")[0], 0
	for _, item := range r.iterate(s) {
		if r.equal(item, wanted) {
			count++
		}
	}
	return count
}

func sequenceIndex(r *render, s value, a arguments) value {
	p := a.bind(1, "value", "start", "stop")
	items := r.iterate(s)
	start, stop := sliceBounds(len(items), p[1], p[2], 1)
	i := slices.IndexFunc(items[start:max(start, stop)], func(item value) bool { return r.equal(item, p[0]) })
	if i < 0 {
		panic(failf("the value is not in the %s", typeName(s)))
	}
	return start + i
}
