package grammar

import "iter"

// alike narrows set to bytes that surely give the same derivative of n as c does.
func alike(n *node, c byte, set *byteSet, patience *int) {
	if !n.first.Has(c) {
		*set = set.Without(&n.first)
		return
	}
	var same byteSet
	same.Add(c)
	if *patience--; *patience < 0 {
		*set = same
		return
	}
	switch n.kind {
	case kindSeq, kindAnd, kindMinus:
		alike(n.a, c, set, patience)
		if n.kind != kindSeq || n.a.is(nullable) {
			alike(n.b, c, set, patience)
		}
	case kindAlt:
		for _, item := range n.items {
			alike(item, c, set, patience)
		}
	case kindRepeat, kindNamed:
		alike(n.a, c, set, patience)
	case kindCall:
		alike(n.data.(*definition).body, c, set, patience)
	case kindWithout:
		alike(n.a, c, set, patience)
		n.data.(*stopSet).alike(n.min, c, set)
	case kindClass:
		same = classAlike(n, c)
		*set = set.And(&same)
	default:
		*set = same
	}
}

// peers returns c with other bytes of n's first set that give the same derivative.
func peers(n *node, c byte) byteSet {
	set, patience := n.first, 256
	alike(n, c, &set, &patience)
	return set
}

// classes yields bytes that can start n, one for each group of [peers].
func classes(n *node) iter.Seq[byte] {
	return func(yield func(byte) bool) {
		for untried := n.first; untried != (byteSet{}); {
			c := untried.Least()
			if !yield(c) {
				return
			}
			same := peers(n, c)
			untried = untried.Without(&same)
		}
	}
}
