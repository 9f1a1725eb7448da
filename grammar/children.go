package grammar

// appendChildren appends the nodes that n is made of.
func (n *node) appendChildren(list []*node) []*node {
	switch n.kind {
	case kindSeq, kindAnd, kindMinus:
		return append(list, n.a, n.b)
	case kindRepeat, kindNamed:
		return append(list, n.a)
	case kindCall:
		return append(list, n.data.(*definition).body)
	case kindPick:
		return n.data.(*progress).set.appendParts(list)
	default:
		return append(list, n.items...)
	}
}

// appendLeftChildren appends the children that a match of n can start in.
func (n *node) appendLeftChildren(list []*node) []*node {
	if list = n.appendChildren(list); n.kind == kindSeq && !n.a.is(nullable) || n.kind == kindPick {
		return list[:len(list)-1] // Not the tail, or not the separator.
	}
	return list
}

// rebuild returns a node like n, with each child replaced.
func (b *builder) rebuild(n *node, replace func(*node) *node) *node {
	switch n.kind {
	case kindSeq:
		return b.seq(replace(n.a), replace(n.b))
	case kindAlt:
		items := make([]*node, len(n.items))
		for i, item := range n.items {
			items[i] = replace(item)
		}
		return b.alt(items)
	case kindRepeat:
		return b.repeat(replace(n.a), n.min, n.max)
	case kindNamed:
		return named(n.text, replace(n.a))
	case kindAnd, kindMinus:
		return b.meet(n.kind, replace(n.a), replace(n.b))
	case kindPick:
		return n.data.(*progress).set.rebuild(replace)
	default:
		return n
	}
}
