package grammar

import (
	"errors"
	"fmt"
	"math"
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
	file, err := p.parse()
	if err != nil {
		return Expr{}, err
	}
	for _, syntax := range file.Rules {
		p.rules[syntax.Name] = &sourceRule{ruleSyntax: syntax} // A later definition replaces an earlier one.
	}
	if p.rules["root"] == nil {
		return Expr{}, errors.New("the grammar has no rule named root")
	}
	if p.readRules(file.Rules); p.fault != nil {
		return Expr{}, p.fault
	}
	return p.rules["root"].expr, nil
}

// A gbnfReader turns syntax into expressions. It reads a rule when it is first used, so that one
// which is not recursive is an ordinary expression, and can be regular.
type gbnfReader struct {
	source
	budget Budget // For all the intersections of a grammar.
	rules  map[string]*sourceRule
}

type sourceRule struct {
	*ruleSyntax
	started bool
	self    *Rule // Made only if the rule is used within itself.
	expr    Expr
}

// readRules reads every rule, used or not, and settles their recursion.
func (p *gbnfReader) readRules(rules []*ruleSyntax) {
	all := make([]Expr, len(rules))
	for i, r := range rules {
		all[i] = p.use(r.lexeme())
	}
	_, err := resolve(Alt(all...).n)
	if left, ok := errors.AsType[*leftRecursionError](err); ok {
		p.fail(p.rules[left.rule].lexeme(), "%v", err)
	} else if err != nil {
		p.fail(p.rules["root"].lexeme(), "%v", err)
	}
}

func (p *gbnfReader) use(name lexeme) Expr {
	r := p.rules[name.text]
	switch {
	case r == nil:
		return p.fail(name, "rule %.40s is not defined", name.text)
	case !r.started:
		r.started = true
		if body := p.choice(r.Body); r.self == nil {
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

func (p *gbnfReader) choice(terms []*termSyntax) Expr {
	var choices, parts []Expr
	for _, term := range terms {
		if term.Bar {
			choices, parts = append(choices, Seq(parts...)), parts[:0]
		} else {
			parts = appendPart(parts, p.term(term))
		}
	}
	return Alt(append(choices, Seq(parts...))...)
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

func (p *gbnfReader) term(term *termSyntax) Expr {
	start := term.lexeme()
	if len(term.Repeats) > maxNesting {
		return p.fail(start, "repeats are nested more than %d deep", maxNesting)
	}
	e := p.operand(term)
	for _, repeat := range term.Repeats {
		least, most := p.counts(start, repeat)
		e = Repeat(e, least, most)
	}
	if e.n.kind == kindInvalid {
		return p.fail(start, "%v", e.n.data)
	}
	return e
}

func (p *gbnfReader) operand(term *termSyntax) Expr {
	switch l := term.lexeme(); {
	case term.Extension != nil:
		return p.extension(l, term.Extension)
	case term.Atom == "":
		return p.choice(term.Group)
	case l.startsWith(`"`):
		return Lit(p.literal(l))
	case l.startsWith("["):
		return p.class(l)
	case l.startsWith("<!"):
		return p.token(l)
	case l.startsWith("."):
		return AnyChar()
	default:
		return p.use(l)
	}
}
