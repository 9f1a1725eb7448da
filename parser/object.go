package parser

import (
	"strings"

	"tcserve/chat"
	"tcserve/grammar/schema"
)

// bracketed is part of each notation whose arguments are always whole.
type bracketed struct{}

func (bracketed) endings() endings { return endings{never, never, never} }

// jsonObject is the notation of arguments as one JSON object.
type jsonObject struct{ bracketed }

func (j jsonObject) bind(controls, *Format) notation { return j }

func (jsonObject) write(text *strings.Builder, arguments chat.JSON) {
	text.WriteString(arguments.Spaced())
}

func (jsonObject) compile(s *schema.Schema) body {
	return body{whole: s.Value(schema.JSON), read: func(p *Parser) step {
		if p.format.unconstrained {
			return p.exactJSON
		}
		return (&valueReader{in: &p.input, emit: p.emitArguments}).then(p.tail)
	}}
}

// verbatimSyntax is the notation of arguments as one compact object, with bare keys, and strings
// that lie between two marks and have no escapes.
type verbatimSyntax struct {
	bracketed
	quote string

	// Once bound:
	syntax       *schema.Syntax
	mark, keyEnd *stop
}

func (v *verbatimSyntax) bind(c controls, _ *Format) notation {
	mark := lit(v.quote)
	c.bind(&mark)
	// A key may hold a colon, so it ends only at one that a value follows.
	scalar := pattern{kind: run, chars: alphanumeric + numberChars, min: 1, max: 32}
	longNumber := pattern{kind: run, chars: numberChars, min: 32, max: 32}
	value := alt(mark, lit("{"), lit("["), seq(scalar, alt(lit(","), lit("}"))), longNumber)
	return &verbatimSyntax{
		quote: v.quote, mark: newStop(mark), keyEnd: newStop(seq(lit(":"), value)),
		syntax: &schema.Syntax{
			Quotes: []string{v.quote}, ControlQuotes: mark.text != v.quote, Verbatim: true, BareKeys: true, Compact: true,
			True: schema.Python.True, False: schema.Python.False, Null: schema.Python.Null,
		},
	}
}

func (v *verbatimSyntax) compile(s *schema.Schema) body {
	return body{whole: s.Value(v.syntax), read: func(p *Parser) step {
		return (&valueReader{in: &p.input, emit: p.emitArguments, verbatim: v}).then(p.tail)
	}}
}

func (v *verbatimSyntax) write(text *strings.Builder, value chat.JSON) {
	switch value.Kind() {
	case chat.String:
		text.WriteString(v.quote + value.Text() + v.quote)
	case chat.Array:
		text.WriteString("[")
		for i, item := range value.Items() {
			text.WriteString(unlessFirst(i, ","))
			v.write(text, item)
		}
		text.WriteString("]")
	case chat.Object:
		text.WriteString("{")
		for i, m := range value.Members() {
			text.WriteString(unlessFirst(i, ",") + m.Key + ":")
			v.write(text, m.Value)
		}
		text.WriteString("}")
	default:
		text.WriteString(value.Text())
	}
}

func unlessFirst(place int, separator string) string {
	if place == 0 {
		return ""
	}
	return separator
}
