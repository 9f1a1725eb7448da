package jinja

import (
	"math/big"
	"unicode/utf8"

	"tcserve/chat"
)

// A value is a Python object: undefined, none, bool, int, *big.Int (only beyond int), float64,
// string, markup, *sequence, *dict, *generator, *namespace, *loop or *function. Go's nil is never
// a value; it means "not found" or "not given".
type value = any

type (
	// undefined stands for a missing variable, attribute or item.
	undefined struct{ name value }
	none      struct{}
	// markup is a string marked safe, which escapes the strings that are added to it.
	markup string
	// A namespace is the only value that a template can change.
	namespace struct{ attributes *dict }
	// A function is a macro, a global, or a method with its receiver.
	function struct {
		name     string
		receiver value
		call     builtin
	}
)

// A sequence is any run of values. The items never change, so slices may share them.
type sequence struct {
	kind  sequenceKind
	items []value
	// fields names the items of a named tuple.
	fields []string
}

// A sequenceKind is the name of a Python type.
type sequenceKind string

const (
	listKind   sequenceKind = "list"
	tupleKind  sequenceKind = "tuple"
	rangeKind  sequenceKind = "range"
	keysKind   sequenceKind = "dict_keys"
	valuesKind sequenceKind = "dict_values"
	itemsKind  sequenceKind = "dict_items"
)

func (s *sequence) indexable() bool {
	return s.kind == listKind || s.kind == tupleKind || s.kind == rangeKind
}

func (s *sequence) growable() bool { return s.kind == listKind || s.kind == tupleKind }

func isTuple(v value) bool { return typeName(v) == string(tupleKind) }

func (r *render) newSequence(kind sequenceKind, items []value) *sequence {
	r.allocate((2 + len(items)) * itemSize)
	return &sequence{kind: kind, items: items}
}

func (r *render) pair(a, b value) *sequence { return r.newSequence(tupleKind, []value{a, b}) }

func (r *render) fromJSON(j chat.JSON) value {
	switch j.Kind() {
	case chat.String:
		return j.Text()
	case chat.Number:
		return numberLiteral(j.Text())
	case chat.Bool:
		return j.IsTrue()
	case chat.Array:
		items := make([]value, len(j.Items()))
		for i, item := range j.Items() {
			items[i] = r.fromJSON(item)
		}
		return r.newSequence(listKind, items)
	case chat.Object:
		entries := make([]entry, len(j.Members()))
		for i, m := range j.Members() {
			entries[i] = entry{m.Key, r.fromJSON(m.Value)}
		}
		return &dict{entries: entries}
	default:
		return none{}
	}
}

func typeName(v value) string {
	switch v := v.(type) {
	case undefined:
		return "Undefined"
	case none:
		return "NoneType"
	case bool:
		return "bool"
	case int, *big.Int:
		return "int"
	case float64:
		return "float"
	case string, markup:
		return "str"
	case *sequence:
		return string(v.kind)
	case *dict:
		return "dict"
	case *namespace:
		return "Namespace"
	case *generator:
		return "generator"
	case *loop:
		return "LoopContext"
	}
	return "function"
}

func truth(v value) bool {
	switch v := v.(type) {
	case bool:
		return v
	case nil, undefined, none:
		return false
	case int:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case markup:
		return v != ""
	case *sequence:
		return len(v.items) > 0
	case *dict:
		return len(v.entries) > 0
	}
	return true
}

func is[T any](v value) bool {
	_, ok := v.(T)
	return ok
}

func orElse(v, fallback value) value {
	if v == nil {
		return fallback
	}
	return v
}

// given reports whether an optional argument is there and is not None.
func given(v value) bool { return v != nil && !is[none](v) }

// defined returns v, unless it is undefined.
func defined(v value) value {
	if u, ok := v.(undefined); ok {
		if name, ok := u.name.(string); ok {
			panic(failf("%.80q is undefined", name))
		}
		panic(failf("the item is undefined"))
	}
	return v
}

func mismatch(v value, wanted string) failure {
	return failf("expected %s, got %s", wanted, typeName(defined(v)))
}

func textOf(v value) (string, bool) {
	if m, ok := v.(markup); ok {
		return string(m), true
	}
	s, ok := v.(string)
	return s, ok
}

// textLike returns s as markup if the model is markup.
func textLike(model value, s string) value {
	if is[markup](model) {
		return markup(s)
	}
	return s
}

func asString(v value) string {
	s, ok := textOf(v)
	if !ok {
		panic(mismatch(v, "a string"))
	}
	return s
}

func asInt(v value) int {
	n, ok := numberOf(v).(int)
	if !ok {
		panic(mismatch(v, choose(is[*big.Int](v), "a smaller integer", "an integer")))
	}
	return n
}

func asDict(v value) *dict {
	d, ok := v.(*dict)
	if !ok {
		panic(mismatch(v, "a mapping"))
	}
	return d
}

func (r *render) length(v value) int {
	switch v := v.(type) {
	case undefined:
		return 0
	case string, markup:
		return utf8.RuneCountInString(asString(v))
	case *dict:
		return len(v.entries)
	case *loop:
		return v.length(r)
	case *sequence:
		return len(v.items)
	}
	panic(mismatch(v, "something with a length"))
}
