package grammar

import (
	"errors"
	"iter"
	"slices"
	"sync"
)

// A Set describes members that come in any order, each at most once. Neither a member nor Extra
// may match the empty text.
type Set struct {
	Members   []Member
	Extra     Expr // May come any number of times; the zero Expr means that it never does.
	Separator Expr // Comes between neighbours; the zero Expr means that nothing does.
	Min, Max  int  // Limits on the count of members and extras together. Max may be Unbounded.
}

// A Member is one part of a [Set].
type Member struct {
	Expr     Expr
	Required bool
}

// Unordered matches the members of a set in any order. It costs as much as their sequence.
func Unordered(set Set) Expr {
	s := &memberSet{extra: set.Extra.node(), separator: empty, min: int(length(max(set.Min, 0))), max: set.Max}
	if !set.Separator.IsZero() {
		s.separator = set.Separator.node()
	}
	s.members = make([]member, len(set.Members))
	for i, m := range set.Members {
		s.members[i] = member{m.Expr.node(), m.Required}
	}
	return Expr{s.start()}
}

type member struct {
	*node
	required bool
}

// A memberSet is a [Set] with no member that matches nothing.
type memberSet struct {
	members          []member
	extra, separator *node
	min, max         int
	required         int
	traits           trait
	first            byteSet // Of any member or extra.
}

// progress says which members of a set have come. It is a list that grows at the front, so the
// many members that may come next cost little each.
type progress struct {
	set     *memberSet
	before  *progress // Nil at the start.
	member  int       // The index of the newest.
	id      digest    // The same for any order.
	missing int       // Required members yet to come.
	owed    int       // The fewest bytes that they take.
	used    []uint64  // A bit for each member, filled in on first use.
	fill    sync.Once
}

var errEmptyMember = errors.New("an unordered member matches the empty text")

// start finishes the set, and returns the node that matches it.
func (s *memberSet) start() *node {
	id := digestOf(kindPick).with(s.extra.id).with(s.separator.id)
	for _, part := range s.appendParts(nil) {
		if part.kind == kindInvalid {
			return part
		}
		s.traits |= part.traits & (open | hasTokens)
	}
	s.first = s.extra.first
	owed := 0
	for _, m := range s.members {
		if m.is(nullable) {
			return invalid(errEmptyMember)
		}
		if m.required {
			s.required, owed = s.required+1, owed+int(m.shortest)
		}
		s.first.Merge(&m.first)
		id = id.with(m.id).withInts(s.required, 0)
	}
	if s.extra.is(nullable) {
		return invalid(errEmptyMember)
	}
	if !s.prune() {
		return nothing
	}
	p := &progress{set: s, id: id, missing: s.required, owed: owed}
	first := plain.pick(p, s.min, s.max)
	if s.required == 0 && s.min == 0 {
		return plain.repeat(first, 0, 1)
	}
	return first
}

// prune drops the members that match nothing, and reports whether the counts can still be met.
func (s *memberSet) prune() bool {
	if slices.Contains(s.members, member{nothing, true}) {
		return false
	}
	s.members = slices.DeleteFunc(s.members, func(m member) bool { return m.node == nothing })
	if s.separator == nothing && s.max != 0 {
		s.max = 1
	}
	fits := s.max == Unbounded || s.max >= max(s.min, s.required)
	return fits && (s.extra != nothing || len(s.members) >= s.min)
}

func (s *memberSet) appendParts(parts []*node) []*node {
	parts = slices.Grow(parts, len(s.members)+2)
	for _, m := range s.members {
		parts = append(parts, m.node)
	}
	return append(parts, s.extra, s.separator)
}

// rebuild returns the set with each part replaced.
func (s *memberSet) rebuild(replace func(*node) *node) *node {
	fresh := &memberSet{extra: replace(s.extra), separator: replace(s.separator), min: s.min, max: s.max}
	fresh.members = slices.Clone(s.members)
	for i, m := range s.members {
		fresh.members[i].node = replace(m.node)
	}
	// The set was made optional when it was first built, if it had to be.
	fresh.min = max(fresh.min, 1)
	return fresh.start()
}

// setNode is a node at some progress, with from least to most members and extras yet to come.
func (b *builder) setNode(k kind, p *progress, least, most int) *node {
	n := b.new(k, p.id.withInts(least<<8|int(k), most))
	n.data, n.min, n.max = p, least, most
	n.traits, n.first = p.set.traits|irregular|looping, p.set.first
	count, separator := max(least, p.missing), int(p.set.separator.shortest)
	if k == kindPick {
		count = max(count, 1)
		n.shortest = length(p.owed + count - p.missing + (count-1)*separator)
	} else {
		n.shortest = length(p.owed + count - p.missing + count*separator)
	}
	return n
}

// pick matches one more member or extra and then the rest, or nothing if none can come.
func (b *builder) pick(p *progress, least, most int) *node {
	n := b.setNode(kindPick, p, least, most)
	for range candidates(n) {
		return n
	}
	return nothing
}

// more matches what can follow a member.
func (b *builder) more(p *progress, least, most int) *node {
	n := b.setNode(kindMore, p, least, most)
	if least == 0 && p.missing == 0 {
		n.traits |= nullable
	}
	if separator := p.set.separator; separator.is(nullable) {
		n.first.Merge(&separator.first)
	} else {
		n.first = separator.first
	}
	return n
}

// nextMember matches what a kindMore node does, but for the empty text.
func (d *deriver) nextMember(n *node) *node {
	p := n.data.(*progress)
	return d.seq(p.set.separator, d.pick(p, n.min, n.max))
}

// anExtra is the index that stands for a set's extra.
const anExtra = -1

// candidates yields what a kindPick node can start with, and its index among the members.
func candidates(n *node) iter.Seq2[int, *node] {
	return func(yield func(int, *node) bool) {
		p := n.data.(*progress)
		spare, used := n.max == Unbounded || n.max > p.missing, p.usedBits()
		if spare && p.set.extra != nothing && !yield(anExtra, p.set.extra) {
			return
		}
		for i, m := range p.set.members {
			if used[i/64]>>(i%64)&1 == 0 && (spare || m.required) && !yield(i, m.node) {
				return
			}
		}
	}
}

func (p *progress) usedBits() []uint64 {
	p.fill.Do(func() {
		if p.before == nil {
			p.used = make([]uint64, (len(p.set.members)+63)/64)
			return
		}
		p.used = slices.Clone(p.before.used)
		p.used[p.member/64] |= 1 << (p.member % 64)
		p.before = nil
	})
	return p.used
}

func (p *progress) detached() *progress {
	c := &progress{set: p.set, id: p.id, missing: p.missing, owed: p.owed}
	c.fill.Do(func() { c.used = p.usedBits() })
	return c
}

// after returns what is left of a kindPick node once its candidate i has come.
func (d *deriver) after(n *node, i int) *node {
	p := n.data.(*progress)
	if i != anExtra {
		m := p.set.members[i]
		before := p
		p = &d.progress.take(1, 64)[0]
		*p = progress{set: before.set, before: before, member: i, missing: before.missing, owed: before.owed}
		p.id = before.id.plus(m.id.withInts(i, i))
		if m.required {
			p.missing, p.owed = p.missing-1, p.owed-int(m.shortest)
		}
	}
	return d.more(p, max(n.min-1, 0), oneFewer(n.max))
}

func (d *deriver) derivePick(n *node, s symbol) *node {
	base := len(d.stack)
	for i, member := range candidates(n) {
		if next := d.step(member, s); next != nothing {
			d.push(d.concat(next, d.after(n, i)))
		}
	}
	return d.union(base)
}
