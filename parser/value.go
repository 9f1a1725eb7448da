package parser

import (
	"strings"
)

// A valueReader rewrites one value as JSON while it streams. It reads JSON, Python's literals, and
// bare keys with verbatim strings. It trusts the grammar for what is well formed.
type valueReader struct {
	in   *input
	emit func(string)

	// verbatim is the mark around strings that have no escapes. Keys are then bare.
	verbatim *verbatimSyntax
	// afterQuote, if set, must follow the ' that closes a string at the top level.
	afterQuote *pattern

	open    []byte // The brackets around this place.
	quote   byte   // Of the string being read, or zero.
	state   valueState
	started bool
}

type valueState uint8

const (
	inStructure valueState = iota
	inNumber
	inString
	inVerbatim
	beforeBareKey
	inBareKey
)

const numberChars = digits + "+-.eE"

// keywords maps each spelling of a constant to JSON's.
var keywords = map[string]string{
	"true": "true", "True": "true", "false": "false", "False": "false", "null": "null", "None": "null",
}

// then returns a step that reads the value, and goes on to next.
func (r *valueReader) then(next step) step {
	return func() step {
		if r.read() {
			return next
		}
		return nil
	}
}

// read consumes what it can, and reports whether the value is whole.
func (r *valueReader) read() bool {
	for !r.started || r.state != inStructure || len(r.open) > 0 {
		if r.in.text == "" {
			return r.in.ended && r.state == inNumber && len(r.open) == 0
		}
		if !r.advance() {
			return false
		}
		r.started = true
	}
	return true
}

func (r *valueReader) advance() bool {
	switch r.state {
	case inNumber:
		r.emit(r.in.next(len(r.in.text) - len(strings.TrimLeft(r.in.text, numberChars))))
		if r.in.text != "" {
			r.state = inStructure
		}
		return true
	case inString:
		return r.quoted()
	case inVerbatim:
		return r.until(r.verbatim.mark, len(r.verbatim.mark.parts[0].text))
	case beforeBareKey:
		if r.state = inStructure; r.in.text[0] != '}' {
			r.begin(inBareKey, 0)
		}
		return true
	case inBareKey:
		return r.until(r.verbatim.keyEnd, 0)
	default:
		return r.structure()
	}
}

// begin starts a string, whose opening mark has the given length.
func (r *valueReader) begin(state valueState, mark int) {
	r.in.next(mark)
	r.emit(`"`)
	r.state = state
}

// until reads a string with no escapes, whose closing mark has the given length.
func (r *valueReader) until(end *stop, mark int) bool {
	text, found := r.in.until(end)
	r.emit(escape(text))
	if found {
		r.begin(inStructure, mark)
	}
	return found
}

func (r *valueReader) structure() bool {
	c := r.in.text[0]
	switch {
	case c == '"' || c == '\'':
		r.quote = c
		r.begin(inString, 1)
		return true
	case c == '-' || strings.IndexByte(digits, c) >= 0:
		r.state = inNumber
		return true
	case c == '{' || c == '[':
		r.open = append(r.open, c)
	case (c == '}' || c == ']') && len(r.open) > 0:
		r.open = r.open[:len(r.open)-1]
	case strings.IndexByte(",:"+whitespace, c) < 0:
		return r.word()
	}
	r.emit(r.in.next(1))
	if r.verbatim != nil && (c == '{' || c == ',') && len(r.open) > 0 && r.open[len(r.open)-1] == '{' {
		r.state = beforeBareKey
	}
	return true
}

func (r *valueReader) word() bool {
	for spelling, constant := range keywords {
		if strings.HasPrefix(r.in.text, spelling) {
			r.in.next(len(spelling))
			r.emit(constant)
			return true
		}
	}
	if r.verbatim == nil || r.in.sees(&r.verbatim.mark.pattern, 0) != hit {
		return false
	}
	r.begin(inVerbatim, len(r.verbatim.mark.parts[0].text))
	return true
}

func (r *valueReader) quoted() bool {
	text := r.in.text
	if n := strings.IndexAny(text, `\"'`); n != 0 {
		if n < 0 {
			n = len(text)
		}
		r.emit(escape(unmark(r.in.next(n))))
		return true
	}
	if text[0] == '\\' {
		return r.escaped()
	}
	closes := miss
	if text[0] == r.quote {
		closes = hit
		if r.quote == '\'' && r.afterQuote != nil && len(r.open) == 0 {
			closes = r.in.sees(r.afterQuote, 1)
		}
	}
	switch closes {
	case hit:
		r.begin(inStructure, 1)
	case miss:
		r.emit(escape(r.in.next(1)))
	case wait:
		return false
	}
	return true
}

func (r *valueReader) escaped() bool {
	switch text := r.in.text; {
	case len(text) < 2:
		return false
	case strings.IndexByte(`"\/bfnrtu`, text[1]) >= 0:
		r.emit(r.in.next(2))
	case text[1] == '\'':
		r.emit(r.in.next(2)[1:])
	default:
		r.emit(escape(r.in.next(1)))
	}
	return true
}
