package grammar

import "slices"

// A builder makes nodes in their simplest form. It takes them from slabs, because a matcher makes
// many small ones with the same lifetime.
type builder struct {
	nodes    slab[node]
	lists    slab[*node]
	progress slab[progress]
	made     int
}

// plain is the builder for expressions, which outlive one another and so get no slab.
var plain *builder

func (b *builder) new(k kind, id digest) *node {
	if b == nil {
		return &node{kind: k, id: id, room: unlimited}
	}
	b.made++
	n := &b.nodes.take(1, 128)[0]
	n.kind, n.id, n.room, n.derived, n.inSlab = k, id, unlimited, true, true
	return n
}

// list returns a copy of items.
func (b *builder) list(items []*node) []*node {
	if b == nil {
		return slices.Clone(items)
	}
	return b.lists.clone(items, 512)
}

func (b *builder) lit(text string) *node {
	if text == "" {
		return empty
	}
	n := b.new(kindLit, digestText(text))
	n.text, n.shortest = text, length(len(text))
	n.first.Add(text[0])
	return n
}

var seqDigest, altDigest, repeatDigest = digestOf(kindSeq), digestOf(kindAlt), digestOf(kindRepeat)

func (b *builder) seq(head, tail *node) *node {
	switch {
	case head.kind == kindInvalid || tail == empty:
		return head
	case tail.kind == kindInvalid || head == empty:
		return tail
	case head == nothing || tail == nothing:
		return nothing
	}
	n := b.new(kindSeq, seqDigest.with(head.id).with(tail.id))
	n.a, n.b, n.first, n.room = head, tail, head.first, min(head.room, tail.room)
	n.traits = (head.traits|tail.traits)&inherited | head.traits&tail.traits&nullable
	n.shortest = length(int(head.shortest) + int(tail.shortest))
	if head.is(nullable) {
		n.first.Merge(&tail.first)
	}
	return n
}

// alt may overwrite choices, and does not keep it.
func (b *builder) alt(choices []*node) *node {
	choices = distinct(choices)
	switch len(choices) {
	case 0:
		return nothing
	case 1:
		return choices[0]
	}
	n := b.new(kindAlt, digest{})
	n.items, n.shortest = b.list(choices), choices[0].shortest
	for _, c := range choices {
		if c.kind == kindInvalid {
			return c
		}
		n.id = n.id.plus(c.id)
		n.traits |= c.traits
		n.shortest, n.room = min(n.shortest, c.shortest), min(n.room, c.room)
		n.first.Merge(&c.first)
	}
	n.id = altDigest.with(n.id)
	return n
}

// distinct drops repeats and nothing from nodes, in place.
func distinct(nodes []*node) []*node {
	kept := nodes[:0]
	index := newIndex(len(nodes))
	for _, n := range nodes {
		if n != nothing && index.place(n.id, kept) == len(kept) {
			kept = append(kept, n)
		}
	}
	return kept
}

// An index finds nodes in a growing list by their digests. It is nil for a list short enough to scan.
type index []int32

const shortList = 16

func newIndex(size int) index {
	if size <= shortList {
		return nil
	}
	return make(index, 2*size)
}

// place returns where id is in list. If it is absent that is len(list), where the caller must add it.
func (x index) place(id digest, list []*node) int {
	if x == nil {
		for i, n := range list {
			if n.id == id {
				return i
			}
		}
		return len(list)
	}
	for slot := id.lo >> 32 * uint64(len(x)) >> 32; ; slot++ {
		if slot == uint64(len(x)) {
			slot = 0
		}
		if x[slot] == 0 {
			x[slot] = int32(len(list) + 1)
			return len(list)
		}
		if i := int(x[slot] - 1); list[i].id == id {
			return i
		}
	}
}

func (b *builder) repeat(body *node, least, most int) *node {
	switch {
	case body.kind == kindInvalid:
		return body
	case most != Unbounded && most < least, body == nothing && least > 0:
		return nothing
	case most == 0 || body == nothing || body == empty:
		return empty
	case most == 1 && (least == 1 || body.is(nullable)):
		return body
	case body.is(nullable):
		least = 0
	}
	n := b.new(kindRepeat, repeatDigest.with(body.id).withInts(least, most))
	n.a, n.min, n.max, n.first, n.room = body, least, most, body.first, body.room
	n.traits = body.traits&inherited | varied
	n.shortest = length(int(length(least)) * int(body.shortest))
	if least == 0 {
		n.traits |= nullable
	}
	if most == Unbounded {
		n.traits |= looping
	}
	if most == Unbounded && !body.is(nullable) {
		n.traits |= endless
	}
	if least >= largeCount {
		n.traits |= counted
	}
	if most > 1 {
		n.traits |= bounded
	}
	if most >= largeCount {
		n.room = min(n.room, length(most), unlimited-1)
	}
	return n
}

// oneFewer returns an upper count after one use.
func oneFewer(most int) int {
	if most == Unbounded {
		return most
	}
	return most - 1
}

func named(name string, body *node) *node {
	if body == nothing || body == empty || body.kind == kindInvalid {
		return body
	}
	return &node{
		kind: kindNamed, text: name, a: body.bare(),
		id: body.id, first: body.first, traits: body.traits, shortest: body.shortest, room: body.room,
	}
}
