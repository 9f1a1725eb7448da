package schema

import (
	"errors"
	"slices"
	"time"

	"tcserve/chat"
)

// Work is counted in units of about the cost of visiting one property.
const (
	// maxWork bounds a compilation. A megabyte of ordinary schema takes a tenth of it.
	maxWork = 4_000_000
	// maxNegationWork is where negations start to be loosened, so that structure is not.
	maxNegationWork = maxWork / 4

	nodeCost = 8
	meetCost = 4
	// unitTime prices the work that only a clock can count: big numbers, and searches in automata.
	unitTime = 500 * time.Nanosecond
)

const (
	// maxAlternatives bounds the cases into which a negation or a product may split one value.
	// The matcher follows all of them at once.
	maxAlternatives = 128
	// maxDepth bounds a chain of references, and the nesting of a value that is constrained.
	maxDepth = chat.MaxJSONDepth
	// maxProbeDepth bounds how far two subschemas are compared.
	maxProbeDepth = 24
)

// Reasons for loosening.
const (
	notStrict     = "it is enforced only when strict is set"
	tooIntricate  = "it splits the value into too many cases"
	unsatisfiable = "no value satisfies it"
)

var errTooLarge = errors.New("the schema is too large")

// A compiler holds the state of one call of [Compile].
type compiler struct {
	Options
	doc *document
	err *Error

	work, nodes           int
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
		Options: o, doc: &document{root: &place{value: doc}, draft: draftOf(doc)},
		conjunctions: map[string]*node{}, patterns: map[string]*node{}, disjoints: map[[2]int]bool{}, forms: map[*node]*form{},
	}
}

// charge counts the time since start as work.
func (c *compiler) charge(start time.Time) { c.work += int(time.Since(start) / unitTime) }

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
