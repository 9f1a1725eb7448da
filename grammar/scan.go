package grammar

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Limits on GBNF text. The largest grammars in use have some tens of kilobytes, nested a few dozen deep.
const (
	maxSource  = 1 << 20
	maxNesting = 500
)

// A lexeme is a word or a mark of GBNF. The empty one ends the text, and "\n" ends a rule.
type lexeme struct {
	text string
	at   int // Its offset in the source.
}

func (l lexeme) endsRule() bool { return l.text == "" || l.text == "\n" }

func (l lexeme) startsWith(chars string) bool {
	return l.text != "" && strings.IndexByte(chars, l.text[0]) >= 0
}

const nameChars = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

// A source is GBNF text, and the first fault that was found in it.
type source struct {
	text  string
	fault error
}

// fail records a fault, and returns an expression to go on with. Columns count characters.
func (s *source) fail(l lexeme, format string, args ...any) Expr {
	if s.fault == nil {
		before := s.text[:l.at]
		line, column := strings.Count(before, "\n"), utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
		s.fault = fmt.Errorf("line %d, column %d: %s", line+1, column+1, fmt.Sprintf(format, args...))
	}
	return Nothing()
}

func (s *source) unexpected(l lexeme) Expr {
	switch l.text {
	case "":
		return s.fail(l, "unexpected end of the grammar")
	case "\n":
		return s.fail(l, "unexpected end of the line")
	case "|":
		return s.fail(l, `unexpected "|"; to go on with a rule, end the line before with it`)
	case "::=":
		return s.fail(l, `unexpected "::="; a rule starts on a line of its own, after a rule that is complete`)
	}
	return s.fail(l, "unexpected %.40q", l.text)
}

// scan returns the lexemes, less spaces, comments and the newlines that end no rule. It refuses
// deep nesting, before anything recurses.
func (s *source) scan() []lexeme {
	var lexemes, opened []lexeme
	previous := "\n"
	for at := 0; s.fault == nil; {
		l := lexeme{s.text[at:][:lexemeLength(s.text[at:])], at}
		at += len(l.text)
		switch nested := len(opened) > 0; {
		case l.startsWith(" \t#"), l.text == "\n" && (nested || previous == "\n" || previous == "::=" || previous == "|"):
			continue
		case l.text == "(":
			if opened = append(opened, l); len(opened) > maxNesting {
				s.fail(l, "parentheses are nested more than %d deep", maxNesting)
			}
		case nested && l.text == ")":
			opened = opened[:len(opened)-1]
		case nested && (l.text == "" || l.text == "::="):
			s.fail(opened[len(opened)-1], "this ( is never closed")
		case l.text == `"` || l.text == "[" || l.text == "<" || l.text == "{":
			s.fail(l, "this %s is never closed", l.text)
		case l.text == "!", l.text == "::=" && len(lexemes) > 1 && !lexemes[len(lexemes)-2].endsRule():
			s.unexpected(l)
		case l.text == "_":
			s.fail(l, "a name may hold only letters, digits and dashes")
		case l.text == "":
			return append(lexemes, l)
		}
		lexemes, previous = append(lexemes, l), l.text
	}
	return nil
}

// lexemeLength returns the length of the lexeme that text starts with. A bracket that is never
// closed is a lexeme by itself.
func lexemeLength(text string) int {
	switch start := (lexeme{text: text}); {
	case start.startsWith(nameChars + "@"):
		return len(text) - len(strings.TrimLeft(text[1:], nameChars))
	case start.startsWith(`"`):
		return quotedLength(text, '"')
	case start.startsWith("["):
		return quotedLength(text, ']')
	case start.startsWith("{"):
		return max(strings.IndexByte(text, '}')+1, 1)
	case start.startsWith("<") || strings.HasPrefix(text, "!<"):
		return max(strings.IndexByte(text, '>')+1, 1)
	case start.startsWith("#"):
		comment, _, _ := strings.Cut(text, "\n")
		return len(comment)
	case strings.HasPrefix(text, "::="):
		return len("::=")
	}
	_, size := utf8.DecodeRuneInString(text)
	return size
}

func quotedLength(text string, closer byte) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case closer:
			return i + 1
		case '\\':
			i++
		}
	}
	return 1
}
