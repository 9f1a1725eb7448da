package lark

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"tcserve/grammar"
	"tcserve/grammar/schema/pattern"
)

// A file is a parsed grammar.
type file struct {
	rules   map[string]choice // Terminals too.
	ignored choice
}

// A choice is a list of alternatives, each a sequence.
type choice [][]term

// A term is a text, a name or a group, with its count.
type term struct {
	text        *pattern.Language
	name        string
	group       choice
	least, most int
}

func once(t term) term {
	t.least, t.most = 1, 1
	return t
}

type parser struct {
	scanner
	file
	groups int
	budget *grammar.Budget
}

func parse(source string, budget *grammar.Budget) (file, error) {
	p := parser{scanner: newScanner(source), file: file{rules: map[string]choice{}}, budget: budget}
	for p.skipLines(); p.token != ""; p.skipLines() {
		switch {
		case p.eat("%import"):
			p.imports()
		case p.eat("%ignore"):
			p.ignored = append(p.ignored, p.choice()...)
		case p.token[0] == '%':
			p.fail("%s is not supported", p.token)
		default:
			p.definition()
		}
	}
	return p.file, p.err
}

// definition passes over the marks that only shape a parse tree or settle an ambiguity.
func (p *parser) definition() {
	p.eat("!")
	p.eat("?")
	name := p.name()
	if p.eat(".") {
		p.eat("-")
		p.number()
	}
	if _, defined := p.rules[name]; defined {
		p.fail("%s is defined twice", name)
	}
	p.expect(":")
	p.rules[name] = p.choice()
}

func (p *parser) imports() {
	if module := p.name(); module != "common" {
		p.fail("only the module common can be imported, not %s", module)
	}
	if p.eat(".") {
		name := p.name()
		if p.eat("->") {
			p.importAs(name, p.name())
		} else {
			p.importAs(name, name)
		}
		return
	}
	p.expect("(")
	for more := true; more; more = p.eat(",") {
		name := p.name()
		p.importAs(name, name)
	}
	p.expect(")")
}

func (p *parser) importAs(name, alias string) {
	if common[name] == "" {
		p.fail("common has no terminal %s", name)
	}
	p.rules[alias] = choice{{once(term{text: p.regex(common[name])})}}
}

var sequenceEnds = []string{"", "\n", "|", ")", "]", "->"}

// choice reads up to a closing bracket, or past the last line that goes on with a bar.
func (p *parser) choice() choice {
	var c choice
	for more := true; more; more = p.eat("|") {
		var sequence []term
		for !slices.Contains(sequenceEnds, p.token) {
			sequence = append(sequence, p.counted(p.atom()))
		}
		if p.eat("->") {
			p.name()
		}
		c = append(c, sequence)
		p.skipLines()
	}
	return c
}

func (p *parser) counted(t term) term {
	switch {
	case p.eat("?"):
		t.least = 0
	case p.eat("*"):
		t.least, t.most = 0, pattern.Unlimited
	case p.eat("+"):
		t.most = pattern.Unlimited
	case p.eat("~"):
		t.least, t.most = p.counts("..")
	case p.eat("{"):
		t.least, t.most = p.counts(",")
		p.expect("}")
	}
	return t
}

func (p *parser) counts(separator string) (least, most int) {
	least = p.number()
	switch {
	case !p.eat(separator):
		return least, least
	case p.token == "}":
		return least, pattern.Unlimited
	}
	if most = p.number(); most < least {
		p.fail("the count %d is less than %d", most, least)
	}
	return least, most
}

func (p *parser) atom() term {
	switch p.token[0] {
	case '(':
		return once(term{group: p.group(")")})
	case '[':
		return once(term{group: append(p.group("]"), nil)})
	case '"':
		return once(term{text: p.literal()})
	case '/':
		return once(term{text: p.slashed()})
	default:
		return once(term{name: p.name()})
	}
}

func (p *parser) group(closer string) choice {
	if p.groups++; p.groups > maxGroups {
		p.fail("brackets nest more than %d deep", maxGroups)
	}
	p.next()
	p.skipLines()
	c := p.choice()
	p.expect(closer)
	p.groups--
	return c
}

func (p *parser) literal() *pattern.Language {
	quoted, folded := strings.CutSuffix(p.next(), "i")
	text := unquote(quoted)
	switch {
	case folded:
		return p.regex("(?i)" + regexp.QuoteMeta(text))
	case !p.eat(".."):
		return pattern.Literal(text)
	}
	last := unquote(p.next())
	if utf8.RuneCountInString(text) != 1 || utf8.RuneCountInString(last) != 1 {
		p.fail("a range needs one character at each end")
		return pattern.Any
	}
	return p.regex(fmt.Sprintf(`[\u{%x}-\u{%x}]`, []rune(text)[0], []rune(last)[0]))
}

// unquote keeps the backslash of an unknown escape, as Lark does.
func unquote(quoted string) string {
	var b strings.Builder
	for rest := strings.TrimSuffix(strings.TrimPrefix(quoted, `"`), `"`); rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, '"')
		if err != nil {
			r, tail = rune(rest[0]), rest[1:]
		}
		b.WriteRune(r)
		rest = tail
	}
	return b.String()
}

func (p *parser) slashed() *pattern.Language {
	end := strings.LastIndexByte(p.token, '/')
	source, flags := p.token[1:end], p.token[end+1:]
	for _, flag := range flags {
		switch flag {
		case 'i', 's':
			source = "(?" + string(flag) + ")" + source
		case 'u':
		default:
			p.fail("the flag %c is not supported", flag)
		}
	}
	defer p.next()
	return p.regex(source)
}

func (p *parser) regex(source string) *pattern.Language {
	language, err := pattern.ParseWhole(source, pattern.Wide, p.budget)
	if err != nil {
		p.fail("/%.40s/ cannot be used: %v", source, err)
	}
	return cmp.Or(language, pattern.Any)
}

var nameStart = regexp.MustCompile(`^[A-Za-z_]`)

func (p *parser) name() string {
	if !nameStart.MatchString(p.token) {
		p.unexpected("a name")
	}
	return p.next()
}

func (p *parser) number() int {
	n, err := strconv.ParseInt(p.token, 10, 32)
	if err != nil {
		p.unexpected("a number")
	}
	p.next()
	return int(n)
}
