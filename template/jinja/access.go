package jinja

import (
	"math"
	"math/big"
	"slices"
	"unicode/utf8"
)

// item is owner[key]. As in Jinja2 it falls back on an attribute, as owner.name does on an item.
func (r *render) item(owner, key value) value {
	if found := r.element(defined(owner), key); found != nil {
		return found
	}
	if name, ok := textOf(key); ok {
		if found := r.attribute(owner, name); found != nil {
			return found
		}
	}
	return undefined{key}
}

// element is Python's owner[key], or nil.
func (r *render) element(owner, key value) value {
	if d, ok := owner.(*dict); ok && hashable(key) {
		return r.lookup(d, key)
	}
	i, ok := numberOf(key).(int)
	if !ok {
		return nil
	}
	if s, ok := owner.(*sequence); ok && s.indexable() {
		if i = fromEnd(i, len(s.items)); i >= 0 && i < len(s.items) {
			return s.items[i]
		}
	} else if s, ok := textOf(owner); ok {
		r.scan(s)
		length := utf8.RuneCountInString(s)
		if i = fromEnd(i, length); i >= 0 && i < length {
			return textLike(owner, substring(s, length, i, i+1))
		}
	}
	return nil
}

func fromEnd(index, length int) int {
	if index < 0 {
		return index + length
	}
	return index
}

// attribute is Python's owner.name as the sandbox shows it, or nil.
func (r *render) attribute(owner value, name string) value {
	var method builtin
	switch v := owner.(type) {
	case *namespace:
		if name == "" || name[0] == '_' {
			return nil
		}
		return r.lookup(v.attributes, name)
	case *loop:
		return v.attribute(r, name)
	case *dict:
		switch name {
		case "update", "pop", "popitem", "setdefault", "clear":
			return undefined{name} // The sandbox hides these methods, and with them such keys.
		}
		method = dictMethod(name)
	case *sequence:
		if i := slices.Index(v.fields, name); i >= 0 {
			return v.items[i]
		}
		if v.indexable() {
			method = sequenceMethod(name)
		}
	case string, markup:
		method = stringMethods[name]
	}
	if method == nil {
		return nil
	}
	return &function{name: name, receiver: owner, call: method}
}

// slice is owner[from:to:by].
func (r *render) slice(owner, from, to, by value) value {
	step := 1
	if given(by) {
		step = asInt(by)
	}
	if step == 0 {
		panic(failf("a slice's step cannot be zero"))
	}
	if s, ok := textOf(owner); ok {
		r.scan(s)
		length := utf8.RuneCountInString(s)
		start, stop := sliceBounds(length, from, to, step)
		if step == 1 {
			return textLike(owner, substring(s, length, start, max(start, stop)))
		}
		r.allocate(8 * len(s))
		return textLike(owner, string(stride([]rune(s), start, stop, step)))
	}
	s, ok := owner.(*sequence)
	if !ok || !s.indexable() {
		panic(mismatch(owner, "something to slice"))
	}
	start, stop := sliceBounds(len(s.items), from, to, step)
	if step == 1 {
		r.allocate(2 * itemSize)
		return &sequence{kind: s.kind, items: slices.Clip(s.items[start:max(start, stop)])}
	}
	return r.newSequence(s.kind, stride(s.items, start, stop, step))
}

func sliceBounds(length int, from, to value, step int) (start, stop int) {
	low, high := 0, length
	start, stop = low, high
	if step < 0 {
		low, high = -1, length-1
		start, stop = high, low
	}
	if given(from) {
		start = min(max(fromEnd(asIndex(from), length), low), high)
	}
	if given(to) {
		stop = min(max(fromEnd(asIndex(to), length), low), high)
	}
	return start, stop
}

// asIndex reads a slice's bound, which may be of any size.
func asIndex(v value) int {
	if n, ok := v.(*big.Int); ok {
		return n.Sign() * math.MaxInt
	}
	return asInt(v)
}

func stride[T any](items []T, start, stop, step int) []T {
	picked := make([]T, rangeLength(start, stop, step))
	for i := range picked {
		picked[i] = items[start+i*step]
	}
	return picked
}

// rangeLength is len(range(start, stop, step)), worked out so that nothing overflows.
func rangeLength(start, stop, step int) uint {
	switch {
	case step > 0 && start < stop:
		return uint(stop-start-1)/uint(step) + 1
	case step < 0 && start > stop:
		return uint(start-stop-1)/uint(-step) + 1
	}
	return 0
}

// substring cuts a string, whose length is known, by code points.
func substring(s string, length, start, stop int) string {
	if length == len(s) {
		return s[start:stop]
	}
	s = s[byteOffset(s, start):]
	return s[:byteOffset(s, stop-start)]
}

func byteOffset(s string, chars int) int {
	for offset := range s {
		if chars == 0 {
			return offset
		}
		chars--
	}
	return len(s)
}
