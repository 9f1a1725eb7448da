package schema

import (
	"slices"
	"strings"

	"tcserve/grammar"
	"tcserve/grammar/schema/number"
	"tcserve/grammar/schema/pattern"
)

// A writer spells the forms of one document in one syntax.
type writer struct {
	*tokens
	written map[*form]grammar.Expr
	open    map[*form]*grammar.Rule // The forms being written, with a rule for each that has recurred.
}

func newWriter(s *Syntax) *writer {
	return &writer{s.prepared(), map[*form]grammar.Expr{}, map[*form]*grammar.Rule{}}
}

func (w *writer) value(f *form) grammar.Expr {
	if f.node == anything && f.only == AnyType {
		return w.anyValue
	}
	if e, ok := w.written[f]; ok {
		return e
	}
	if len(f.lists)+len(f.bags)+len(f.records) == 0 {
		w.written[f] = grammar.Alt(w.scalars(f)...)
		return w.written[f]
	}
	if _, recurs := w.open[f]; recurs {
		rule := grammar.NewRule(f.name())
		w.open[f], w.written[f] = rule, rule.Ref()
		return rule.Ref()
	}
	w.open[f] = nil
	e := grammar.Alt(append(w.scalars(f), w.containers(f)...)...)
	if rule := w.open[f]; rule != nil {
		rule.Define(e)
	} else {
		w.written[f] = grammar.Named(f.name(), e)
	}
	delete(w.open, f)
	return w.written[f]
}

// name returns a name for the form's rule in printed GBNF.
func (f *form) name() string {
	if at := f.node.at; at != nil && at.key != "" && len(at.key) <= 40 {
		return strings.ToLower(at.key)
	}
	return "schema"
}

func (w *writer) scalars(f *form) []grammar.Expr {
	var choices []grammar.Expr
	for atom := atomNull; atom <= f.atoms; atom <<= 1 {
		if f.atoms&atom != 0 {
			choices = append(choices, w.atoms[atom])
		}
	}
	choices = append(choices, number.Listed(f.constants))
	for _, n := range f.numerals {
		choices = append(choices, n.expr)
	}
	if len(f.words) > 0 {
		choices = append(choices, w.string(pattern.Words(f.words)))
	}
	for _, l := range f.texts {
		choices = append(choices, w.string(l))
	}
	return choices
}

func (w *writer) containers(f *form) []grammar.Expr {
	var choices []grammar.Expr
	for _, l := range f.lists {
		choices = append(choices, w.list(l))
	}
	for _, b := range f.bags {
		set := grammar.Set{Min: b.min, Max: b.max}
		for _, v := range b.values {
			set.Members = append(set.Members, grammar.Member{Expr: w.value(v)})
		}
		choices = append(choices, w.unordered("[", "]", set))
	}
	for _, r := range f.records {
		choices = append(choices, w.record(r))
	}
	return choices
}

func (w *writer) list(l *list) grammar.Expr {
	after := make([]grammar.Expr, len(l.stages))
	steps := func(s stage) grammar.Expr {
		choices := make([]grammar.Expr, len(s.steps))
		for i, t := range s.steps {
			choices[i] = grammar.Seq(w.value(t.item), after[t.to])
		}
		return grammar.Alt(choices...)
	}
	last := len(l.stages) - 1
	for i, s := range l.stages[:last] {
		if after[i] = grammar.Seq(w.comma, steps(s)); s.final {
			after[i] = grammar.Opt(after[i])
		}
		if s.run != nil {
			after[i] = grammar.Seq(grammar.Repeat(grammar.Seq(w.comma, w.value(s.run)), s.min, pattern.Bound(s.max)), after[i])
		}
	}
	return w.enclosed("[", "]", steps(l.stages[last]), l.stages[last].final)
}

func (w *writer) record(r *record) grammar.Expr {
	set := grammar.Set{Min: r.min, Max: r.max, Members: make([]grammar.Member, len(r.fields))}
	for i, f := range r.fields {
		set.Members[i] = grammar.Member{Expr: grammar.Seq(w.listedKey(f.name), w.colon, w.value(f.value)), Required: f.required}
	}
	if len(r.witness) > 0 {
		set.Members = append(set.Members, grammar.Member{Expr: w.unlisted(r.witness), Required: true})
	}
	if len(r.extras) > 0 {
		set.Extra = w.unlisted(r.extras)
	}
	return w.unordered("{", "}", set)
}

func (w *writer) unlisted(extras []extra) grammar.Expr {
	choices := make([]grammar.Expr, len(extras))
	for i, e := range extras {
		choices[i] = grammar.Seq(w.unlistedKey(e.names), w.colon, w.value(e.value))
	}
	return grammar.Alt(choices...)
}

// unordered encloses a set. The empty set is written apart, so that it has one gap and not two.
func (w *writer) unordered(opener, closer string, set grammar.Set) grammar.Expr {
	mayBeEmpty := set.Min == 0 && !slices.ContainsFunc(set.Members, func(m grammar.Member) bool { return m.Required })
	if set.Max == 0 || len(set.Members) == 0 && set.Extra.IsZero() {
		return w.enclosed(opener, closer, grammar.Nothing(), mayBeEmpty)
	}
	set.Separator, set.Min, set.Max = w.comma, max(1, set.Min), pattern.Bound(set.Max)
	return w.enclosed(opener, closer, grammar.Unordered(set), mayBeEmpty)
}
