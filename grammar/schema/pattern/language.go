// Package pattern holds sets of strings: ECMAScript patterns, the string formats of JSON Schema,
// and what intersection and difference make of them. A set knows nothing of quotes or escapes
// until it is spelled in an [Alphabet].
//
// Validators disagree about the edges of \s, \w, \d, $ and every format, so each has two
// [Reading]s. A grammar that takes the narrow one where a string must match, and the wide one
// where it must not, admits only what all validators accept.
package pattern

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"tcserve/grammar"
)

// Unlimited is the upper bound of a length or a count that has none.
const Unlimited = math.MaxInt32

type op uint8

const (
	opNone op = iota
	opLiteral
	opClass
	opSeq
	opAlt
	opRepeat
	opAnd
	opMinus

	// Assertions occur only between parsing and resolving.
	opStart
	opEnd
	opAhead
	opNotAhead
)

// A Language is an immutable regular set of strings, safe for concurrent use.
type Language struct {
	op       op
	text     string
	class    class
	parts    []*Language
	min, max int

	shortest, longest int  // No member's length lies outside these.
	nullable          bool // The empty string is a member.
	searches          int  // The most intersections and differences, which may have no members, that hold at one place.
	asserts           bool // It holds an assertion.

	spelled sync.Map // From *Alphabet to grammar.Expr.
}

var (
	none    = &Language{op: opNone}
	empty   = Literal("")
	anyChar = oneOf(allChars)

	// Any holds every string.
	Any = Repeat(anyChar, 0, Unlimited)
)

// Literal returns the language of one string.
func Literal(text string) *Language {
	n := len([]rune(text))
	return &Language{op: opLiteral, text: text, shortest: n, longest: n, nullable: n == 0}
}

// Words returns the language of the given strings.
func Words(words []string) *Language {
	parts := make([]*Language, len(words))
	for i, w := range words {
		parts[i] = Literal(w)
	}
	return Or(parts...)
}

func oneOf(c class) *Language {
	if len(c) == 0 {
		return none
	}
	return &Language{op: opClass, class: c, shortest: 1, longest: 1}
}

func (l *Language) add(part *Language) {
	l.parts = append(l.parts, part)
	l.searches = max(l.searches, part.searches)
	l.asserts = l.asserts || part.asserts
}

// simplest returns a list's only part in place of the list.
func (l *Language) simplest(ifEmpty *Language) *Language {
	switch len(l.parts) {
	case 0:
		return ifEmpty
	case 1:
		return l.parts[0]
	}
	return l
}

// Seq returns the concatenation of languages.
func Seq(parts ...*Language) *Language {
	l := &Language{op: opSeq, nullable: true}
	for _, p := range parts {
		if p == none {
			return none
		}
		if p != empty {
			l.add(p)
			l.shortest, l.longest = min(l.shortest+p.shortest, Unlimited), min(l.longest+p.longest, Unlimited)
			l.nullable = l.nullable && p.nullable
		}
	}
	return l.simplest(empty)
}

// Or returns the union of languages.
func Or(parts ...*Language) *Language {
	l := &Language{op: opAlt, shortest: Unlimited}
	for _, p := range parts {
		if p != none {
			l.add(p)
			l.shortest, l.longest = min(l.shortest, p.shortest), max(l.longest, p.longest)
			l.nullable = l.nullable || p.nullable
		}
	}
	return l.simplest(none)
}

// Repeat returns from least to most members of a language, one after another.
func Repeat(body *Language, least, most int) *Language {
	switch {
	case least > most || body == none && least > 0:
		return none
	case most == 0 || body == none || body == empty:
		return empty
	case least == 1 && most == 1:
		return body
	}
	l := &Language{op: opRepeat, min: least, max: most, nullable: least == 0 || body.nullable}
	l.shortest, l.longest = min(body.shortest*least, Unlimited), min(body.longest*most, Unlimited)
	l.add(body)
	return l
}

// And returns the strings that are in both languages.
func And(a, b *Language) *Language {
	shortest, longest := max(a.shortest, b.shortest), min(a.longest, b.longest)
	switch {
	case a == Any || a == b:
		return b
	case b == Any:
		return a
	case a == none || b == none || shortest > longest:
		return none
	}
	return &Language{
		op: opAnd, parts: []*Language{a, b}, searches: min(a.searches+b.searches+1, Unlimited),
		shortest: shortest, longest: longest, nullable: a.nullable && b.nullable,
	}
}

// Minus returns the strings of a that are not in b.
func Minus(a, b *Language) *Language {
	switch {
	case a == none || a == b || b == Any:
		return none
	case b == none || a.longest < b.shortest || b.longest < a.shortest:
		return a
	}
	l := &Language{
		op: opMinus, parts: []*Language{a, b}, searches: min(a.searches+b.searches, Unlimited),
		shortest: a.shortest, longest: a.longest, nullable: a.nullable && !b.nullable,
	}
	if a.longest < Unlimited || b.longest == Unlimited {
		l.searches++
	}
	return l
}

// Within returns the members that have from least to most characters.
func (l *Language) Within(least, most int) *Language {
	switch {
	case least <= l.shortest && l.longest <= most:
		return l
	case l.op == opRepeat && l.parts[0].op == opClass:
		return Repeat(l.parts[0], max(least, l.min), min(most, l.max))
	}
	return And(l, Repeat(anyChar, least, most))
}

// Lengths returns the bounds of a language that restricts nothing but length.
func (l *Language) Lengths() (least, most int, only bool) {
	return l.shortest, l.longest, l == anyChar || l.op == opRepeat && l.parts[0] == anyChar
}

// Has reports whether text is a member. It fails if the budget runs out.
func (l *Language) Has(text string, b *grammar.Budget) (bool, error) {
	if l == Any || len(text) < l.shortest {
		return l == Any, nil
	}
	e := l.spellWithin(Raw, b)
	if !b.Spend(hasCost) {
		return false, errOverBudget
	}
	return b.Matches(e, text)
}

// hasCost is the price of starting to match a text.
const hasCost = 8

// maxSearches bounds the intersections and differences that apply to one character.
const maxSearches = 24

var (
	errIntricate  = fmt.Errorf("it combines more than %d conditions", maxSearches)
	errOverBudget = errors.New("it is beyond the work budget")
)

// IsEmpty reports whether the language has no members. It fails if the language is too intricate to spell.
func (l *Language) IsEmpty(b *grammar.Budget) (bool, error) {
	switch {
	case l.searches == 0:
		return l == none, nil
	case l.searches > maxSearches:
		return false, errIntricate
	}
	e := l.spellWithin(DoubleQuoted, b) // Any alphabet would do, and this one is usually wanted next.
	if b.Exhausted() {
		return false, errOverBudget
	}
	return grammar.IsEmpty(e)
}
