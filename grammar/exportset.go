package grammar

// maxFreeOrder is the most members that are exported in every order, which takes 2^n rules.
const maxFreeOrder = 6

// A setExporter writes a set as rules, one for each state that it can be in.
type setExporter struct {
	*memberSet
	name       string
	free       bool
	lastNeeded int // The index of the last required member, or -1.
	listings   map[setState]*node
	rests      map[setState]*node
}

// A setState says how far a set has come: in free order, a bit for each member used, and in fixed
// order, the number of members passed. From least to most members and extras are yet to come.
type setState struct{ done, least, most int }

func (x *exporter) lowerSet(set *memberSet) *node {
	s := &setExporter{
		memberSet: &memberSet{extra: x.lower(set.extra), separator: x.lower(set.separator)},
		name:      x.rule, free: len(set.members) <= maxFreeOrder, lastNeeded: -1,
		listings: map[setState]*node{}, rests: map[setState]*node{},
	}
	for i, m := range set.members {
		s.members = append(s.members, member{x.lower(m.node), m.required})
		if m.required {
			s.lastNeeded = i
		}
	}
	states := len(s.members) + 1
	if s.free {
		states = 1 << len(s.members)
	} else {
		x.note("%d members must come in the order listed, though any order is valid", len(s.members))
	}
	start := setState{0, set.min, set.max}
	if set.extra == nothing && start.most >= len(s.members) {
		start.most = Unbounded
	}
	if count := max(start.least, start.most); count > 1 && count > maxStates/states {
		x.note("the count of members is not enforced")
		start = setState{0, 0, Unbounded}
	}
	return s.next(start)
}

func (at setState) after(done int) setState {
	return setState{done, max(at.least-1, 0), oneFewer(at.most)}
}

// next matches a member or an extra, and the rest.
func (s *setExporter) next(at setState) *node {
	if at.most == 0 || s.extra == nothing {
		return s.listed(at)
	}
	return plain.alt([]*node{s.listed(at), plain.seq(s.extra, s.rest(at.after(at.done)))})
}

// listed matches a member, and the rest.
func (s *setExporter) listed(at setState) *node {
	if at.most == 0 {
		return nothing
	}
	if s.listings[at] != nil {
		return s.listings[at]
	}
	var choices []*node
	if s.free {
		for i, m := range s.members {
			if at.done>>i&1 == 0 {
				choices = append(choices, plain.seq(m.node, s.rest(at.after(at.done|1<<i))))
			}
		}
	} else if at.done < len(s.members) {
		m := s.members[at.done]
		if choices = append(choices, plain.seq(m.node, s.rest(at.after(at.done+1)))); !m.required {
			choices = append(choices, s.listed(setState{at.done + 1, at.least, at.most}))
		}
	}
	s.listings[at] = named(s.name+"-member", plain.alt(choices))
	return s.listings[at]
}

// rest matches what can follow a member or an extra.
func (s *setExporter) rest(at setState) *node {
	if s.rests[at] != nil {
		return s.rests[at]
	}
	extras, more := empty, s.next
	if at.after(at.done) == at { // Extras no longer change the state.
		extras, more = plain.repeat(named(s.name+"-extra", plain.seq(s.separator, s.extra)), 0, Unbounded), s.listed
	}
	choices := []*node{plain.seq(s.separator, more(at))}
	if at.least == 0 && s.complete(at.done) {
		choices = append(choices, empty)
	}
	s.rests[at] = named(s.name+"-rest", plain.seq(extras, plain.alt(choices)))
	return s.rests[at]
}

func (s *setExporter) complete(done int) bool {
	if !s.free {
		return done > s.lastNeeded
	}
	for i, m := range s.members {
		if m.required && done>>i&1 == 0 {
			return false
		}
	}
	return true
}
