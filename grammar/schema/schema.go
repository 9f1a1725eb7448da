// Package schema compiles JSON Schema, drafts 4 to 2020-12, to grammars.
//
// A schema passes through four stages:
//
//	place, clause  the document, with references resolved and old spellings made new
//	node           a formula of and, or and not over simple constraints
//	shape          a formula solved for one value: its alternatives, type by type
//	form           the shapes that the root reaches, less those that no finite value has
//
// A [Syntax] then spells forms as a grammar.
//
// Each stage may only widen the set of values, and leaves a [Note] when it does. Negation is
// pushed down to single keywords before anything is widened, so it never turns a loose
// constraint into a tight one. A grammar without notes admits nothing invalid.
//
// read and leaf make nodes; solve makes shapes, with scalar, array and object for each kind of
// value; form, list, bag and record make forms; write spells them. All stages draw on one budget
// of steps, and once it is spent, what is left is loosened. Apart from all that, restate and
// validate hand a schema to a validator library, to check what a grammar could not hold.
package schema

import (
	"sync"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema/pattern"
)

// Options say how a schema is read.
type Options struct {
	// Strict enforces every keyword, and refuses a schema that cannot be understood or satisfied.
	// Without it only structure, names, required, types, enum and const hold, and a faulty
	// keyword loosens its own subschema.
	Strict bool
	// Arguments reads the schema as a tool's parameters. The root is an object, with no members
	// if the document is absent or empty, and an object that lists properties and says nothing
	// of others has no others.
	Arguments bool
	// Strings, if set, is a language to which every string outside an enum must belong. It is
	// how a tool's one argument follows a grammar that JSON Schema cannot state.
	Strings *pattern.Language
}

// An Error is a fault in a schema.
type Error struct {
	Pointer string // Where, as a JSON Pointer after a #.
	Message string
}

func (e *Error) Error() string { return e.Pointer + ": " + e.Message }

// A Note names a keyword that the grammar does not fully enforce.
type Note struct {
	Pointer string // The subschema, as a JSON Pointer after a #.
	Keyword string
	Reason  string
}

func (n Note) String() string { return n.Pointer + ": " + n.Keyword + ": " + n.Reason }

// A Schema is a compiled schema, or a part of one. It is immutable and safe for concurrent use.
type Schema struct {
	form    *form
	family  *family
	checker func() (*checker, error)
}

// A family is what the parts of one document share.
type family struct {
	mu      sync.Mutex
	doc     *document
	cost    int
	writers map[*Syntax]*writer
}

func (f *family) part(of *form) *Schema {
	return &Schema{of, f, sync.OnceValues(func() (*checker, error) {
		f.mu.Lock()
		restated, err := restate(f.doc, of.node, of.only)
		f.mu.Unlock()
		if err != nil {
			return nil, err
		}
		return newChecker(restated)
	})}
}

var noArguments = chat.MustParseJSON(`{"properties": {}}`)

// Compile reads a schema. Its errors are of type [*Error].
func Compile(doc chat.JSON, o Options) (*Schema, error) {
	if o.Arguments && (doc.IsZero() || doc.Kind() == chat.Null || doc.Kind() == chat.Object && len(doc.Members()) == 0) {
		doc = noArguments
	}
	c := newCompiler(doc, o)
	root, err := c.compile()
	if err != nil {
		return nil, err
	}
	return (&family{doc: c.doc, cost: min(c.Spent, maxWork), writers: map[*Syntax]*writer{}}).part(root), nil
}

// Cost returns the steps that compiling took, up to 4,000,000. With its grammar in one syntax, the
// schema keeps about [grammar.StepBytes] for each.
func (s *Schema) Cost() int { return s.family.cost }

// Value returns the grammar of one value, with no whitespace around it.
func (s *Schema) Value(syntax *Syntax) grammar.Expr {
	s.family.mu.Lock()
	defer s.family.mu.Unlock()
	w := s.family.writers[syntax]
	if w == nil {
		w = newWriter(syntax)
		s.family.writers[syntax] = w
	}
	return w.value(s.form)
}

// Types returns the types that a value can have.
func (s *Schema) Types() TypeSet { return s.form.types() }

// Only returns the part of the schema whose values have one of the given types.
func (s *Schema) Only(types TypeSet) *Schema { return s.family.part(s.form.restricted(types)) }

// Text returns the grammar of the schema's strings, without quotes or escapes.
func (s *Schema) Text() grammar.Expr { return s.form.strings().Spell(pattern.Raw) }

// An Object is one of a schema's alternatives for an object.
type Object struct {
	Properties []Property
	Extras     []Extra
	Min, Max   int // Members in all; Max may be [grammar.Unbounded].
}

// A Property is a member that an object may have once.
type Property struct {
	Name     string
	Required bool
	Schema   *Schema
}

// An Extra describes members that an object does not list.
type Extra struct {
	Name   grammar.Expr // Without quotes or escapes. It matches no listed name.
	Schema *Schema
}

// Objects returns the schema's alternatives for an object, for a format that spells a tool's
// arguments in its own way.
func (s *Schema) Objects() []Object {
	objects := make([]Object, len(s.form.records))
	for i, r := range s.form.records {
		o := Object{Min: r.min, Max: pattern.Bound(r.max)}
		for _, f := range r.fields {
			o.Properties = append(o.Properties, Property{f.name, f.required, s.family.part(f.value)})
		}
		for _, e := range r.extras {
			o.Extras = append(o.Extras, Extra{e.names.Spell(pattern.Raw), s.family.part(e.value)})
		}
		objects[i] = o
	}
	return objects
}

// Unenforced lists what the grammar lets through. If there is nothing, the grammar is exact.
func (s *Schema) Unenforced() []Note {
	var notes []Note
	for _, n := range s.form.openNotes() {
		notes = append(notes, Note{n.at.pointer(), n.keyword, n.reason})
	}
	return notes
}

// NeedsValidation reports whether the grammar admits invalid values. If it does, the validator is
// built now, and the error says why it cannot be.
func (s *Schema) NeedsValidation() (bool, error) {
	if len(s.form.openNotes()) == 0 {
		return false, nil
	}
	_, err := s.checker()
	return true, err
}

// Validate checks a value against every keyword, with a validator that shares no logic with the grammar.
func (s *Schema) Validate(value chat.JSON) error {
	c, err := s.checker()
	if err != nil {
		return err
	}
	return c.check(value)
}
