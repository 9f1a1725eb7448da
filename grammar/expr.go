package grammar

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// An Expr describes a set of texts. It is immutable, cheap to copy, safe to share between
// goroutines and independent of any vocabulary. The zero Expr matches nothing.
//
// Constructors do not fail. One that is misused gives an Expr that carries the error, as does
// every Expr built on it, and [IsEmpty] and [Engine.NewMatcher] return that error.
type Expr struct{ n *node }

// Unbounded is the upper count of a repeat or a set that has none.
const Unbounded = -1

// IsZero reports whether e is the zero Expr, which fields use to mean "not given".
func (e Expr) IsZero() bool { return e.n == nil }

// node returns e's node, closed if its rules have been resolved.
func (e Expr) node() *node {
	if e.n == nil {
		return nothing
	}
	if closed := e.n.resolved.Load(); closed != nil {
		return closed
	}
	return e.n
}

// Nothing matches no text at all.
func Nothing() Expr { return Expr{nothing} }

// Empty matches the empty text.
func Empty() Expr { return Expr{empty} }

// litChunk is the most bytes in one literal node, so that taking a byte off a long literal does
// not cost its length.
const litChunk = 48

// Lit matches exactly text, or nothing if text is not UTF-8.
func Lit(text string) Expr {
	if !utf8.ValidString(text) {
		return Nothing()
	}
	n := empty
	for text != "" {
		cut := max(len(text)-litChunk, 0)
		for !utf8.RuneStart(text[cut]) {
			cut++
		}
		n, text = plain.seq(plain.lit(text[cut:]), n), text[:cut]
	}
	return Expr{n}
}

// Seq matches its parts one after another.
func Seq(parts ...Expr) Expr {
	n := empty
	for _, e := range slices.Backward(parts) {
		part := e.node()
		// One literal is cheaper to match than two.
		if next, rest := n.halves(); part.kind == kindLit && next.kind == kindLit && len(part.text)+len(next.text) <= litChunk {
			part, n = plain.lit(part.text+next.text), rest
		}
		n = plain.seq(part, n)
	}
	return Expr{n}
}

// Alt matches what any of its choices matches.
func Alt(choices ...Expr) Expr {
	items := make([]*node, len(choices))
	for i, e := range choices {
		items[i] = e.node()
	}
	return Expr{factored(items)}
}

// Opt matches e or the empty text.
func Opt(e Expr) Expr { return Repeat(e, 0, 1) }

// Star matches e any number of times.
func Star(e Expr) Expr { return Repeat(e, 0, Unbounded) }

// Plus matches e once or more.
func Plus(e Expr) Expr { return Repeat(e, 1, Unbounded) }

// Repeat matches e from least to most times; most may be [Unbounded]. Counts are never unrolled,
// so a large one costs no more than a small one.
func Repeat(e Expr, least, most int) Expr {
	if least < 0 || most < Unbounded {
		return Expr{invalid(fmt.Errorf("a repeat has a negative count: {%d,%d}", least, most))}
	}
	return Expr{plain.repeat(e.node(), least, most)}
}

// Named matches e, and gives it a rule of its own when it is printed.
func Named(name string, e Expr) Expr { return Expr{named(name, e.node())} }

var errIrregular = errors.New("an intersection or difference holds recursion, a token or unordered members")

// And matches what both a and b match. They must be regular: no [Rule], [Marker] or [Unordered].
func And(a, b Expr) Expr { return Unmetered().And(a, b) }

// Minus matches what a matches and b does not. Both must be regular, as for [And].
func Minus(a, b Expr) Expr { return Unmetered().Minus(a, b) }

// IsEmpty reports whether e matches no text. The answer is exact; the error says that e is
// ill-formed, or too intricate to decide within the work budget.
func IsEmpty(e Expr) (bool, error) {
	n, err := resolve(e.node())
	return n == nothing, err
}
