package jinja

import (
	"slices"
	"strings"
)

// operate applies an arithmetic or joining operator.
func (r *render) operate(op string, a, b value) value {
	if op == "~" {
		return r.concatenate(r.str(a), r.str(b))
	}
	if x, y := numberOf(a), numberOf(b); x != nil && y != nil {
		return r.arithmetic(op, x, y)
	}
	var result value
	switch op {
	case "+":
		result = r.add(a, b)
	case "*":
		if numberOf(a) != nil {
			a, b = b, a
		}
		result = r.repeat(a, b)
	case "%":
		if format, ok := textOf(a); ok {
			result = textLike(a, r.percentFormat(format, b, is[markup](a)))
		}
	}
	if result == nil {
		panic(failf("cannot apply %s to %s and %s", op, typeName(defined(a)), typeName(defined(b))))
	}
	return result
}

// add joins strings or sequences, and returns nil for anything else.
func (r *render) add(a, b value) value {
	x, aIsText := textOf(a)
	y, bIsText := textOf(b)
	if aIsText && bIsText {
		if is[markup](a) || is[markup](b) {
			return markup(r.concatenate(string(r.escape(a)), string(r.escape(b))))
		}
		return r.concatenate(x, y)
	}
	if s, ok := a.(*sequence); ok && s.growable() {
		if t, ok := b.(*sequence); ok && t.kind == s.kind {
			return r.extendSequence(s, t.items)
		}
	}
	return nil
}

// extendSequence is s + more. The result takes over the spare room of s, so that a template that
// collects a list item by item takes linear time.
func (r *render) extendSequence(s *sequence, more []value) *sequence {
	items := s.items
	s.items = slices.Clip(items)
	r.allocate((2 + len(more)) * itemSize)
	if len(items)+len(more) > cap(items) {
		r.allocate(len(items) * itemSize)
	}
	return &sequence{kind: s.kind, items: append(items, more...)}
}

// repeat multiplies a string or sequence, and returns nil for anything else.
func (r *render) repeat(v, by value) value {
	count, ok := numberOf(by).(int)
	if !ok {
		return nil
	}
	if s, ok := textOf(v); ok {
		return textLike(v, r.repeatString(s, count))
	}
	if s, ok := v.(*sequence); ok && s.growable() {
		r.allocate(times(len(s.items)*itemSize, count))
		return r.newSequence(s.kind, slices.Repeat(s.items, max(count, 0)))
	}
	return nil
}

func (r *render) repeatString(s string, count int) string {
	r.extend(0, times(len(s), count))
	return strings.Repeat(s, max(count, 0))
}

func (r *render) compare(op string, a, b value) bool {
	switch op {
	case "==":
		return r.equal(a, b)
	case "!=":
		return !r.equal(a, b)
	case "in":
		return r.contains(b, a)
	case "not in":
		return !r.contains(b, a)
	}
	switch r.order(a, b) {
	case -1:
		return op[0] == '<'
	case 0:
		return len(op) == len("<=")
	case 1:
		return op[0] == '>'
	}
	return false
}

func (r *render) equal(a, b value) bool {
	if x, ok := textOf(a); ok {
		y, ok := textOf(b)
		if !ok || len(x) != len(y) {
			return false
		}
		r.scan(x)
		return x == y
	}
	switch x := a.(type) {
	case undefined:
		return is[undefined](b)
	case *sequence:
		y, ok := b.(*sequence)
		return ok && (x == y || r.equalSequences(x, y))
	case *dict:
		y, ok := b.(*dict)
		return ok && (x == y || r.equalDicts(x, y))
	}
	if x, y := numberOf(a), numberOf(b); x != nil && y != nil {
		return orderNumbers(x, y) == 0
	}
	return a == b
}

func (r *render) equalSequences(a, b *sequence) bool {
	if a.kind != b.kind || len(a.items) != len(b.items) {
		return false
	}
	defer r.descend().ascend()
	if a.kind == keysKind || a.kind == itemsKind {
		return !slices.ContainsFunc(a.items, func(item value) bool { return !r.contains(b, item) })
	}
	r.spend(len(a.items))
	return a.indexable() && slices.EqualFunc(a.items, b.items, r.equal)
}

func (r *render) equalDicts(a, b *dict) bool {
	defer r.descend().ascend()
	return len(a.entries) == len(b.entries) && !slices.ContainsFunc(a.entries, func(e entry) bool {
		r.spend(2)
		other := r.lookup(b, e.key)
		return other == nil || !r.equal(e.value, other)
	})
}

// order returns -1, 0, 1 or unordered.
func (r *render) order(a, b value) int {
	r.spend(2)
	if x, y := numberOf(a), numberOf(b); x != nil && y != nil {
		return orderNumbers(x, y)
	}
	if x, ok := textOf(a); ok {
		if y, ok := textOf(b); ok {
			r.scan(x)
			return strings.Compare(x, y)
		}
	}
	if x, ok := a.(*sequence); ok && x.growable() {
		if y, ok := b.(*sequence); ok && y.kind == x.kind {
			defer r.descend().ascend()
			return slices.CompareFunc(x.items, y.items, func(a, b value) int {
				if r.spend(1); r.equal(a, b) {
					return 0
				}
				return r.order(a, b)
			})
		}
	}
	panic(failf("cannot order %s and %s", typeName(defined(a)), typeName(defined(b))))
}

func (r *render) contains(container, item value) bool {
	if d, ok := container.(*dict); ok {
		return r.place(d, item) >= 0
	}
	if s, ok := textOf(container); ok {
		r.scan(s)
		return strings.Contains(s, asString(item))
	}
	next := r.cursor(container)
	for v := next(); v != nil; v = next() {
		if r.spend(1); r.equal(v, item) {
			return true
		}
	}
	return false
}
