package jinja

import (
	"context"
	"errors"

	"tcserve/chat"
)

// Limits on a template's source. Real ones are under 30 KB, with under 100 variables.
const (
	maxSource  = 1 << 20
	maxNames   = 2000
	maxNesting = 500 // tags, brackets and chained operators together; Python's stack allows fewer
)

// Limits on one render.
const (
	maxDepth   = 400      // macro calls and nested values together; above chat.MaxJSONDepth
	maxString  = 64 << 20 // bytes in one string, and in the output
	maxRange   = 100_000  // as in Jinja2's sandbox
	maxDigits  = 4300     // in an integer; Python prints no more
	maxIntBits = maxDigits * 10 / 3

	// Time and memory grow with the variables' size, so a runaway template fails quickly and a
	// long history still renders. A step is about one token of an expression. Memory counts all
	// that is made, whether or not it is kept.
	baseSteps     = 50_000_000
	stepsPerByte  = 100
	baseMemory    = 256 << 20
	memoryPerByte = 64
	maxFunded     = 8 << 20 // bytes of variables past which the budgets stop growing
)

// What things cost.
const (
	itemSize     = 32   // bytes, for one value in a list or dict
	closureSize  = 1024 // bytes, for a macro and the scope that it keeps alive
	charSteps    = 4    // for one byte, when characters are classified or change case
	callSteps    = 8
	fieldSteps   = 100 // for one field of a format string
	bytesPerStep = 16  // when a string is read through
)

// A budget is what a render may still use.
type budget struct {
	steps, memory, depth int
	ctx                  context.Context
	review               int // the steps left at which to see whether the render may go on
}

// stepsPerReview take about a millisecond.
const stepsPerReview = 100_000

// ErrTooManySteps says that a render ran for longer than its variables justify.
var ErrTooManySteps = errors.New("the template takes too many steps")

func newBudget(ctx context.Context, inputSize int) budget {
	inputSize = min(inputSize, maxFunded)
	steps := baseSteps + stepsPerByte*inputSize
	return budget{steps: steps, memory: baseMemory + memoryPerByte*inputSize, ctx: ctx, review: steps}
}

// measure returns how many bytes of text and how many values there are in j.
func measure(j chat.JSON) (text, values int) {
	text, values = len(j.Text()), 1
	for _, item := range j.Items() {
		t, v := measure(item)
		text, values = text+t, values+v
	}
	for _, m := range j.Members() {
		t, v := measure(m.Value)
		text, values = text+t+len(m.Key), values+v
	}
	return text, values
}

func (b *budget) spend(steps int) {
	if b.steps -= steps; b.steps < b.review {
		b.mayGoOn()
	}
}

func (b *budget) mayGoOn() {
	if b.steps < 0 {
		panic(failure{ErrTooManySteps})
	}
	if err := b.ctx.Err(); err != nil {
		panic(failure{err})
	}
	b.review = max(0, b.steps-stepsPerReview)
}

// scan pays for reading through a string.
func (b *budget) scan(s string) { b.spend(1 + len(s)/bytesPerStep) }

func (b *budget) allocate(bytes int) {
	if b.memory -= bytes; b.memory < 0 {
		panic(failf("the template uses too much memory"))
	}
}

// extend pays for making a string of the given length longer.
func (b *budget) extend(length, more int) {
	if more > maxString-length {
		panic(failf("the template makes text longer than %d MB", maxString>>20))
	}
	b.allocate(more)
}

// times multiplies a size by a count that the template chose. Too large stays too large.
func times(size, count int) int {
	const huge = 1 << 40
	if size > 0 && count > huge/size {
		return huge
	}
	return size * max(count, 0)
}

func (b *budget) descend() *budget {
	if b.depth++; b.depth > maxDepth {
		panic(failf("the template recurses more than %d levels deep", maxDepth))
	}
	b.spend(2)
	return b
}

func (b *budget) ascend() { b.depth-- }
