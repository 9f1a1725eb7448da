package schema

import (
	"fmt"

	"tcserve/grammar/schema/pattern"
)

// Work is counted in the steps of a [grammar.Budget], each of which pays for about the time of
// visiting one property, or for [grammar.StepBytes] of what the schema and its grammar keep.
const (
	// maxWork bounds a compilation, to about two seconds and 130 MB.
	maxWork = 4_000_000
	// maxNegationWork is where negations start to be loosened, so that structure is not.
	maxNegationWork = maxWork / 3

	nodeCost   = 8
	meetCost   = 4
	wordCost   = 16 // A string or number of an enum, and more if it is long.
	memberCost = 48 // A property, or a stage of an array.
)

const (
	// maxAlternatives bounds the cases into which a negation or a product may split one value.
	// The matcher follows all of them at once.
	maxAlternatives = 128
	// maxBreadth bounds the alternatives of one type that a schema itself may list for a value.
	maxBreadth = 500
	// maxEnum bounds the values of an enum. A mask looks at each of them.
	maxEnum = 100_000
	// maxDepth bounds a chain of references, and the nesting of a value that is constrained.
	maxDepth = 256
	// maxProbeDepth bounds how far two subschemas are compared.
	maxProbeDepth = 24
)

// Reasons for loosening.
const (
	notStrict     = "it is enforced only when strict is set"
	tooIntricate  = "it splits the value into too many cases"
	unsatisfiable = "no value satisfies it"
)

var (
	overBudget = fmt.Sprintf("the schema takes more than %d steps to compile", maxWork)
	tooDeep    = fmt.Sprintf("it lies more than %d levels deep", maxDepth)
	tooBroad   = fmt.Sprintf("it has more than %d alternatives", maxBreadth)
)

// regexpCost returns the price of compiling a pattern for the validator.
func regexpCost(source string) int { return 16*nodeCost + meetCost*min(len(source), pattern.MaxBytes) }

// mayNegate reports whether there is budget left for what splits a value into cases.
func (c *compiler) mayNegate() bool { return c.Spent-c.kept <= maxNegationWork && !c.Exhausted() }

// keep pays for what the grammar will hold, and reports whether the budget allows it.
func (c *compiler) keep(steps int) bool {
	c.kept += steps
	return c.Spend(steps)
}

// cost returns the price of spelling a shape's own literals and alternatives.
func (s *shape) cost() int {
	cost := nodeCost*s.breadth() + len(s.notes)
	for _, word := range s.words {
		cost += wordCost + len(word)/4
	}
	for _, constant := range s.constants {
		cost += 2*wordCost + len(constant.String())/2
	}
	for _, o := range s.objects {
		for _, p := range o.properties {
			cost += memberCost + len(p.name)/4
		}
	}
	for _, a := range s.arrays {
		cost += memberCost * len(a.prefix)
	}
	return cost
}
