package lark

import (
	"cmp"
	"fmt"
	"strings"

	"tcserve/grammar"
	"tcserve/grammar/schema/pattern"
)

// An expander writes rules out in full.
type expander struct {
	file
	gap    *pattern.Language // What %ignore allows around a terminal.
	ranks  map[string]int    // A use of a rule that does not rank lower closes a cycle.
	done   map[use]*pattern.Language
	budget *grammar.Budget
	err    error
}

// A use is a rule, with the number of cycles that may still be closed inside it.
type use struct {
	name    string
	nesting int
}

func expand(f file, budget *grammar.Budget) (*pattern.Language, error) {
	e := &expander{file: f, budget: budget, ranks: map[string]int{}, done: map[use]*pattern.Language{}}
	for name, rule := range f.rules {
		f.rules[name] = withLoops(name, rule)
	}
	start := choice{{once(term{name: "start"})}}
	e.rank(start, new(0))
	e.rank(f.ignored, new(len(e.ranks)))
	if e.err != nil {
		return nil, e.err
	}
	e.gap = pattern.Repeat(e.choice(f.ignored, use{nesting: maxNesting}), 0, pattern.Unlimited)
	language := pattern.Seq(e.gap, e.rule(use{"start", maxNesting}))
	return language, e.err
}

// withLoops rewrites a: a x | y a | z, whose length would otherwise be bounded, as y* z x*.
func withLoops(name string, rule choice) choice {
	isSelf := func(t term) bool { return t.name == name && t.least == 1 && t.most == 1 }
	var before, middle, after choice
	for _, terms := range rule {
		switch last := len(terms) - 1; {
		case last >= 0 && isSelf(terms[0]):
			after = append(after, terms[1:])
		case last >= 0 && isSelf(terms[last]):
			before = append(before, terms[:last])
		default:
			middle = append(middle, terms)
		}
	}
	if len(middle) == len(rule) {
		return rule
	}
	return choice{{{group: before, most: pattern.Unlimited}, once(term{group: middle}), {group: after, most: pattern.Unlimited}}}
}

// rank numbers the rules that a choice reaches, each after those that it uses.
func (e *expander) rank(c choice, count *int) {
	for _, terms := range c {
		for _, t := range terms {
			e.rank(t.group, count)
			if _, seen := e.ranks[t.name]; t.name == "" || seen {
				continue
			}
			rule, defined := e.rules[t.name]
			if !defined {
				e.err = cmp.Or(e.err, fmt.Errorf("%s is not defined", t.name))
			}
			e.ranks[t.name] = 0
			e.rank(rule, count)
			*count++
			e.ranks[t.name] = *count
		}
	}
}

func (e *expander) rule(u use) *pattern.Language {
	if u.nesting < 0 {
		return pattern.Or()
	}
	if e.done[u] == nil {
		e.done[u] = e.choice(e.rules[u.name], u)
	}
	return e.done[u]
}

func (e *expander) choice(c choice, within use) *pattern.Language {
	alternatives := make([]*pattern.Language, len(c))
	for i, terms := range c {
		parts := make([]*pattern.Language, len(terms))
		for j, t := range terms {
			parts[j] = pattern.Repeat(e.term(t, within), t.least, t.most)
		}
		alternatives[i] = pattern.Seq(parts...)
	}
	return pattern.Or(alternatives...)
}

func (e *expander) term(t term, within use) *pattern.Language {
	if !e.budget.Spend(termCost) {
		e.err = errTooLarge
		return pattern.Or()
	}
	language := t.text
	switch {
	case t.name != "":
		inner := use{t.name, within.nesting}
		if rank, ranked := e.ranks[within.name]; ranked && e.ranks[t.name] >= rank {
			inner.nesting--
		}
		language = e.rule(inner)
	case t.text == nil:
		return e.choice(t.group, within)
	}
	if e.gap != nil && !isTerminal(within.name) && (t.text != nil || isTerminal(t.name)) {
		return pattern.Seq(language, e.gap)
	}
	return language
}

func isTerminal(name string) bool { return name == strings.ToUpper(name) }
