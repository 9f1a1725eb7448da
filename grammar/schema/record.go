package schema

import (
	"slices"

	"tcserve/grammar/schema/pattern"
)

// A record is the form of an object.
type record struct {
	fields   []field
	extras   []extra // Their names differ from each other's and from the fields'.
	witness  []extra // If there are any, some unlisted member is one of these.
	min, max int
}

type field struct {
	name     string
	value    *form
	required bool
}

type extra struct {
	names *pattern.Language
	value *form
}

// maxRegions bounds the classes into which patterns may split an object's unlisted names.
const maxRegions = 64

const repeatedNames = "a grammar cannot keep unlisted names from repeating"

func (c *compiler) addObject(f *form, o *object) {
	r := &record{min: o.min, max: o.max, fields: make([]field, len(o.properties))}
	names := make([]string, len(o.properties))
	for i, p := range o.properties {
		if p.required && p.value == nothing && !c.Strict {
			p.value = anything
			f.loosen(origin{f.node.at, "required"}, ObjectType, unsatisfiable)
		}
		names[i], r.fields[i] = p.name, field{p.name, c.formOf(p.value), p.required}
	}
	regions := c.regions(f, o.rules)
	r.extras = c.extras(f, regions, names)
	if len(o.witnesses) > 0 {
		if r.witness = c.extras(f, c.witnessRegions(f, o, regions), names); len(r.witness) == 0 {
			return
		}
	}
	if len(r.extras) > 0 && o.min > o.required()+1 {
		f.loosen(origin{f.node.at, "minProperties"}, ObjectType, repeatedNames)
	}
	f.records = append(f.records, r)
}

// closed applies [Options.Arguments] to the alternatives for an object. One that exists only with
// a member that it does not declare is dropped, unless that would leave none.
func (c *compiler) closed(objects []*object) []*object {
	if !c.Arguments || c.Exhausted() { // What was left unread may have declared more.
		return objects
	}
	var kept []*object
	for _, o := range objects {
		if !o.lists || o.open {
			kept = append(kept, o)
			continue
		}
		shut := *o
		shut.properties = slices.DeleteFunc(slices.Clone(o.properties), func(p property) bool { return !p.declared })
		shut.rules, shut.index = noOthers, nil
		if len(o.witnesses) == 0 && shut.required() == o.required() && o.min <= len(shut.properties) {
			kept = append(kept, &shut)
		}
	}
	if len(kept) == 0 {
		return objects
	}
	return kept
}

// regions splits all names into classes that the same rules cover. It leaves out those that
// can have no value.
func (c *compiler) regions(f *form, rules []rule) []rule {
	regions := []rule{{anything, anything}}
	for _, r := range rules {
		if r.value == anything {
			continue
		}
		var split []rule
		for _, region := range regions {
			split = append(split, rule{c.and(region.names, r.names), c.and(region.value, r.value)}, rule{c.and(region.names, c.not(r.names)), region.value})
		}
		split = slices.DeleteFunc(split, func(region rule) bool { return region.value == nothing || !c.hasNames(region.names) })
		if len(split) > maxRegions || len(rules) > 1 && c.Exhausted() {
			f.loosen(origin{f.node.at, "patternProperties"}, ObjectType, tooIntricate)
			break
		}
		regions = split
	}
	return regions
}

func (c *compiler) hasNames(names *node) bool {
	s := c.solve(names)
	return len(s.words) > 0 || slices.ContainsFunc(s.texts, func(t *text) bool {
		l, err := c.spell(t)
		return l != nil || err != nil
	})
}

// witnessRegions narrows regions to the members that are o's first witness.
func (c *compiler) witnessRegions(f *form, o *object, regions []rule) []rule {
	w := o.witnesses[0]
	switch from := (origin{f.node.at, "additionalProperties"}); {
	case len(o.witnesses) > 1:
		f.loosen(from, ObjectType, tooIntricate)
	case f.depth == 0 && c.Arguments:
		f.loosen(from, ObjectType, "a call format cannot demand an unlisted argument")
	case slices.ContainsFunc(regions, func(r rule) bool { return !c.isBarren(c.and(r.value, c.not(w.value))) }):
		// A later member with the witness's name would replace it.
		f.loosen(from, ObjectType, repeatedNames)
	}
	narrowed := make([]rule, len(regions))
	for i, region := range regions {
		narrowed[i] = rule{c.and(region.names, w.names), c.and(region.value, w.value)}
	}
	return narrowed
}

func (c *compiler) extras(f *form, regions []rule, listed []string) []extra {
	var extras []extra
	for _, region := range regions {
		s := c.solve(region.names)
		f.notes = append(f.notes, concerning(ObjectType, s.notes)...)
		names := pattern.Or(append(c.languages(f, s.texts, ObjectType), pattern.Words(s.words))...)
		c.keep(wordCost * (len(listed) + len(s.words)))
		names = pattern.Minus(names, pattern.Words(listed))
		if empty, _ := names.IsEmpty(&c.Budget); !empty {
			extras = append(extras, extra{names, c.formOf(region.value)})
		}
	}
	return extras
}

func (e extra) possible() bool { return e.value.inhabited }

func (r *record) possible() bool {
	least, most := min(1, len(r.witness)), 0
	for _, f := range r.fields {
		switch {
		case f.required && !f.value.inhabited:
			return false
		case f.required:
			least, most = least+1, most+1
		case f.value.inhabited:
			most++
		}
	}
	if slices.ContainsFunc(r.extras, extra.possible) {
		most = unlimited
	}
	return max(least, r.min) <= min(most, r.max) && (len(r.witness) == 0 || slices.ContainsFunc(r.witness, extra.possible))
}

// prune drops the members that can have no value, and reports whether the object can exist.
func (r *record) prune() bool {
	if !r.possible() {
		return false
	}
	impossible := func(e extra) bool { return !e.possible() }
	r.fields = slices.DeleteFunc(r.fields, func(f field) bool { return !f.value.inhabited })
	r.extras, r.witness = slices.DeleteFunc(r.extras, impossible), slices.DeleteFunc(r.witness, impossible)
	return true
}
