package parser

import (
	"fmt"
	"slices"
	"strings"

	"tcserve/grammar"
)

// A pattern is a bounded piece of markup. The zero value matches the empty text.
type pattern struct {
	kind  patternKind
	text  string // A literal's text, or how a run is written.
	parts []pattern

	chars    string // The characters of a run, or with excluded set those that it lacks.
	excluded bool
	min, max int
}

type patternKind uint8

const (
	literal  patternKind = iota
	run                  // Between min and max characters of a set.
	sequence             // The parts in order.
	choice               // One of the parts. The first is the one that is written.
	capture              // The one part, whose text the match reports.
	turnEnd              // The end of the model's turn.
)

const (
	whitespace   = " \t\r\n"
	digits       = "0123456789"
	alphanumeric = digits + "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	// maxGap leaves room for a line break and three levels of indentation.
	maxGap = 13
	// In the stream and in bound patterns, a Control token is its spelling between two bytes that
	// UTF-8 never uses. So no text can pass for one.
	controlStart, controlEnd = "\xff", "\xfe"
)

var (
	never     = alt()
	endOfTurn = pattern{kind: turnEnd}
	space     = gap("")
	// lineBreaks is the padding before an answer. Spaces there are the answer's own indentation.
	lineBreaks = pattern{kind: run, chars: "\n", max: 4}
	// index and callID are ids that the model writes and the parser skips.
	index  = pattern{kind: run, text: "%d", chars: digits, min: 1, max: 6}
	callID = pattern{kind: run, text: "%09d", chars: alphanumeric, min: 9, max: 9}
)

func lit(text string) pattern { return pattern{text: text} }

// seq and alt prune what can never match, so that the parser does not hold text back for it.
func seq(parts ...pattern) pattern {
	if slices.ContainsFunc(parts, pattern.isNever) {
		return never
	}
	return pattern{kind: sequence, parts: parts}
}

func alt(parts ...pattern) pattern {
	return pattern{kind: choice, parts: slices.DeleteFunc(parts, pattern.isNever)}
}

func (p pattern) isNever() bool { return p.kind == choice && len(p.parts) == 0 }

// usually is optional markup that the template writes, and rarely markup that it does not.
func usually(p pattern) pattern { return alt(p, pattern{}) }
func rarely(p pattern) pattern  { return alt(pattern{}, p) }

// gap is optional whitespace, which the template writes as usual.
func gap(usual string) pattern {
	return pattern{kind: run, text: usual, chars: whitespace, max: max(maxGap, len(usual))}
}

// oneOf captures any of the words.
func oneOf(words []string, others ...pattern) pattern {
	for _, w := range words {
		others = append(others, lit(w))
	}
	return pattern{kind: capture, parts: []pattern{alt(others...)}}
}

// loose is text in which each stretch of whitespace is a gap. A "~" is a gap that is usually empty.
func loose(text string) pattern {
	var parts []pattern
	for text != "" {
		n := strings.IndexAny(text+"~", whitespace+"~")
		rest := strings.TrimLeft(text[n:], whitespace+"~")
		parts = append(parts, lit(text[:n]))
		if blank := text[n : len(text)-len(rest)]; blank != "" {
			parts = append(parts, gap(strings.ReplaceAll(blank, "~", "")))
		}
		text = rest
	}
	return seq(parts...)
}

// written returns the pattern as a template writes it for the call at the given place.
func (p pattern) written(place int) string {
	switch {
	case p.kind == run && strings.HasPrefix(p.text, "%"):
		return fmt.Sprintf(p.text, place)
	case p.kind == choice && len(p.parts) > 0:
		return p.parts[0].written(place)
	}
	var text strings.Builder
	text.WriteString(p.text)
	for _, part := range p.parts {
		text.WriteString(part.written(place))
	}
	return text.String()
}

// expr returns the pattern's grammar. The caller must put nothing after an endOfTurn.
func (p pattern) expr() grammar.Expr { return p.compile(true) }

// inText returns the grammar of the pattern's matches that free text could hold by itself.
func (p pattern) inText() grammar.Expr { return p.compile(false) }

func (p pattern) compile(markers bool) grammar.Expr {
	parts := make([]grammar.Expr, len(p.parts))
	for i, part := range p.parts {
		parts[i] = part.compile(markers)
	}
	switch {
	case !markers && (p.kind == turnEnd || strings.Contains(p.text, controlStart)):
		return grammar.Nothing()
	case p.kind == literal:
		return literalExpr(p.text)
	case p.kind == run:
		return grammar.Repeat(p.class(), p.min, p.max)
	case p.kind == choice:
		return grammar.Alt(parts...)
	default:
		return grammar.Seq(parts...)
	}
}

func literalExpr(text string) grammar.Expr {
	before, rest, found := strings.Cut(text, controlStart)
	if !found {
		return grammar.Lit(text)
	}
	spelling, after, _ := strings.Cut(rest, controlEnd)
	return grammar.Seq(grammar.Lit(before), grammar.Marker(spelling), literalExpr(after))
}

func (p pattern) class() grammar.Expr {
	var ranges []grammar.Range
	for _, c := range p.chars {
		ranges = append(ranges, grammar.Range{Lo: c, Hi: c})
	}
	if p.excluded {
		return grammar.NotClass(ranges...)
	}
	return grammar.Class(ranges...)
}

var anyText = grammar.Star(grammar.AnyChar())

// textWithout is any text that holds no match of stop.
func textWithout(stop pattern) grammar.Expr {
	return grammar.Minus(anyText, grammar.Seq(anyText, stop.inText(), anyText))
}

// controls knows a vocabulary's Control tokens by their spelling.
type controls func(spelling string) bool

// bind changes each pattern so that the markers in it that are Control tokens match only those.
func (c controls) bind(patterns ...*pattern) {
	for _, p := range patterns {
		if p.kind == literal {
			p.text = c.mark(p.text)
		}
		p.parts = slices.Clone(p.parts)
		for i := range p.parts {
			c.bind(&p.parts[i])
		}
	}
}

func (c controls) mark(text string) string {
	for start := range len(text) {
		for end := len(text); c != nil && end > start; end-- {
			if c(text[start:end]) {
				return text[:start] + controlStart + text[start:end] + controlEnd + c.mark(text[end:])
			}
		}
	}
	return text
}

// unmark spells the Control tokens in text.
func unmark(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, controlStart, ""), controlEnd, "")
}
