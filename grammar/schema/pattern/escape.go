package pattern

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

var (
	posixClass = regexp.MustCompile(`^\[:\w+:\]`)
	codePoint  = regexp.MustCompile(`^(?:x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|[ux]\{([[:xdigit:]]{1,6})\})`)
	lowHalf    = regexp.MustCompile(`^\\u([dD][c-fC-F][[:xdigit:]]{2})`)
	control    = regexp.MustCompile(`^c[A-Za-z]`)
	property   = regexp.MustCompile(`^([pP])\{(?:Script=|sc=|General_Category=|gc=)?(\w+)\}`)
)

func single(r rune) bracket { return bracket{chars: spans(r, r)} }

// char returns the bracket's only character, if it has just one.
func (b bracket) char() (rune, bool) {
	if len(b.chars) != 1 || len(b.shorthands) > 0 {
		return 0, false
	}
	return b.chars[0].Lo, b.chars[0].Lo == b.chars[0].Hi
}

// bracket reads a class, after its [.
func (p *parser) bracket() bracket {
	b := bracket{negated: p.eat("^")}
	for p.err == nil && !p.eat("]") {
		item := p.bracketItem()
		if lo, ok := item.char(); ok && !strings.HasPrefix(p.rest, "-]") && p.eat("-") {
			item = p.rangeFrom(lo)
		}
		b.chars = append(b.chars, item.chars...)
		for _, letter := range item.shorthands {
			if !strings.ContainsRune(string(b.shorthands), letter) {
				b.shorthands = append(b.shorthands, letter)
			}
		}
	}
	return b
}

func (p *parser) rangeFrom(lo rune) bracket {
	end := p.bracketItem()
	hi, ok := end.char()
	if !ok { // In [a-\d] the hyphen is itself.
		end.chars = union(end.chars, spans(lo, lo, '-', '-'))
		return end
	}
	if hi < lo {
		p.fail("it has a range that runs backwards")
	}
	return bracket{chars: spans(lo, hi)}
}

func (p *parser) bracketItem() bracket {
	switch {
	case p.match(posixClass) != nil:
		p.fail("it has a POSIX class")
		return bracket{}
	case p.eat(`\b`):
		return single('\b')
	case p.eat(`\`):
		return p.escape()
	}
	return single(p.next())
}

// escape reads what follows a backslash.
func (p *parser) escape() bracket {
	if m := p.match(codePoint); m != nil {
		return single(p.character(m[1] + m[2] + m[3]))
	}
	if m := p.match(control); m != nil {
		return single(rune(m[0][1] % 32))
	}
	if m := p.match(property); m != nil {
		return bracket{chars: p.property(m[2], m[1] == "P")}
	}
	r := p.next()
	if i := strings.IndexRune("tnvfr", r); i >= 0 {
		return single('\t' + rune(i))
	}
	switch {
	case strings.ContainsRune("dDwWsS", r):
		return bracket{shorthands: []rune{r}}
	case r == '0' && strings.TrimLeft(p.rest, "01234567") == p.rest:
		return single(0)
	case r == 'b' || r == 'B':
		p.fail("it has a word boundary")
	case r == 'k' || '1' <= r && r <= '9':
		p.fail("it has a backreference")
	case r == '0' || letters.has(r):
		p.fail(`it has the unknown escape \` + string(r))
	}
	return single(r)
}

// character returns the character with a hexadecimal number, joining a surrogate pair.
func (p *parser) character(digits string) rune {
	r := hex(digits)
	if 0xD800 <= r && r < 0xDC00 {
		if m := p.match(lowHalf); m != nil {
			return utf16.DecodeRune(r, hex(m[1]))
		}
	}
	if !allChars.has(r) {
		p.fail("it names a code point that is not a character")
	}
	return r
}

func hex(digits string) rune {
	n, _ := strconv.ParseInt(digits, 16, 32) // The expressions above admit at most six digits.
	return rune(n)
}

func (p *parser) property(name string, negated bool) class {
	table := cmp.Or(unicode.Categories[name], unicode.Categories[unicode.CategoryAliases[name]], unicode.Scripts[name], unicode.Properties[name])
	if table == nil {
		p.fail(fmt.Sprintf("it has the unknown property %.40s", name))
		return nil
	}
	c := fromTables(table)
	if p.spend(len(c) / 2); negated {
		return c.invert()
	}
	return c
}
