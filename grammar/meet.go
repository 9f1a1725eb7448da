package grammar

// meet returns the intersection or difference of a and b. Alone among nodes, the result may match
// no text, until it has passed [deriver.inhabited].
func (b *builder) meet(k kind, x, y *node) *node {
	if simple := simpleMeet(k, x, y); simple != nil {
		return simple
	}
	n := b.new(k, digestOf(k).with(x.id).with(y.id))
	n.a, n.b, n.first, n.shortest, n.room = x, y, x.first, x.shortest, x.room
	n.traits = hasMeet | varied | x.traits&counted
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
