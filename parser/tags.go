package parser

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
)

// tags is the notation that puts each argument between tags, with strings raw:
//
//	keyOpen KEY keyClose pad VALUE pad closer between ... end
//
// Nothing is escaped, so a value ends only at a closer that keyOpen or end follows. There it always
// ends: if the model has erred, the grammar leads it through a short repair that the parser skips.
// A value also ends at a line that opens another of the tool's arguments, or that closes the call
// before another, as models drop closers.
type tags struct {
	keyOpen, keyClose pattern
	// typedClose, if set, replaces keyClose before a value that is not a string.
	typedClose  *pattern
	pad         string
	closer, end pattern
	between     string
	cdata       bool // A string may also be a CDATA section, as in XML.

	// Once bound:
	closed        pattern // From a value to the next tag. The closer may be doubled.
	separator     pattern // The same, and perhaps an end that came before a required argument.
	finish        pattern // From the last value through end, with a way out if no key is left.
	beforeCall    pattern // The same with no closer, which counts only before nextCall.
	nextCall      pattern
	dropped       pattern // From the last value to the end of the turn, with closing tags missing.
	lastTags      pattern // What the parser skips then.
	unconstrained bool
}

const cdataOpen, cdataClose = "<![CDATA[", "]]>"

var cdataEnd = newStop(lit(cdataClose))

func (t tags) bind(c controls, f *Format) notation {
	c.bind(&t.keyOpen, &t.keyClose, &t.closer, &t.end)
	if t.typedClose != nil {
		typedClose := *t.typedClose
		t.typedClose = &typedClose
		c.bind(t.typedClose)
	}
	t.unconstrained = f.unconstrained
	pad, lineBreak := lit(t.pad), lit(t.pad)
	if t.pad == "" {
		lineBreak = rarely(lit("\n"))
	}
	t.closed = seq(pad, t.closer, rarely(seq(lineBreak, t.closer)), space)
	t.separator = seq(t.closed, rarely(seq(t.end, space)))
	t.finish = seq(t.closed, rarely(t.keyOpen), t.end)

	t.beforeCall, t.nextCall = seq(lit("\n"), t.end), seq(f.tail, f.next)
	if unmark(strings.TrimSpace(f.next.written(0))) == f.marker { // Too little to tell a call from text.
		t.beforeCall = never
	}

	outer := strings.TrimLeft(f.tail.written(0)+f.close.written(0), whitespace)
	last := seq(space, usually(seq(lit(outer), space)), endOfTurn)
	noCloser := seq(lit("\n"), t.end, last)
	t.dropped = alt(noCloser, seq(pad, t.closer, last))
	// To the grammar, a closer on the value's own line is part of the value.
	t.lastTags = alt(t.dropped, seq(t.closer, noCloser))
	return t
}

func (t tags) write(text *strings.Builder, arguments chat.JSON) {
	for _, m := range arguments.Members() {
		keyClose, value := t.keyClose, m.Value.Text()
		if m.Value.Kind() != chat.String {
			keyClose, value = t.beforeTyped(), m.Value.Spaced()
		}
		text.WriteString(t.keyOpen.written(0) + m.Key + keyClose.written(0))
		text.WriteString(t.pad + value + t.pad + t.closer.written(0) + t.between)
	}
	text.WriteString(t.end.written(0))
}

func (t tags) endings() endings { return endings{t.finish, t.beforeCall, t.dropped} }

func (t tags) beforeTyped() pattern {
	if t.typedClose != nil {
		return *t.typedClose
	}
	return t.keyClose
}

// A tagBody is one tool's arguments in tags.
type tagBody struct {
	tags
	*fields
	valueEnd *stop
	raw      grammar.Expr // Text in which no value would end.
	// parsed has the schemas whose lists and objects the grammar does not take as raw text. Their
	// strings may hold what ends a value, so the bracket alone has to decide how they are read.
	parsed map[*schema.Schema]bool
}

func (t tags) compile(s *schema.Schema) body {
	keyEnd, _ := utf8.DecodeRuneInString(unmark(t.keyClose.written(0)))
	b := &tagBody{tags: t, fields: newFields(s, "<>\"\n"+string(keyEnd), t.unconstrained), parsed: map[*schema.Schema]bool{}}
	ends := seq(t.closed, alt(t.keyOpen, t.end))
	unclosedEnd := seq(t.beforeCall, t.nextCall)
	// With keys that are not listed, a line that opens one could as well be part of the value.
	if len(b.listed) > 1 && len(b.extras) == 0 {
		b.separator = alt(t.separator, lit("\n"))
		unclosedEnd = alt(unclosedEnd, seq(lit("\n"), t.keyOpen, oneOf(b.names()), alt(t.keyClose, t.beforeTyped())))
	}
	b.raw = textWithout(alt(ends, unclosedEnd))
	b.valueEnd = newStop(ends, t.lastTags, seq(rarely(t.closer), unclosedEnd))

	whole, unclosed := grammar.Seq(b.none(), t.end.expr()), b.members(b.separator.expr(), b.member)
	return body{whole, unclosed, func(p *Parser) step {
		r := &tagReader{body: b, objectWriter: objectWriter{Parser: p}}
		return r.member(pattern{}, t.end)
	}}
}

const notString = schema.AnyType &^ schema.String

// brackets matches the start of a list or an object, if it is of the given types.
func brackets(types schema.TypeSet) pattern {
	list, object := never, never
	if types.Has(schema.Array) {
		list = lit("[")
	}
	if types.Has(schema.ObjectType) {
		object = lit("{")
	}
	return alt(list, object)
}

// lookalikes covers the texts that could be read as a value of the given types, other than a string.
func lookalikes(types schema.TypeSet) grammar.Expr {
	choices := []grammar.Expr{grammar.Seq(brackets(types).expr(), anyText)}
	if types.Has(schema.Integer | schema.Number) {
		choices = append(choices, grammar.Plus(pattern{chars: numberChars}.class()))
	}
	if types.Has(schema.Null | schema.Boolean) {
		for _, spelling := range slices.Sorted(maps.Keys(keywords)) {
			choices = append(choices, grammar.Lit(spelling))
		}
	}
	return grammar.Alt(choices...)
}

// otherTypes returns the types of the rivals other than value itself.
func otherTypes(value *schema.Schema, rivals []*schema.Schema) (types schema.TypeSet) {
	for _, r := range rivals {
		if r != value {
			types |= r.Types()
		}
	}
	return types
}

func (b *tagBody) member(key grammar.Expr, value *schema.Schema, rivals []*schema.Schema) grammar.Expr {
	pad := grammar.Lit(b.pad)
	typed := grammar.Seq(b.beforeTyped().expr(), pad, value.Only(notString).Value(schema.Python))
	if !value.Types().Has(schema.String) {
		b.parsed[value] = true
		return grammar.Seq(b.keyOpen.expr(), key, typed)
	}

	text := value.Text()
	if b.typedClose == nil {
		// The parser cannot tell which alternative of the arguments the model is writing.
		text = grammar.Minus(text, lookalikes(otherTypes(value, rivals)))
	}
	if free, _ := grammar.IsEmpty(grammar.Minus(anyText, text)); !free {
		// The parser takes a closer at the end for markup, and what is left might not fit.
		text = grammar.Minus(text, grammar.Seq(anyText, seq(b.closer, space).inText()))
		if b.typedClose == nil {
			b.parsed[value] = true
			text = grammar.Minus(text, lookalikes(value.Types()&(schema.Array|schema.ObjectType)))
		}
	} else if b.typedClose == nil {
		typed = grammar.Nothing() // Raw text spells those values too.
	}
	padded := grammar.Seq(pad, text)
	if grammar.Matches(text, "") {
		padded = grammar.Opt(padded) // An empty value may share its one line break with the closer.
	}
	raw := grammar.And(padded, b.raw)
	if b.cdata {
		open := grammar.Seq(pad, grammar.Lit(cdataOpen))
		section := grammar.Seq(open, grammar.And(value.Text(), textWithout(lit(cdataClose))), grammar.Lit(cdataClose))
		raw = grammar.Alt(grammar.Minus(raw, grammar.Seq(open, anyText)), section)
	}
	return grammar.Seq(b.keyOpen.expr(), key, grammar.Alt(typed, grammar.Seq(b.keyClose.expr(), raw)))
}

func typesOf(schemas []*schema.Schema) schema.TypeSet {
	var types schema.TypeSet
	for _, s := range schemas {
		types |= s.Types()
	}
	return types
}
