package schema

import (
	"slices"

	"tcserve/chat"
	"tcserve/grammar"
)

// A compiler holds the state of one call of [Compile].
type compiler struct {
	Options
	grammar.Budget
	doc *document
	err *Error

	kept                  int // The part of what is spent that pays for the grammar.
	nodes                 int
	readDepth, probeDepth int
	solving               origin

	conjunctions map[string]*node
	patterns     map[string]*node
	disjoints    map[[2]int]bool

	forms   map[*node]*form
	pending []*form // Every form, parents first.
	filled  int
	parent  *form // The one being filled.
}

func newCompiler(doc chat.JSON, o Options) *compiler {
	return &compiler{
		Options: o, Budget: grammar.Budget{Limit: maxWork}, doc: &document{root: &place{value: doc}, draft: draftOf(doc)},
		conjunctions: map[string]*node{}, patterns: map[string]*node{}, disjoints: map[[2]int]bool{}, forms: map[*node]*form{},
	}
}

var objectsOnly = chat.MustParseJSON(`{"type": "object"}`)

func (c *compiler) compile() (*form, error) {
	whole, allowed := c.source(c.doc.root), anything
	if c.Arguments {
		allowed = c.source(c.doc.root.standIn(objectsOnly))
	}
	root := c.formOf(c.and(whole, allowed))
	c.fillAll()
	switch {
	case c.err != nil:
		return nil, c.err
	case !root.inhabited && c.Strict:
		return nil, c.blame(root)
	case !root.inhabited:
		root = c.formOf(allowed)
		c.fillAll()
		root.notes = append(slices.Clip(root.notes), note{origin{c.doc.root, "schema"}, unsatisfiable, AnyType})
	}
	for _, f := range c.pending {
		f.prune()
	}
	return root, nil
}

// blame follows required members and items down to the subschema that nothing satisfies.
func (c *compiler) blame(f *form) *Error {
	at := c.doc.root
	for seen := map[*form]bool{}; !seen[f]; {
		seen[f] = true
		if f.node.at != nil {
			at = f.node.at
		}
		name, cause := f.obstacle()
		switch {
		case cause == nil && f.depth == 0 && c.Arguments:
			return &Error{at.pointer(), "no object satisfies this schema"}
		case cause == nil:
			return &Error{at.pointer(), "no value satisfies this schema"}
		case cause.node == nothing:
			return &Error{at.pointer(), name + " is both required and forbidden"}
		}
		f = cause
	}
	return &Error{at.pointer(), "no value satisfies this schema, since each would have to contain another"}
}
