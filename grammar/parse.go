package grammar

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

// Parse reads GBNF as llama.cpp does, and also the extensions that [Print] writes. The start is
// the rule named root. A fault at some place in the text is a [*SyntaxError].
func Parse(gbnf string) (Expr, error) {
	file, err := parseSyntax(gbnf)
	if err != nil {
		return Expr{}, err
	}
	p := &gbnfReader{rules: map[string]*sourceRule{}}
	p.renew()
	for _, syntax := range file.Rules {
		p.rules[syntax.Name] = &sourceRule{ruleSyntax: syntax} // A later definition replaces an earlier one.
	}
	if p.rules["root"] == nil {
		return Expr{}, errors.New("the grammar has no rule named root")
	}
	all := make([]Expr, len(file.Rules))
	for i, syntax := range file.Rules {
		all[i] = p.use(syntax.Pos, syntax.Name)
	}
	_, err = resolve(Alt(all...).n)
	if left, ok := errors.AsType[*leftRecursionError](err); ok {
		p.fail(p.rules[left.rule].Pos, "%v", err)
	} else if err != nil {
		p.fail(p.rules["root"].Pos, "%v", err)
	}
	if p.fault != nil {
		return Expr{}, p.fault
	}
	return p.rules["root"].expr, nil
}

// A gbnfReader turns syntax into expressions. It keeps the first fault, and goes on with Nothing.
type gbnfReader struct {
	deriver // One budget for all the intersections of a grammar.
	rules   map[string]*sourceRule
	fault   error
}

type sourceRule struct {
	*ruleSyntax
	started bool
	self    *Rule // Made only if the rule is used within itself.
	expr    Expr
}

func (p *gbnfReader) fail(pos lexer.Position, format string, args ...any) Expr {
	if p.fault == nil {
		p.fault = errorAt(pos, format, args...)
	}
	return Nothing()
}

// use returns the expression of a rule. One that is not recursive is an ordinary expression, and
// so can be regular.
func (p *gbnfReader) use(pos lexer.Position, name string) Expr {
	r := p.rules[name]
	switch {
	case r == nil:
		return p.fail(pos, "rule %.40s is not defined", name)
	case !r.started:
		r.started = true
		if body := p.choice(r.Body); r.self == nil {
			r.expr = Named(name, body)
		} else {
			r.self.Define(body)
		}
	case r.expr.IsZero():
		r.self = NewRule(name)
		r.expr = r.self.Ref()
	}
	return r.expr
}

func (p *gbnfReader) choice(syntax *choiceSyntax) Expr {
	if syntax == nil {
		return Empty()
	}
	var choices, parts []Expr
	for _, term := range syntax.Terms {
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
	var e Expr
	switch {
	case term.Atom != "":
		e = p.atom(term.Pos, term.Atom)
	case term.Extension != nil:
		e = p.extension(term.Pos, term.Extension)
	default:
		e = p.choice(term.Group)
	}
	if len(term.Repeats) > maxNesting {
		return p.fail(term.Pos, "repeats are nested more than %d deep", maxNesting)
	}
	for _, repeat := range term.Repeats {
		least, most := p.counts(term.Pos, repeat)
		e = Repeat(e, least, most)
	}
	if e.n.kind == kindInvalid {
		return p.fail(term.Pos, "%v", e.n.data)
	}
	return e
}

var countsPattern = regexp.MustCompile(`^\{\s*(\d+)\s*(?:(,)\s*(\d*)\s*)?\}$`)

func (p *gbnfReader) counts(pos lexer.Position, text string) (least, most int) {
	switch text {
	case "*", "":
		return 0, Unbounded
	case "+":
		return 1, Unbounded
	case "?":
		return 0, 1
	}
	match := countsPattern.FindStringSubmatch(text)
	if match == nil {
		p.fail(pos, "a count is written {m}, {m,} or {m,n}, not %.40s", text)
		return 0, 0
	}
	least = p.number(pos, match[1])
	switch {
	case match[2] == "":
		return least, least
	case match[3] == "":
		return least, Unbounded
	}
	if most = p.number(pos, match[3]); most < least {
		p.fail(pos, "the count %.40s ends below its start", text)
	}
	return least, most
}

func (p *gbnfReader) number(pos lexer.Position, digits string) int {
	n, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		p.fail(pos, "%.40q is not a number from 0 to %d", digits, math.MaxInt32)
	}
	return int(n)
}

func (p *gbnfReader) atom(pos lexer.Position, text string) Expr {
	switch text[0] {
	case '"':
		return Lit(p.literal(pos, text))
	case '[':
		return p.class(pos, text)
	case '<', '!':
		return p.token(pos, text)
	case '.':
		return AnyChar()
	}
	return p.use(pos, text)
}

// literal returns the text between quotes, which is not UTF-8 if an escape names no character.
func (p *gbnfReader) literal(pos lexer.Position, quoted string) string {
	var text []byte
	for rest := quoted[1 : len(quoted)-1]; rest != ""; {
		var c rune
		if c, rest = p.char(pos, rest); !utf8.ValidRune(c) {
			return "\xff"
		}
		text = utf8.AppendRune(text, c)
	}
	return string(text)
}

func (p *gbnfReader) class(pos lexer.Position, bracketed string) Expr {
	rest, negated := strings.CutPrefix(bracketed[1:len(bracketed)-1], "^")
	var ranges []Range
	for rest != "" {
		var r Range
		r.Lo, rest = p.char(pos, rest)
		if r.Hi = r.Lo; len(rest) > 1 && rest[0] == '-' {
			r.Hi, rest = p.char(pos, rest[1:])
		}
		ranges = append(ranges, r)
	}
	switch {
	case ranges == nil:
		return Empty() // As in llama.cpp.
	case negated:
		return NotClass(ranges...)
	}
	return Class(ranges...)
}

// char reads one character or escape.
func (p *gbnfReader) char(pos lexer.Position, text string) (c rune, rest string) {
	if text[0] != '\\' {
		c, size := utf8.DecodeRuneInString(text)
		return c, text[size:]
	}
	if i := strings.IndexByte(`tnr\"[]-`, text[1]); i >= 0 {
		return rune("\t\n\r\\\"[]-"[i]), text[2:]
	}
	form := strings.IndexByte("xuU", text[1])
	if form < 0 {
		p.fail(pos, "unknown escape %.2s", text)
		return 0, ""
	}
	end := 2 + 2<<form
	code, err := strconv.ParseUint(text[2:min(end, len(text))], 16, 32)
	if err != nil || end > len(text) {
		p.fail(pos, "the escape %.2s needs %d hexadecimal digits", text, end-2)
		return 0, ""
	}
	return rune(min(code, utf8.MaxRune+1)), text[end:]
}

func (p *gbnfReader) token(pos lexer.Position, text string) Expr {
	text, negated := strings.CutPrefix(text, "!")
	list, byID := strings.CutPrefix(text, "<[")
	if !byID {
		return Expr{marker(text, negated)}
	}
	var ids []Range
	for item := range strings.SplitSeq(strings.TrimSuffix(list, "]>"), ",") {
		lo, hi, spans := strings.Cut(item, "-")
		if !spans {
			hi = lo
		}
		r := Range{rune(p.number(pos, lo)), rune(p.number(pos, hi))}
		if ids = append(ids, r); r.Hi < r.Lo {
			return p.fail(pos, "the ids %.40s end below their start", item)
		}
	}
	return Expr{tokens(ids, negated)}
}
