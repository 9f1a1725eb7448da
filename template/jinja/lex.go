package jinja

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/tokens"
)

const (
	// printTag is the name under which {{ ... }} is given to gonja as a tag, which keeps
	// gonja's own expression parser from seeing it.
	printTag = "{{"
	// endOfTag closes the arguments of every tag. gonja's lexer never emits this type.
	endOfTag = tokens.Semicolon
)

var (
	newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

	// mask hides, without moving any offset, what gonja's lexer misreads: an escaped backslash
	// before a closing quote, and white space other than blanks and tabs.
	mask = strings.NewReplacer(`\\`, "__", "\n", " ", "\v", " ", "\f", " ", "\u00a0", "  ", "\u3000", "   ")

	stringLiteral = regexp.MustCompile(`(?s)^(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`)
)

// normalize drops a byte order mark and, as Jinja2 does, unifies newlines and drops the last.
func normalize(source string) string {
	source = strings.TrimPrefix(strings.ToValidUTF8(source, "\ufffd"), "\ufeff")
	return strings.TrimSuffix(newlines.Replace(source), "\n")
}

// lex returns the tokens for gonja's parser: text with white space control applied, and tags.
func (c *compiler) lex(source string) []*tokens.Token {
	var out []*tokens.Token
	all := c.scan(source)
	for i := 1; i < len(all)-1; i++ {
		switch t := all[i]; t.Type {
		case tokens.Data:
			if all[i-1].Type != tokens.CommentBegin {
				raw := i > 3 && all[i-3].Type == tokens.BlockBegin && all[i-2].Val == "raw"
				t.Val = trimText(t.Val, all[i-1].Val, all[i+1].Val, raw)
				out = append(out, t)
			}
		case tokens.CommentBegin, tokens.CommentEnd:
		case tokens.BlockBegin:
			out = append(out, t)
		case tokens.VariableBegin:
			out = append(out, like(t, tokens.BlockBegin, t.Val), like(t, tokens.Name, printTag))
			if strings.HasPrefix(source[t.Pos:], "{{+") && all[i+1].Type == tokens.Addition {
				i++
			}
		case tokens.BlockEnd, tokens.VariableEnd:
			out = append(out, like(t, endOfTag, ""), like(t, tokens.BlockEnd, t.Val))
		default:
			out = append(out, c.checked(t))
		}
	}
	return out
}

func like(t *tokens.Token, kind tokens.Type, text string) *tokens.Token {
	return &tokens.Token{Type: kind, Val: text, Pos: t.Pos}
}

// scan runs gonja's lexer. Each token has its text from the source, with the white space that
// follows it, and an empty token stands at each end.
func (c *compiler) scan(source string) []*tokens.Token {
	all := []*tokens.Token{{}}
	stream := tokens.LexAll(mask.Replace(source), config.New())
	open := false
	for !stream.End() {
		t := stream.Next()
		t.Val = source[t.Pos:stream.Current().Pos]
		all = append(all, t)
		switch t.Type {
		case tokens.BlockBegin, tokens.VariableBegin, tokens.CommentBegin:
			t.Val = strings.TrimSpace(t.Val)
			c.at, open = t.Pos, true
		case tokens.BlockEnd, tokens.VariableEnd, tokens.CommentEnd:
			open = false
		default:
		}
	}
	if last := stream.Current(); stream.IsError() && last.Pos < len(source) {
		panic(failf("malformed tag: %s", last.Val))
	}
	if open || stream.IsError() {
		panic(failf("this tag, or a quote or bracket in it, is never closed"))
	}
	return append(all, &tokens.Token{})
}

// checked trims a token inside a tag, and refuses the stray characters that gonja skips.
func (c *compiler) checked(t *tokens.Token) *tokens.Token {
	t.Val = strings.TrimSpace(t.Val)
	literal := ""
	switch t.Type {
	case tokens.In, tokens.Is, tokens.And, tokens.Or, tokens.Not:
		t.Type = tokens.Name
	case tokens.String:
		literal = stringLiteral.FindString(t.Val)
	default:
	}
	for i, char := range t.Val[len(literal):] {
		if !isWord(char) && !unicode.IsSpace(char) && !strings.ContainsRune("+-*/%~[](){}=!<>.:|,", char) {
			c.at = t.Pos + len(literal) + i
			panic(failf("unexpected character %q", char))
		}
	}
	return t
}

// trimText applies white space control to the text between two delimiters.
func trimText(text, before, after string, raw bool) string {
	startsLine := before == ""
	if strings.HasPrefix(before, "-") {
		text = strings.TrimLeftFunc(text, isSpace)
	} else if (before == "%}" || before == "#}") && !raw {
		text, startsLine = strings.CutPrefix(text, "\n")
	}
	if strings.HasSuffix(after, "-") {
		return strings.TrimRightFunc(text, isSpace)
	}
	line := strings.LastIndexByte(text, '\n') + 1
	if (after == "{%" || after == "{#") && (line > 0 || startsLine) && strings.TrimFunc(text[line:], isSpace) == "" {
		return text[:line]
	}
	return text
}

var escapeSequence = regexp.MustCompile(`\\(?:[0-7]{1,3}|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|[\x00-\x7f])`)

// unquote decodes a string literal with Python's escapes.
func unquote(literal string) string {
	return escapeSequence.ReplaceAllStringFunc(literal[1:len(literal)-1], func(escape string) string {
		digits, base := escape[1:], 8
		switch letter := escape[1]; {
		case letter == '\n':
			return ""
		case strings.IndexByte(`\'"abfnrtv`, letter) >= 0:
			return string("\\'\"\a\b\f\n\r\t\v"[strings.IndexByte(`\'"abfnrtv`, letter)])
		case strings.IndexByte("xuUN", letter) >= 0:
			digits, base = escape[2:], 16
		case letter < '0' || letter > '7':
			return escape
		}
		code, err := strconv.ParseInt(digits, base, 32)
		if err != nil || code > unicode.MaxRune {
			panic(failf("bad escape %s in a string", escape))
		}
		return string(rune(code))
	})
}
