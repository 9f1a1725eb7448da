package jinja

import "math/big"

// predicates are Jinja2's tests: what may follow "is". They are set in init, because some refer
// back to the table.
var predicates map[string]builtin

func init() {
	predicates = map[string]builtin{
		"defined":   check(func(v value) bool { return !is[undefined](v) }),
		"undefined": check(is[undefined]),
		"none":      check(is[none]),
		"boolean":   check(is[bool]),
		"true":      check(func(v value) bool { return v == true }),
		"false":     check(func(v value) bool { return v == false }),
		"integer":   check(func(v value) bool { return is[int](v) || is[*big.Int](v) }),
		"float":     check(is[float64]),
		"number":    check(func(v value) bool { return numberOf(v) != nil }),
		"string":    check(isString),
		"escaped":   check(is[markup]),
		"mapping":   check(is[*dict]),
		"sequence":  check(isSequence),
		"iterable":  check(func(v value) bool { return isSequence(v) || is[*sequence](v) || is[*generator](v) }),
		"callable":  check(func(v value) bool { return is[*function](v) || is[*loop](v) || is[undefined](v) }),

		"lower":  plain(func(r *render, v value) bool { return isLower(r.scanned(v)) }),
		"upper":  plain(func(r *render, v value) bool { return isUpper(r.scanned(v)) }),
		"filter": plain(func(r *render, v value) bool { return filters[r.scanned(v)] != nil }),
		"test":   plain(func(r *render, v value) bool { return predicates[r.scanned(v)] != nil }),
		"odd":    plain(func(r *render, v value) bool { return r.equal(r.operate("%", v, 2), 1) }),
		"even":   plain(func(r *render, v value) bool { return r.equal(r.operate("%", v, 2), 0) }),
		"divisibleby": func(r *render, v value, a arguments) value {
			return r.equal(r.operate("%", v, a.bind(1, "num")[0]), 0)
		},
		"sameas": func(r *render, v value, a arguments) value {
			other := a.bind(1, "other")[0]
			return !is[undefined](v) && r.equal(v, other) && v == other
		},
		"in": func(r *render, v value, a arguments) value { return r.contains(a.bind(1, "seq")[0], v) },
	}
	for op, names := range map[string][]string{
		"==": {"eq", "equalto"}, "!=": {"ne"}, "<": {"lt", "lessthan"}, "<=": {"le"}, ">": {"gt", "greaterthan"}, ">=": {"ge"},
	} {
		for _, name := range append(names, op) {
			predicates[name] = func(r *render, v value, a arguments) value { return r.compare(op, v, a.bind(1, "other")[0]) }
		}
	}
}

func check(holds func(value) bool) builtin {
	return plain(func(_ *render, v value) bool { return holds(v) })
}

func isString(v value) bool { return is[string](v) || is[markup](v) }

// isSequence holds for whatever has a length and takes subscripts.
func isSequence(v value) bool {
	if s, ok := v.(*sequence); ok {
		return s.indexable()
	}
	return isString(v) || is[*dict](v) || is[undefined](v)
}
