package grammar

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Parse reads GBNF as llama.cpp does, and also the extensions that [Print] writes. The start is
// the rule named root. An error gives the line and column of a fault, if it has a place.
func Parse(gbnf string) (Expr, error) {
	if len(gbnf) > maxSource {
		return Expr{}, fmt.Errorf("the grammar has %d bytes, and the limit is %d", len(gbnf), maxSource)
	}
	if !utf8.ValidString(gbnf) {
		return Expr{}, errors.New("the grammar is not UTF-8")
	}
	p := &gbnfReader{budget: Budget{Limit: maxWork}, rules: map[string]*sourceRule{}}
	p.text = lineEnds.Replace(strings.TrimPrefix(gbnf, "\uFEFF"))
	names := p.findRules(p.scan())
	if p.fault == nil && p.rules["root"] == nil {
		return Expr{}, errors.New("the grammar has no rule named root")
	}
	if p.fault == nil {
		p.readRules(names)
	}
	if p.fault != nil {
		return Expr{}, p.fault
	}
	return p.rules["root"].expr, nil
}

// A gbnfReader turns lexemes into expressions. It reads a rule when it is first used, so that one
// which is not recursive is an ordinary expression, and can be regular.
type gbnfReader struct {
	source
	budget Budget // For all the intersections of a grammar.
	rules  map[string]*sourceRule
	rest   []lexeme // Of the rule being read, up to its end.
}

type sourceRule struct {
	name    lexeme
	body    []lexeme
	started bool
	self    *Rule // Made only if the rule is used within itself.
	expr    Expr
}

// findRules cuts lexemes into rules, and returns their names. A later definition replaces an earlier one.
func (p *gbnfReader) findRules(lexemes []lexeme) (names []lexeme) {
	for len(lexemes) > 1 && p.fault == nil {
		switch name, end := lexemes[0], slices.IndexFunc(lexemes, lexeme.endsRule)+1; {
		case !name.startsWith(nameChars):
			p.unexpected(name)
		case lexemes[1].text != "::=":
			p.unexpected(lexemes[1])
		default:
			p.rules[name.text] = &sourceRule{name: name, body: lexemes[2:end]}
			names, lexemes = append(names, name), lexemes[end:]
		}
	}
	return names
}

// readRules reads every rule, used or not, and settles their recursion.
func (p *gbnfReader) readRules(names []lexeme) {
	all := make([]Expr, len(names))
	for i, name := range names {
		all[i] = p.use(name)
	}
	_, err := resolve(Alt(all...).n)
	if left, ok := errors.AsType[*leftRecursionError](err); ok {
		p.fail(p.rules[left.rule].name, "%v", err)
	} else if err != nil {
		p.fail(p.rules["root"].name, "%v", err)
	}
}

func (p *gbnfReader) use(name lexeme) Expr {
	r := p.rules[name.text]
	switch {
	case r == nil:
		return p.fail(name, "rule %.40s is not defined", name.text)
	case !r.started:
		r.started = true
		if body := p.body(r); r.self == nil {
			r.expr = Named(name.text, body)
		} else {
			r.self.Define(body)
		}
	case r.expr.IsZero():
		r.self = NewRule(name.text)
		r.expr = r.self.Ref()
	}
	return r.expr
}

func (p *gbnfReader) body(r *sourceRule) Expr {
	outer := p.rest
	p.rest = r.body
	body := p.choice()
	if !p.peek().endsRule() {
		p.unexpected(p.peek())
	}
	p.rest = outer
	return body
}

func (p *gbnfReader) peek() lexeme { return p.rest[0] }

// next never moves past the end of the rule.
func (p *gbnfReader) next() lexeme {
	l := p.peek()
	if !l.endsRule() {
		p.rest = p.rest[1:]
	}
	return l
}

func (p *gbnfReader) eat(text string) bool { return p.peek().text == text && p.next().text == text }

func (p *gbnfReader) expect(text string) {
	if !p.eat(text) {
		p.unexpected(p.peek())
	}
}

func (p *gbnfReader) choice() Expr {
	choices := []Expr{p.sequence()}
	for p.eat("|") {
		choices = append(choices, p.sequence())
	}
	return Alt(choices...)
}

func (p *gbnfReader) sequence() Expr {
	var parts []Expr
	for p.fault == nil && p.peek().startsWith(`"[<!.(@`+nameChars) {
		parts = appendPart(parts, p.term())
	}
	return Seq(parts...)
}

// appendPart turns a chain such as x? x? x?, which is very ambiguous, into a count.
func appendPart(parts []Expr, part Expr) []Expr {
	if len(parts) > 0 {
		last, next := parts[len(parts)-1].n, part.n
		alike := last.kind == kindRepeat && next.kind == kindRepeat && last.a.id == next.a.id
		if alike && min(last.max, next.max) > 0 && last.max+next.max <= math.MaxInt32 {
			parts[len(parts)-1] = Repeat(Expr{last.a}, last.min+next.min, last.max+next.max)
			return parts
		}
	}
	return append(parts, part)
}

func (p *gbnfReader) term() Expr {
	start := p.next()
	e := p.atom(start)
	for depth := 1; p.peek().startsWith("*+?{"); depth++ {
		if depth > maxNesting {
			return p.fail(start, "repeats are nested more than %d deep", maxNesting)
		}
		least, most := p.counts(start, p.next().text)
		e = Repeat(e, least, most)
	}
	if e.n.kind == kindInvalid {
		return p.fail(start, "%v", e.n.data)
	}
	return e
}

func (p *gbnfReader) atom(l lexeme) Expr {
	switch l.text[0] {
	case '"':
		return Lit(p.literal(l))
	case '[':
		return p.class(l)
	case '<', '!':
		return p.token(l)
	case '.':
		return AnyChar()
	case '@':
		return p.extension(l)
	case '(':
		defer p.expect(")")
		return p.choice()
	}
	return p.use(l)
}
