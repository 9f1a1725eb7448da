package schema

import (
	"slices"
)

// A list is the form of an array: an automaton over items. Its stages come after every stage
// that they lead to, so the last is the start. The start has no run.
type list struct {
	stages []stage
}

// A stage is a run of like items, and then a step to another stage or, if it is final, the end.
type stage struct {
	run      *form
	min, max int
	steps    []step
	final    bool
}

type step struct {
	item *form
	to   int
}

// Limits on counting items. Each stage is one index with one tally of each quota.
const (
	maxQuotas = 4
	maxStages = 600
)

func (c *compiler) addArray(f *form, a *array) {
	if a.min > a.max || a.unique != nil && a.max > 1 && c.addBag(f, a) {
		return
	}
	b := listBuilder{c: c, array: a}
	if !b.affordable() {
		f.loosen(origin{f.node.at, "contains"}, Array, tooIntricate)
		plain := *a
		plain.quotas, b.array = nil, &plain
	}
	b.stage(0, tallies{})
	f.lists = append(f.lists, &b.list)
}

type tallies [maxQuotas]int

type position struct {
	index int
	tallies
}

type listBuilder struct {
	*array
	list
	c     *compiler
	known map[position]int
}

// horizon returns the index from which all items are alike.
func (b *listBuilder) horizon() int {
	h := max(1, len(b.prefix))
	for _, q := range b.quotas {
		h = max(h, q.from)
	}
	return h
}

// ceiling returns the tally beyond which counting tells nothing more.
func (q quota) ceiling() int {
	if q.max < unlimited {
		return q.max
	}
	return q.min
}

func (b *listBuilder) affordable() bool {
	stages := max(b.horizon(), b.min)
	if b.max < unlimited {
		stages = max(stages, b.max)
	}
	for _, q := range b.quotas {
		stages = min(stages, maxStages+1) * (q.ceiling() + 1)
	}
	return len(b.quotas) == 0 || len(b.quotas) <= maxQuotas && stages <= maxStages && b.c.mayNegate()
}

// stage returns the stage that follows i items with the given tallies.
func (b *listBuilder) stage(i int, t tallies) int {
	if at, ok := b.known[position{i, t}]; ok {
		return at
	}
	b.c.Spend(nodeCost + memberCost*len(b.quotas))
	met, settled := true, true
	for k, q := range b.quotas {
		met = met && t[k] >= q.min
		settled = settled && t[k] >= q.min && q.max == unlimited
	}
	s := stage{final: met && i >= b.min}
	switch {
	case i == b.max:
	case settled && i >= b.horizon():
		s = stage{run: b.c.formOf(b.rest), min: max(0, b.min-i), max: b.max, final: true}
		if b.max < unlimited {
			s.max -= i
		}
	default:
		b.addSteps(&s, i, t)
	}
	if len(b.quotas) > 0 {
		if b.known == nil {
			b.known = map[position]int{}
		}
		b.known[position{i, t}] = len(b.stages)
	}
	b.stages = append(b.stages, s)
	return len(b.stages) - 1
}

// addSteps adds a step for each set of quotas that the next item may count towards.
func (b *listBuilder) addSteps(s *stage, i int, t tallies) {
	next := i + 1
	if b.max == unlimited && i >= max(b.horizon(), b.min) {
		next = i
	}
	for matched := range 1 << len(b.quotas) {
		switch item, after := b.classify(i, t, matched); {
		case item == nil:
		case next == i && after == t:
			s.run, s.max = b.c.formOf(item), unlimited
		default:
			s.steps = append(s.steps, step{b.c.formOf(item), b.stage(next, after)})
		}
	}
}

// classify returns the items at index i that match just the quotas in a bit set, and the tallies
// after one. It returns nil if such an item is ruled out, or need not be told from others.
func (b *listBuilder) classify(i int, t tallies, matched int) (*node, tallies) {
	item := b.item(i)
	for k, q := range b.quotas {
		counts := i >= q.from && (t[k] < q.min || q.max < unlimited)
		switch {
		case matched>>k&1 == 0 && counts:
			item = b.c.and(item, b.c.not(q.match))
		case matched>>k&1 == 0:
		case !counts || t[k] == q.max:
			return nil, t
		default:
			item = b.c.and(item, q.match)
			t[k]++
		}
	}
	return item, t
}

// alive reports, for each stage, whether the array can be finished from it.
func (l *list) alive() []bool {
	alive := make([]bool, len(l.stages))
	for i, s := range l.stages {
		leaves := s.final || slices.ContainsFunc(s.steps, func(t step) bool { return t.item.inhabited && alive[t.to] })
		alive[i] = leaves && (s.min == 0 || s.run.inhabited)
	}
	return alive
}

func (l *list) possible() bool { return l.alive()[len(l.stages)-1] }

// prune drops the steps that lead nowhere, and reports whether the array can exist.
func (l *list) prune() bool {
	alive := l.alive()
	for i := range l.stages {
		s := &l.stages[i]
		s.steps = slices.DeleteFunc(s.steps, func(t step) bool { return !t.item.inhabited || !alive[t.to] })
		if s.run != nil && (!s.run.inhabited || !alive[i]) {
			s.run = nil
		}
	}
	return alive[len(alive)-1]
}

// items returns the forms of the items, from the start on.
func (l *list) items() []*form {
	var items []*form
	for _, s := range slices.Backward(l.stages) {
		if s.run != nil {
			items = append(items, s.run)
		}
		for _, t := range s.steps {
			items = append(items, t.item)
		}
	}
	return items
}
