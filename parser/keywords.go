package parser

import (
	"strings"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
)

// keywordArguments is the notation of a Python call: (a='x', n=2).
//
// Templates print a top-level string between single quotes with nothing escaped, while models also
// write true Python. Both are read: a ' closes such a string only if another argument or the
// call's end follows.
type keywordArguments struct {
	bracketed
	end           pattern // Once bound: from the closing parenthesis to the next call or the end of all.
	unconstrained bool
}

var comma = loose(", ")

func (keywordArguments) bind(_ controls, f *Format) notation {
	return keywordArguments{end: seq(lit(")"), f.tail, alt(f.next, f.close)), unconstrained: f.unconstrained}
}

func (keywordArguments) write(text *strings.Builder, arguments chat.JSON) {
	text.WriteString("(")
	for i, m := range arguments.Members() {
		value := m.Value.Spaced()
		if constant, ok := map[string]string{"true": "True", "false": "False", "null": "None"}[value]; ok {
			value = constant
		}
		text.WriteString(unlessFirst(i, ", ") + m.Key + "=" + value)
	}
	text.WriteString(")")
}

func (k keywordArguments) compile(s *schema.Schema) body {
	f := newFields(s, whitespace+`=,()[]{}'"`, k.unconstrained)
	first, next := seq(lit("("), f.key, lit("=")), seq(comma, f.key, lit("="))
	afterQuote := alt(next, k.end)
	quote := lit("'")
	unescaped := textWithout(alt(lit(`\`), seq(quote, afterQuote)))
	members := f.members(comma.expr(), func(key grammar.Expr, value *schema.Schema, _ []*schema.Schema) grammar.Expr {
		printed := grammar.Seq(quote.expr(), grammar.And(value.Text(), unescaped), quote.expr())
		return grammar.Seq(key, grammar.Lit("="), grammar.Alt(value.Value(schema.Python), printed))
	})
	arguments := grammar.Seq(grammar.Lit("("), grammar.Alt(f.none(), members), grammar.Lit(")"))

	return body{whole: arguments, read: func(p *Parser) step {
		object := &objectWriter{Parser: p}
		var member func(before, end pattern) step
		member = func(before, end pattern) step {
			return func() step {
				key, o := p.take(&before)
				switch o {
				case hit:
					object.key(key)
					value := &valueReader{in: &p.input, emit: p.emitArguments, afterQuote: &afterQuote}
					return value.then(member(next, lit(")")))
				case miss:
					_, o = p.take(&end)
				case wait:
				}
				return branch(o, object.closeThen(p.tail), p.ignore)
			}
		}
		return member(first, lit("()"))
	}}
}
