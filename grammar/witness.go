package grammar

import (
	"container/heap"
	"iter"
)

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
			whole := s.trail[at].bytes + size
			for ; at >= 0; at = s.trail[at].from {
				d.witnesses.put(s.trail[at].node.id, length(whole-s.trail[at].bytes))
			}
			return length(whole)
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

// expand queues the derivatives of a lead, unless one of them shows that it has a witness of some size.
func (d *deriver) expand(s *witnessSearch, at int) (size int, found bool) {
	for next, taken := range d.derivatives(s.trail[at].node) {
		switch size, known := d.knownWitness(next); {
		case known && size != noWitness:
			return taken + int(size), true
		case !known && s.seen.add(next.id):
			s.trail = append(s.trail, lead{next, at, s.trail[at].bytes + taken})
			heap.Push(s, len(s.trail)-1)
		}
	}
	return 0, false
}

// derivatives yields what is left of n after each byte, and after each run of one byte that uses
// up a large lower count, with the number of bytes. They may match no text.
func (d *deriver) derivatives(n *node) iter.Seq2[*node, int] {
	return func(yield func(*node, int) bool) {
		for b := range classes(n) {
			c := symbol(b)
			if n.is(counted) {
				if run := d.steadyRun(n, c); run > 1 && run != forever && !yield(d.afterRun(n, run), run) {
					return
				}
			}
			var next *node
			if n.kind == kindAnd || n.kind == kindMinus {
				next = d.meet(n.kind, d.step(n.a, c), d.step(n.b, c))
			} else {
				next = d.step(n, c)
			}
			if !yield(next, 1) {
				return
			}
		}
	}
}

// A lead is a node that a search has reached, the index of the lead that it came from, and how many
// bytes it is from the start.
type lead struct {
	node        *node
	from, bytes int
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
