package grammar

import (
	"container/heap"
	"math"
)

// combine builds an intersection or a difference, and decides at once whether it is empty.
func (d *deriver) combine(k kind, a, b *node) *node {
	switch {
	case a.kind == kindInvalid:
		return a
	case b.kind == kindInvalid:
		return b
	case a.is(irregular) || b.is(irregular):
		return invalid(errIrregular)
	}
	n := d.inhabited(plain.meet(k, a, b))
	if d.err != nil {
		return invalid(d.err)
	}
	return n
}

// meet returns the intersection or difference of a and b. Alone among nodes, the result may match
// no text, until it has passed [deriver.inhabited].
func (b *builder) meet(k kind, x, y *node) *node {
	if simple := simpleMeet(k, x, y); simple != nil {
		return simple
	}
	n := b.new(k, digestOf(k).with(x.id).with(y.id))
	n.a, n.b, n.first, n.shortest, n.room = x, y, x.first, x.shortest, x.room
	n.traits = hasMeet | x.traits&counted
	if k == kindAnd {
		n.traits |= x.traits&y.traits&(nullable|looping) | y.traits&counted
		n.first, n.shortest, n.room = x.first.And(&y.first), max(x.shortest, y.shortest), min(x.room, y.room)
		return n
	}
	n.traits |= x.traits&looping | x.traits&^y.traits&nullable
	if !y.is(looping) {
		n.traits |= x.traits & endless
	}
	return n
}

// simpleMeet returns the intersection or difference if it needs no node of its own, or else nil.
func simpleMeet(k kind, x, y *node) *node {
	both := x.is(nullable) && y.is(nullable)
	apart := !x.first.Meets(&y.first)
	switch {
	case k == kindAnd && (x.id == y.id || y.id == anyText.id), k == kindMinus && apart && !both:
		return x
	case k == kindAnd && x.id == anyText.id:
		return y
	case k == kindAnd && apart && both:
		return empty
	case k == kindAnd && apart, k == kindMinus && (x.id == y.id || x == empty || y.id == anyText.id):
		return nothing
	}
	return nil
}

// inhabited returns the result of [builder.meet], or nothing if it matches no text.
func (d *deriver) inhabited(n *node) *node {
	if n.kind != kindAnd && n.kind != kindMinus || n.is(nullable|endless) {
		return n
	}
	// Without its large counts a node has far fewer states, and they recur as the counts run down.
	if n.room != unlimited {
		if size := d.witness(d.loosen(n)); size == noWitness {
			return nothing
		} else if size <= n.room {
			return n
		}
	}
	if d.witness(n) == noWitness {
		return nothing
	}
	return n
}

const noWitness = -1

// witness returns the length of some text that n matches, or noWitness. It tries first the
// derivatives that look nearest to an end.
func (d *deriver) witness(n *node) int32 {
	if size, known := d.knownWitness(n); known {
		return size
	}
	s := witnessSearch{trail: []lead{{node: n, from: -1}}, queue: []int{0}}
	s.seen.add(n.id)
	for len(s.queue) > 0 && d.spend(1) {
		at := heap.Pop(&s).(int)
		if size, found := d.expand(&s, at); found {
			for ; at >= 0; at = s.trail[at].from {
				size = length(int(size) + 1)
				d.witnesses.put(s.trail[at].node.id, size)
			}
			return size
		}
	}
	for _, l := range s.trail {
		d.witnesses.put(l.node.id, noWitness)
	}
	return noWitness
}

func (d *deriver) knownWitness(n *node) (size int32, known bool) {
	switch {
	case n == nothing:
		return noWitness, true
	case n.is(nullable):
		return 0, true
	}
	return d.witnesses.get(n.id)
}

// expand queues the derivatives of a lead, unless one of them has a known witness.
func (d *deriver) expand(s *witnessSearch, at int) (size int32, found bool) {
	n := s.trail[at].node
	for untried := n.first; untried != (byteSet{}); {
		c, _ := untried.Bounds()
		same := peers(n, byte(c))
		untried = untried.Without(&same)
		var next *node
		if n.kind == kindAnd || n.kind == kindMinus {
			next = d.meet(n.kind, d.step(n.a, symbol(c)), d.step(n.b, symbol(c)))
		} else {
			next = d.step(n, symbol(c))
		}
		switch size, known := d.knownWitness(next); {
		case known && size != noWitness:
			return size, true
		case !known && s.seen.add(next.id):
			s.trail = append(s.trail, lead{next, at})
			heap.Push(s, len(s.trail)-1)
		}
	}
	return 0, false
}

// A lead is a node that a search has reached, and the index of the lead that it came from.
type lead struct {
	node *node
	from int
}

// A witnessSearch is a heap of leads: the least left to match first, and then the oldest.
type witnessSearch struct {
	trail []lead
	queue []int
	seen  table[struct{}]
}

func (s *witnessSearch) Len() int      { return len(s.queue) }
func (s *witnessSearch) Swap(i, j int) { s.queue[i], s.queue[j] = s.queue[j], s.queue[i] }
func (s *witnessSearch) Push(at any)   { s.queue = append(s.queue, at.(int)) }

func (s *witnessSearch) Less(i, j int) bool {
	i, j = s.queue[i], s.queue[j]
	x, y := s.trail[i].node.shortest, s.trail[j].node.shortest
	return x < y || x == y && i < j
}

func (s *witnessSearch) Pop() any {
	at := s.queue[len(s.queue)-1]
	s.queue = s.queue[:len(s.queue)-1]
	return at
}

const (
	// largeCount is the least upper count that is worth loosening: most tokens are shorter.
	largeCount = 10
	// unlimited is the room of a node that has no large upper count.
	unlimited = math.MaxInt32
)

// Operations other than derivatives that a deriver remembers.
const (
	opLoosen symbol = -1 - iota
	opShorten
)

// loosen returns n without its large upper counts. The result matches all that n does, and the
// two agree on every text of up to n.room bytes.
func (d *deriver) loosen(n *node) *node {
	if n.room == unlimited {
		return n
	}
	return d.rewrite(n, opLoosen, func() *node {
		switch {
		case n.kind == kindRepeat && n.max >= largeCount:
			return d.repeat(d.loosen(n.a), n.min, Unbounded)
		case n.kind == kindMinus:
			return d.meet(kindMinus, d.loosen(n.a), n.b)
		}
		return d.rebuild(n, d.loosen)
	})
}

// shorten returns n with its lower counts cut to horizon. The two agree on the texts, and on the
// starts of texts, that are shorter than that. A deriver is only ever given one horizon.
func (d *deriver) shorten(n *node, horizon int) *node {
	if !n.is(counted) || n.kind == kindAnd || n.kind == kindMinus {
		return n
	}
	return d.rewrite(n, opShorten, func() *node {
		if n.kind == kindRepeat && n.min > horizon {
			return d.repeat(n.a, horizon, n.max)
		}
		return d.rebuild(n, func(child *node) *node { return d.shorten(child, horizon) })
	})
}

func (d *deriver) rewrite(n *node, op symbol, compute func() *node) *node {
	result, ok := d.memo.get(memoKey(n, op))
	if !ok {
		result = compute()
		d.memo.put(memoKey(n, op), result)
	}
	return result
}
