package jinja

import (
	"math"
	"math/big"
)

// A dict keeps its entries in the order of insertion.
type dict struct {
	entries []entry
	places  map[any]int // by hashKey; made when a large dict is first searched
}

type entry struct{ key, value value }

// smallDict is the size up to which a scan beats a map.
const smallDict = 12

func (r *render) newDict(entries []entry) *dict {
	r.allocate(2 * itemSize)
	d := &dict{}
	for _, e := range entries {
		r.store(d, e.key, e.value)
	}
	return d
}

// place returns the index of a key's entry, or -1.
func (r *render) place(d *dict, key value) int {
	if len(d.entries) > smallDict {
		return r.placeByMap(d, key)
	}
	hash := r.hashKey(key)
	name, isName := hash.(string)
	for i, e := range d.entries {
		if s, ok := e.key.(string); ok {
			if isName && s == name {
				return i
			}
		} else if r.hashKey(e.key) == hash {
			return i
		}
	}
	return -1
}

func (r *render) placeByMap(d *dict, key value) int {
	if d.places == nil {
		d.places = make(map[any]int, len(d.entries))
	}
	for i := len(d.places); i < len(d.entries); i++ {
		d.places[r.hashKey(d.entries[i].key)] = i
	}
	if i, ok := d.places[r.hashKey(key)]; ok {
		return i
	}
	return -1
}

// lookup returns a key's value, or nil.
func (r *render) lookup(d *dict, key value) value {
	if i := r.place(d, key); i >= 0 {
		return d.entries[i].value
	}
	return nil
}

func (r *render) store(d *dict, key, v value) {
	if i := r.place(d, key); i >= 0 {
		d.entries[i].value = v
		return
	}
	r.allocate(3 * itemSize)
	d.entries = append(d.entries, entry{key, v})
}

func hashable(v value) bool {
	s, ok := v.(*sequence)
	return !is[*dict](v) && (!ok || s.kind == tupleKind)
}

// hashKey returns a comparable Go value that is the same for keys that Python holds equal.
func (r *render) hashKey(key value) any {
	type spelled string
	switch k := key.(type) {
	case string:
		r.scan(k)
		return key
	case markup:
		return r.hashKey(string(k))
	case undefined:
		return undefined{}
	case bool:
		return numberOf(k)
	case *big.Int:
		return spelled(r.repr(k))
	case float64:
		if k == math.Trunc(k) && !math.IsInf(k, 0) {
			return r.hashKey(truncate(k))
		}
	case *sequence, *dict:
		if !hashable(key) {
			panic(mismatch(key, "a hashable key"))
		}
		return r.hashItems(r.elements(key))
	}
	return key
}

// hashItems nests a tuple's items, so that the depth budget also bounds the stack of Go's map.
func (r *render) hashItems(items []value) any {
	if len(items) == 0 {
		return entry{}
	}
	defer r.descend().ascend()
	r.allocate(itemSize)
	return entry{r.hashKey(items[0]), r.hashItems(items[1:])}
}

// view returns a dict's keys, values or items.
func (r *render) view(d *dict, kind sequenceKind) *sequence {
	items := make([]value, len(d.entries))
	for i, e := range d.entries {
		switch kind {
		case keysKind:
			items[i] = e.key
		case valuesKind:
			items[i] = e.value
		default:
			items[i] = r.pair(e.key, e.value)
		}
	}
	return r.newSequence(kind, items)
}
