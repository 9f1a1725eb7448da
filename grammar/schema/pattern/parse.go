package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"tcserve/grammar"
)

// A Reading settles the cases on which validators disagree.
type Reading uint8

// The readings.
const (
	Narrow Reading = iota // What every validator matches.
	Wide                  // What any validator matches.
)

// Limits on a pattern. The longest in real use, for URLs and cron lines, have about 2,000 bytes.
const (
	MaxBytes = 1 << 15
	maxDepth = 100
)

// ErrTooLong refuses a pattern of more than [MaxBytes].
var ErrTooLong = fmt.Errorf("it is longer than %d bytes", MaxBytes)

// Prices in steps of a [grammar.Budget], which cover the memory of one spelling too.
const (
	atomCost      = 2
	partCost      = 40 // Anything but plain text: a class, a count or a group.
	shorthandCost = 80 // Python's \w has hundreds of ranges.
)

// Parse returns the strings that contain a match of an ECMAScript pattern.
// It fails on bad syntax, and on what no regular grammar can say, such as a backreference.
func Parse(source string, r Reading, b *grammar.Budget) (*Language, error) {
	tree, err := parse(source, r, b)
	if err != nil {
		return nil, err
	}
	return search(tree, b)
}

// ParseWhole is [Parse] for the strings that a pattern matches from end to end.
func ParseWhole(source string, r Reading, b *grammar.Budget) (*Language, error) {
	tree, err := parse(source, r, b)
	if err != nil || !tree.asserts {
		return tree, err
	}
	return search(Seq(assertion(opStart), tree, assertion(opEnd)), b)
}

func parse(source string, r Reading, b *grammar.Budget) (*Language, error) {
	if len(source) > MaxBytes {
		return nil, ErrTooLong
	}
	p := parser{rest: Respell(source), reading: r, budget: b}
	tree := p.alternatives()
	if p.rest != "" {
		p.fail("it has an unmatched )")
	}
	return tree, p.err
}

// Whole returns the strings that a constant pattern matches from end to end. It panics on a bad one.
func Whole(source string) *Language {
	l, err := ParseWhole(source, Narrow, grammar.Unmetered())
	if err != nil {
		panic(err)
	}
	return l
}

// A parser keeps its first error and drops the rest of its input, which ends every loop.
type parser struct {
	rest         string
	reading      Reading
	fold, dotAll bool
	depth        int
	budget       *grammar.Budget
	err          error
}

func (p *parser) fail(reason string) *Language {
	if p.err == nil {
		p.err = errors.New(reason)
	}
	p.rest = ""
	return none
}

func (p *parser) spend(steps int) {
	if !p.budget.Spend(steps) {
		p.fail(errOverBudget.Error())
	}
}

func (p *parser) eat(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) next() rune {
	r, n := utf8.DecodeRuneInString(p.rest)
	if n == 0 {
		p.fail("it ends too soon")
	}
	p.rest = p.rest[n:]
	return r
}

// match consumes what an anchored expression matches, and returns its groups.
func (p *parser) match(re *regexp.Regexp) []string {
	groups := re.FindStringSubmatch(p.rest)
	if groups != nil {
		p.rest = p.rest[len(groups[0]):]
	}
	return groups
}

func (p *parser) alternatives() *Language {
	branches := []*Language{p.sequence()}
	for p.eat("|") {
		branches = append(branches, p.sequence())
		p.spend(atomCost)
	}
	return Or(branches...)
}

func (p *parser) sequence() *Language {
	var parts []*Language
	for p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')' {
		part := p.quantified(p.atom())
		if last := len(parts) - 1; last >= 0 && part.op == opLiteral && parts[last].op == opLiteral && len(parts[last].text) < 64 {
			parts[last] = Literal(parts[last].text + part.text)
			p.spend(atomCost)
		} else {
			parts = append(parts, part)
			p.spend(partCost)
		}
	}
	return Seq(parts...)
}

var (
	counts    = regexp.MustCompile(`^\{(\d*)(,?)(\d*)\}`)
	groupName = regexp.MustCompile(`^\?P?<\w+>`)
)

func (p *parser) quantified(atom *Language) *Language {
	least, most := 0, Unlimited
	switch {
	case p.eat("*"):
	case p.eat("+"):
		least = 1
	case p.eat("?"):
		most = 1
	default:
		m := p.match(counts)
		if m == nil {
			return atom
		}
		if least = count(m[1]); m[2] == "" {
			most = least
		} else if m[3] != "" {
			most = count(m[3])
		}
		if m[1] == "" || least > most {
			return p.fail("it has the bad count " + m[0])
		}
	}
	p.eat("?") // Laziness does not change which strings match.
	return Repeat(atom, least, most)
}

func count(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 32) // Too large a count becomes Unlimited.
	return int(n)
}

func (p *parser) atom() *Language {
	switch {
	case p.eat("(?i)"):
		p.fold = true
		return empty
	case p.eat("(?s)"):
		p.dotAll = true
		return empty
	case p.eat("^"), p.eat(`\A`):
		return assertion(opStart)
	case p.eat(`\z`), p.eat(`\Z`):
		return assertion(opEnd)
	}
	switch r := p.next(); r {
	case '$':
		if p.reading == Wide { // Python's $ also matches before a last newline.
			return assertion(opAhead, Seq(Repeat(Literal("\n"), 0, 1), assertion(opEnd)))
		}
		return assertion(opEnd)
	case '.':
		if p.dotAll {
			return anyChar
		}
		return dots[p.reading]
	case '(':
		return p.group()
	case '[':
		return p.classOf(p.bracket())
	case '\\':
		return p.classOf(p.escape())
	case '*', '+', '?':
		return p.fail("it has nothing to repeat before " + string(r))
	default:
		return p.classOf(single(r))
	}
}

func (p *parser) classOf(b bracket) *Language {
	if p.fold {
		if slices.ContainsFunc(b.chars, func(r grammar.Range) bool { return r.Hi >= utf8.RuneSelf }) {
			return p.fail("it ignores case outside ASCII")
		}
		b.chars = union(b.chars).foldCase((p.reading == Wide) != b.negated)
	}
	if r, ok := b.char(); ok && !b.negated {
		return Literal(string(r))
	}
	c := b.read(p.reading)
	p.spend(shorthandCost*len(b.shorthands) + len(c))
	return oneOf(c)
}

func assertion(o op, parts ...*Language) *Language {
	return &Language{op: o, parts: parts, asserts: true}
}

func (p *parser) group() *Language {
	if p.depth == maxDepth {
		return p.fail(fmt.Sprintf("it nests more than %d groups", maxDepth))
	}
	outer := *p
	p.depth++
	var l *Language
	switch {
	case p.eat("?="):
		l = assertion(opAhead, p.alternatives())
	case p.eat("?!"):
		p.reading = Wide - p.reading
		l = assertion(opNotAhead, p.alternatives())
	case p.eat("?<="), p.eat("?<!"):
		return p.fail("it has a lookbehind")
	case p.eat("?i:"):
		p.fold = true
		l = p.alternatives()
	case p.eat("?s:"):
		p.dotAll = true
		l = p.alternatives()
	case p.eat("?:"), p.match(groupName) != nil, !p.eat("?"):
		l = p.alternatives()
	default:
		return p.fail("it has an unknown kind of group")
	}
	if !p.eat(")") {
		return p.fail("it has an unmatched (")
	}
	p.depth, p.reading, p.fold, p.dotAll = outer.depth, outer.reading, outer.fold, outer.dotAll
	return l
}
