package pattern

import (
	"errors"
	"slices"

	"tcserve/grammar"
)

// Assertions are resolved from right to left. Once all that may follow a point is known as a
// language, $ is an intersection with the empty string, a lookahead is another intersection,
// and a negative lookahead is a difference.

// A suffix is what may follow a point in a pattern, up to the end of the string.
type suffix struct {
	first *Language // If nothing precedes the point.
	later *Language // Otherwise.
}

// maxSteps bounds the work of resolving one pattern, where counts multiply.
const maxSteps = 2000

var errLoop = errors.New("it repeats an anchor or a lookahead")

type resolver struct {
	steps  int
	budget *grammar.Budget
	err    error
}

// search returns the strings that contain a match of tree.
func search(tree *Language, b *grammar.Budget) (*Language, error) {
	r := resolver{budget: b}
	if tree = trim(trim(tree, 0), -1); tree.op == opClass {
		return Seq(Repeat(oneOf(tree.class.invert()), 0, Unlimited), tree, Any), nil
	}
	s := r.before(tree, suffix{Any, Any})
	if s.first == s.later {
		return skipTo(s.first), r.err
	}
	return Or(s.first, Seq(anyChar, Any, s.later)), r.err
}

// trim cuts the counts at one unanchored end of a pattern, 0 or -1, to their least. A string
// contains a{2,9} if it contains aa, and the matcher then has less to keep track of.
func trim(l *Language, end int) *Language {
	parts := slices.Clone(l.parts)
	switch l.op {
	case opRepeat:
		if !l.asserts {
			return Repeat(parts[0], l.min, l.min)
		}
	case opAlt:
		for i := range parts {
			parts[i] = trim(parts[i], end)
		}
		return Or(parts...)
	case opSeq:
		for len(parts) > 0 {
			i := (end + len(parts)) % len(parts)
			if parts[i] = trim(parts[i], end); parts[i] != empty {
				break
			}
			parts = slices.Delete(parts, i, i+1)
		}
		return Seq(parts...)
	}
	return l
}

func skipTo(l *Language) *Language {
	if l == Any {
		return Any
	}
	return Seq(Any, l)
}

// each applies f to both cases of two suffixes, keeping them identical where they were.
func each(a, b suffix, f func(a, b *Language) *Language) suffix {
	first := f(a.first, b.first)
	if a.first == a.later && b.first == b.later {
		return suffix{first, first}
	}
	return suffix{first, f(a.later, b.later)}
}

// before returns the suffix that starts with l and goes on as next.
func (r *resolver) before(l *Language, next suffix) suffix {
	if !l.asserts {
		return plainBefore(l, next)
	}
	if r.steps++; r.steps > maxSteps {
		r.err = errLoop
		return next
	}
	if !r.budget.Spend(partCost * len(l.parts)) {
		r.err = errOverBudget
		return next
	}
	switch l.op {
	case opStart:
		return suffix{next.first, none}
	case opEnd:
		return each(next, next, atEnd)
	case opAhead:
		return each(next, r.before(l.parts[0], suffix{Any, Any}), narrowed)
	case opNotAhead:
		return each(next, r.before(l.parts[0], suffix{Any, Any}), Minus)
	case opSeq:
		for _, part := range slices.Backward(l.parts) {
			next = r.before(part, next)
		}
		return next
	case opAlt:
		all := suffix{none, none}
		for _, part := range l.parts {
			all = either(all, r.before(part, next))
		}
		return all
	default:
		return r.repeatBefore(l, next)
	}
}

func either(a, b suffix) suffix {
	return each(a, b, func(a, b *Language) *Language { return Or(a, b) })
}

func atEnd(l, _ *Language) *Language {
	if l.nullable {
		return empty
	}
	return none
}

// narrowed is And, but makes a plain length of a lookahead such as (?=[^]{1,64}$).
func narrowed(l, ahead *Language) *Language {
	if least, most, only := ahead.Lengths(); only {
		return l.Within(least, most)
	}
	return And(l, ahead)
}

func plainBefore(l *Language, next suffix) suffix {
	if l.nullable && next.first == Any && next.later == Any {
		return next
	}
	later := Seq(l, next.later)
	if next.first == next.later || !l.nullable {
		return suffix{later, later}
	}
	return suffix{Or(next.first, Seq(Minus(l, empty), next.later)), later}
}

func (r *resolver) repeatBefore(l *Language, next suffix) suffix {
	body := l.parts[0]
	if l.max == Unlimited {
		next = r.starBefore(body, next)
	} else {
		stop := next
		for i := l.min; i < l.max && r.err == nil; i++ {
			next = either(stop, r.before(body, next))
		}
	}
	for i := 0; i < l.min && r.err == nil; i++ {
		next = r.before(body, next)
	}
	return next
}

func (r *resolver) starBefore(body *Language, next suffix) suffix {
	if inner, ok := withoutAnchors(body); ok {
		// Only the first round can be at the start, and only the last at the end.
		loop := plainBefore(Repeat(inner, 0, Unlimited), either(next, r.before(body, next)))
		return either(loop, r.before(body, loop))
	}
	if run := r.guardedRun(body); run != nil && next.first == next.later && next.later.longest == 0 {
		return plainBefore(run, next)
	}
	r.err = errLoop
	return next
}

// guardedRun returns what a body such as (?!stop). matches when it is repeated to the end of the
// string: a run in which no stop begins. It returns nil for a body of any other kind.
func (r *resolver) guardedRun(body *Language) *Language {
	last := len(body.parts) - 1
	if body.op != opSeq || body.parts[last].op != opClass {
		return nil
	}
	stops := none
	for _, guard := range body.parts[:last] {
		if guard.op != opNotAhead {
			return nil
		}
		stop := r.before(guard.parts[0], suffix{Any, Any})
		if stop.first != stop.later || stop.first.nullable {
			return nil
		}
		stops = Or(stops, stop.first)
	}
	return Minus(Repeat(body.parts[last], 0, Unlimited), skipTo(stops))
}

// withoutAnchors returns what l matches in the middle of a string. It fails on a lookahead.
func withoutAnchors(l *Language) (*Language, bool) {
	switch {
	case !l.asserts:
		return l, true
	case l.op == opStart || l.op == opEnd:
		return none, true
	case l.op == opAhead || l.op == opNotAhead:
		return nil, false
	}
	parts := make([]*Language, len(l.parts))
	for i, part := range l.parts {
		var ok bool
		if parts[i], ok = withoutAnchors(part); !ok {
			return nil, false
		}
	}
	switch l.op {
	case opSeq:
		return Seq(parts...), true
	case opAlt:
		return Or(parts...), true
	default:
		return Repeat(parts[0], l.min, l.max), true
	}
}
