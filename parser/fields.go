package parser

import (
	"maps"
	"slices"

	"tcserve/grammar"
	"tcserve/grammar/schema"
)

// maxUnlistedKey bounds the length of a key that the schema does not list, in notations that
// spell keys bare.
const maxUnlistedKey = 128

// fields is the top level of a tool's arguments, for notations that spell it their own way.
type fields struct {
	objects       []schema.Object
	listed        map[string][]*schema.Schema // More than one if alternatives differ on the key.
	extras        []schema.Extra
	unlisted      pattern // How a key that is not listed may be spelled.
	key           pattern // Captures any key.
	unconstrained bool    // No grammar holds keys and values to the schema.
}

// newFields takes the characters that a key cannot hold unless the schema lists it.
func newFields(s *schema.Schema, delimiters string, unconstrained bool) *fields {
	f := &fields{objects: s.Objects(), listed: map[string][]*schema.Schema{}, unlisted: never, unconstrained: unconstrained}
	for _, o := range f.objects {
		for i, p := range o.Properties {
			// Alternatives that agree on a key share one schema for it, which is no rival to itself.
			same := func(s *schema.Schema) bool { return s.Value(schema.Python) == p.Schema.Value(schema.Python) }
			if at := slices.IndexFunc(f.listed[p.Name], same); at >= 0 {
				o.Properties[i].Schema = f.listed[p.Name][at]
			} else {
				f.listed[p.Name] = append(f.listed[p.Name], p.Schema)
			}
		}
		f.extras = append(f.extras, o.Extras...)
	}
	if unconstrained || len(f.extras) > 0 {
		f.unlisted = pattern{kind: run, chars: delimiters, excluded: true, min: 1, max: maxUnlistedKey}
	}
	f.key = oneOf(f.names(), f.unlisted)
	return f
}

func (f *fields) names() []string { return slices.Sorted(maps.Keys(f.listed)) }

// schemas returns those that a key's value may have.
func (f *fields) schemas(key string) []*schema.Schema {
	found := slices.Clone(f.listed[key])
	for _, e := range f.extras {
		if grammar.Matches(e.Name, key) {
			found = append(found, e.Schema)
		}
	}
	if f.unconstrained && !typesOf(found).Has(schema.String) {
		return []*schema.Schema{anyValue}
	}
	return found
}

// rivals returns the schemas that other alternatives than the given one may have for e's keys.
func (f *fields) rivals(object int, e schema.Extra) (found []*schema.Schema) {
	for i, o := range f.objects {
		if i == object {
			continue
		}
		for _, p := range o.Properties {
			if grammar.Matches(e.Name, p.Name) {
				found = append(found, p.Schema)
			}
		}
		for _, other := range o.Extras {
			found = append(found, other.Schema)
		}
	}
	return found
}

// A memberFunc returns the grammar of a key with its value. Rivals are all the schemas that the
// parser will weigh for that value.
type memberFunc func(key grammar.Expr, value *schema.Schema, rivals []*schema.Schema) grammar.Expr

// members is one or more members in any order.
func (f *fields) members(separator grammar.Expr, member memberFunc) grammar.Expr {
	var choices []grammar.Expr
	for i, o := range f.objects {
		set := grammar.Set{Separator: separator, Min: max(o.Min, 1), Max: o.Max}
		for _, p := range o.Properties {
			e := member(grammar.Lit(p.Name), p.Schema, f.schemas(p.Name))
			set.Members = append(set.Members, grammar.Member{Expr: e, Required: p.Required})
		}
		var extras []grammar.Expr
		for _, e := range o.Extras {
			extras = append(extras, member(grammar.And(e.Name, f.unlisted.expr()), e.Schema, f.rivals(i, e)))
		}
		if len(extras) > 0 {
			set.Extra = grammar.Alt(extras...)
		}
		if o.Max != 0 {
			choices = append(choices, grammar.Unordered(set))
		}
	}
	return grammar.Alt(choices...)
}

// none is the empty text if the tool can do without arguments, and otherwise nothing.
func (f *fields) none() grammar.Expr {
	for _, o := range f.objects {
		if o.Min == 0 && !slices.ContainsFunc(o.Properties, func(p schema.Property) bool { return p.Required }) {
			return grammar.Empty()
		}
	}
	return grammar.Nothing()
}

// An objectWriter emits the JSON around the values of a call's arguments.
type objectWriter struct {
	*Parser
	members int
}

func (w *objectWriter) key(name string) {
	before := ","
	if w.members == 0 {
		before = "{"
	}
	w.members++
	w.emitArguments(before + `"` + escape(name) + `":`)
}

// closeThen returns a step that closes the object.
func (w *objectWriter) closeThen(next step) step {
	return func() step {
		if w.members == 0 {
			w.emitArguments("{")
		}
		w.emitArguments("}")
		return next
	}
}
