package grammar

// push adds the choices of n to those being gathered.
func (d *deriver) push(n *node) {
	switch {
	case n == nothing:
	case n.kind != kindAlt || !n.derived:
		d.stack = append(d.stack, n)
	case d.spend(len(n.items)):
		d.stack = append(d.stack, n.items...)
	}
}

// pop returns the choice of all that was pushed above base.
func (d *deriver) pop(base int) *node {
	n := d.alt(dropCovered(d.stack[base:]))
	d.stack = d.stack[:base]
	return n
}

func (d *deriver) either(a, b *node) *node {
	switch {
	case a == nothing:
		return b
	case b == nothing:
		return a
	}
	base := len(d.stack)
	d.push(a)
	d.push(b)
	return d.union(base)
}

// halves returns the first part of n and the rest.
func (n *node) halves() (head, tail *node) {
	if n.kind == kindSeq {
		return n.a, n.b
	}
	return n, empty
}

// union is [deriver.pop] with the choices that have the same head merged into one.
func (d *deriver) union(base int) *node {
	count := len(d.stack) - base
	if count < 2 {
		return d.pop(base)
	}
	// Chain each choice to the one before it with the same head.
	var small [2 * shortList]int32
	links := small[:]
	if count > shortList {
		links = make([]int32, 2*count)
	}
	previous, last := links[:count], links[count:]
	index, heads := newIndex(count), base+count
	for i := range count {
		head, _ := d.stack[base+i].halves()
		group := index.place(head.id, d.stack[heads:])
		if heads+group == len(d.stack) {
			d.stack = append(d.stack, head)
		}
		previous[i], last[group] = last[group], int32(i+1)
	}
	groups := len(d.stack) - heads
	for group := range groups {
		merged := d.mergeTails(base, last[group], previous)
		d.stack[heads+group] = merged
	}
	d.stack = append(d.stack[:base], d.stack[heads:]...)
	return d.pop(base)
}

// mergeTails joins a chain of choices with one head. Links count from 1 above base, and 0 ends it.
func (d *deriver) mergeTails(base int, link int32, previous []int32) *node {
	newest := d.stack[base+int(link)-1]
	if previous[link-1] == 0 {
		return newest
	}
	tails := len(d.stack)
	for ; link != 0; link = previous[link-1] {
		_, tail := d.stack[base+int(link)-1].halves()
		d.push(tail)
	}
	head, _ := newest.halves()
	return d.seq(head, d.pop(tails))
}
