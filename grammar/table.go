package grammar

// A table maps digests to values. It does the job of a Go map in a third of the time, because a
// digest is a hash already and nothing is ever deleted.
type table[V any] struct {
	slots []slot[V]
	used  int
}

type slot[V any] struct {
	key   digest // Zero in a free slot.
	value V
}

func (t *table[V]) get(key digest) (value V, ok bool) {
	if t.used == 0 {
		return value, false
	}
	s := t.find(key)
	return s.value, s.key == key
}

func (t *table[V]) put(key digest, value V) {
	if 2*t.used >= len(t.slots) {
		t.grow()
	}
	s := t.find(key)
	if s.key != key {
		t.used++
	}
	s.key, s.value = key, value
}

// add puts key in the table, and reports whether it was new.
func (t *table[V]) add(key digest) bool {
	var zero V
	before := t.used
	t.put(key, zero)
	return t.used > before
}

func (t *table[V]) find(key digest) *slot[V] {
	for i := key.lo; ; i++ {
		if s := &t.slots[i&uint64(len(t.slots)-1)]; s.key == key || s.key == (digest{}) {
			return s
		}
	}
}

func (t *table[V]) grow() {
	old := t.slots
	t.slots = make([]slot[V], max(16, 4*len(old)))
	for _, s := range old {
		if s.key != (digest{}) {
			*t.find(s.key) = s
		}
	}
}
