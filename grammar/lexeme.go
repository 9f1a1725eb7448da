package grammar

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// These read the inside of one lexeme: a count, a number, a literal, a class or a token.

var countsPattern = regexp.MustCompile(`^\{\s*(\d+)\s*(?:(,)\s*(\d*)\s*)?\}$`)

func (s *source) counts(l lexeme, text string) (least, most int) {
	switch text {
	case "*":
		return 0, Unbounded
	case "+":
		return 1, Unbounded
	case "?":
		return 0, 1
	}
	match := countsPattern.FindStringSubmatch(text)
	if match == nil {
		s.fail(l, "a count is written {m}, {m,} or {m,n}, not %.40s", text)
		return 0, 0
	}
	least = s.number(l, match[1])
	switch {
	case match[2] == "":
		return least, least
	case match[3] == "":
		return least, Unbounded
	}
	if most = s.number(l, match[3]); most < least {
		s.fail(l, "the count %.40s ends below its start", text)
	}
	return least, most
}

func (s *source) number(l lexeme, digits string) int {
	n, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		s.fail(l, "%.40q is not a number from 0 to %d", digits, math.MaxInt32)
	}
	return int(n)
}

// literal returns the text between quotes, which is not UTF-8 if an escape names no character.
func (s *source) literal(l lexeme) string {
	var text []byte
	for rest := l.text[1 : len(l.text)-1]; rest != ""; {
		var c rune
		if c, rest = s.char(l, rest); !utf8.ValidRune(c) {
			return "\xff"
		}
		text = utf8.AppendRune(text, c)
	}
	return string(text)
}

func (s *source) class(l lexeme) Expr {
	rest, negated := strings.CutPrefix(l.text[1:len(l.text)-1], "^")
	var ranges []Range
	for rest != "" {
		var r Range
		r.Lo, rest = s.char(l, rest)
		if r.Hi = r.Lo; len(rest) > 1 && rest[0] == '-' {
			r.Hi, rest = s.char(l, rest[1:])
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
func (s *source) char(l lexeme, text string) (c rune, rest string) {
	if text[0] != '\\' {
		c, size := utf8.DecodeRuneInString(text)
		return c, text[size:]
	}
	if i := strings.IndexByte(`tnr\"[]-`, text[1]); i >= 0 {
		return rune("\t\n\r\\\"[]-"[i]), text[2:]
	}
	form := strings.IndexByte("xuU", text[1])
	if form < 0 {
		s.fail(l, "unknown escape %.2s", text)
		return 0, ""
	}
	end := 2 + 2<<form
	code, err := strconv.ParseUint(text[2:min(end, len(text))], 16, 32)
	if err != nil || end > len(text) {
		s.fail(l, "the escape %.2s needs %d hexadecimal digits", text, end-2)
		return 0, ""
	}
	return rune(min(code, utf8.MaxRune+1)), text[end:]
}

func (s *source) token(l lexeme) Expr {
	text, negated := strings.CutPrefix(l.text, "!")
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
		r := Range{rune(s.number(l, lo)), rune(s.number(l, hi))}
		if ids = append(ids, r); r.Hi < r.Lo {
			return s.fail(l, "the ids %.40s end below their start", item)
		}
	}
	return Expr{tokens(ids, negated)}
}
