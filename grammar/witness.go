package grammar

import "container/heap"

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
	for c := range classes(n) {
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
