package pattern

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tcserve/grammar"
)

// An Alphabet gives each character exactly one spelling. That is what makes the difference of
// two spelled languages the spelling of their difference: no escape can disguise a string.
type Alphabet struct {
	escapes map[rune]string
	escaped []rune
	plain   class
}

var (
	// Raw spells each character as itself.
	Raw = newAlphabet(nil)
	// DoubleQuoted is the alphabet of a JSON string.
	DoubleQuoted = quotedBy('"')
	// SingleQuoted is the alphabet of a string in Python's other quotes.
	SingleQuoted = quotedBy('\'')
)

func quotedBy(mark rune) *Alphabet {
	escapes := map[rune]string{'\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`, '\\': `\\`, mark: `\` + string(mark)}
	for r := range ' ' {
		if escapes[r] == "" {
			escapes[r] = fmt.Sprintf(`\u%04x`, r)
		}
	}
	return newAlphabet(escapes)
}

func newAlphabet(escapes map[rune]string) *Alphabet {
	a := &Alphabet{escapes: escapes, escaped: slices.Sorted(maps.Keys(escapes))}
	var ends []rune
	for _, r := range a.escaped {
		ends = append(ends, r, r)
	}
	a.plain = spans(ends...).invert()
	return a
}

// Escape returns the spelling of text.
func (a *Alphabet) Escape(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !a.plain.has(r) }) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if escape, ok := a.escapes[r]; ok {
			b.WriteString(escape)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (a *Alphabet) spellClass(c class) grammar.Expr {
	var escapes []string
	for _, r := range a.escaped {
		if c.has(r) {
			escapes = append(escapes, a.escapes[r])
		}
	}
	return grammar.Alt(grammar.Class(c.intersect(a.plain)...), trie(escapes))
}

// trie returns a choice of ASCII words, none a prefix of another, with shared prefixes written once.
func trie(words []string) grammar.Expr {
	slices.Sort(words)
	var lasts []grammar.Range
	var branches []grammar.Expr
	for len(words) > 0 {
		head := words[0][:1]
		var tails []string
		for ; len(words) > 0 && words[0][:1] == head; words = words[1:] {
			tails = append(tails, words[0][1:])
		}
		if tails[0] == "" {
			lasts = append(lasts, grammar.Range{Lo: rune(head[0]), Hi: rune(head[0])})
		} else {
			branches = append(branches, grammar.Seq(grammar.Lit(head), trie(tails)))
		}
	}
	return grammar.Alt(append(branches, grammar.Class(lasts...))...)
}

// Spell returns the grammar of the language's members in an alphabet.
func (l *Language) Spell(a *Alphabet) grammar.Expr { return l.spellWithin(a, grammar.Unmetered()) }

// spellWithin charges the searches that it has to make. Its result is void if they exhaust the budget.
func (l *Language) spellWithin(a *Alphabet, b *grammar.Budget) grammar.Expr {
	if l.op == opLiteral {
		return grammar.Lit(a.Escape(l.text))
	}
	if e, ok := l.spelled.Load(a); ok {
		return e.(grammar.Expr)
	}
	parts := make([]grammar.Expr, len(l.parts))
	for i, part := range l.parts {
		parts[i] = part.spellWithin(a, b)
		if _, err := grammar.IsEmpty(parts[i]); err != nil || b.Exhausted() {
			return parts[i]
		}
	}
	e := l.join(parts, a, b)
	if !b.Exhausted() {
		l.spelled.Store(a, e)
	}
	return e
}

func (l *Language) join(parts []grammar.Expr, a *Alphabet, b *grammar.Budget) grammar.Expr {
	switch l.op {
	case opClass:
		return a.spellClass(l.class)
	case opSeq:
		return grammar.Seq(parts...)
	case opAlt:
		return grammar.Alt(parts...)
	case opRepeat:
		return grammar.Repeat(parts[0], l.min, Bound(l.max))
	case opAnd:
		return b.And(parts[0], parts[1])
	case opMinus:
		return b.Minus(parts[0], parts[1])
	default:
		return grammar.Nothing()
	}
}

// Bound returns an upper bound as package grammar writes it.
func Bound(most int) int {
	if most >= Unlimited {
		return grammar.Unbounded
	}
	return most
}
