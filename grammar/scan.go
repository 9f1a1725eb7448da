package grammar

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

// Limits on GBNF text. The largest grammars in use have some tens of kilobytes, nested a few dozen deep.
const (
	maxSource  = 1 << 20
	maxLexemes = 1 << 19
	maxNesting = 500
)

// A lexeme is a word or a mark of GBNF. The empty one ends the text, and "\n" ends a rule.
type lexeme struct {
	text string
	at   int // Its offset in the source.
}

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

func (s *source) unexpected(l lexeme) {
	switch l.text {
	case "":
		s.fail(l, "unexpected end of the grammar")
	case "\n":
		s.fail(l, "unexpected end of the line")
	case "|":
		s.fail(l, `unexpected "|"; to go on with a rule, end the line before with it`)
	case "::=":
		s.fail(l, `unexpected "::="; a rule starts on a line of its own, after a rule that is complete`)
	default:
		s.fail(l, "unexpected %.40q", l.text)
	}
}

// The kinds of lexeme that the syntax names. It matches marks by their text.
const (
	markType lexer.TokenType = iota
	nameType
	atomType
	repeatType
	extensionType
	labelType
	newlineType
)

func (l lexeme) kind() lexer.TokenType {
	switch {
	case l.text == "":
		return lexer.EOF
	case l.text == "\n":
		return newlineType
	case l.startsWith(`"[<!.`):
		return atomType
	case l.startsWith("*+?{"):
		return repeatType
	case l.startsWith("@"):
		return extensionType
	case !l.startsWith(nameChars):
		return markType
	case strings.HasSuffix(l.text, ": "):
		return labelType
	}
	return nameType
}

// gbnfLexer gives participle its tokens. Its own lexer would try a dozen regular expressions for each.
type gbnfLexer struct{}

func (gbnfLexer) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{
		"Name": nameType, "Atom": atomType, "Repeat": repeatType, "Extension": extensionType, "Label": labelType,
		"Newline": newlineType, "EOF": lexer.EOF,
	}
}

func (gbnfLexer) Lex(_ string, r io.Reader) (lexer.Lexer, error) {
	text, err := io.ReadAll(r)
	return &scanner{source: source{text: string(text)}, previous: "\n"}, err
}

// A scanner hands out lexemes, less spaces, comments and the newlines that end no rule. It refuses
// deep nesting before the parser recurses.
type scanner struct {
	source
	at, count int
	previous  string
	opened    []lexeme // Parentheses.
}

func (s *scanner) Next() (lexer.Token, error) {
	for {
		l := lexeme{s.text[s.at:][:lexemeLength(s.text[s.at:])], s.at}
		s.at += len(l.text)
		goesOn := len(s.opened) > 0 || s.previous == "\n" || s.previous == "::=" || s.previous == "|"
		if !l.startsWith(" \t#") && (l.text != "\n" || !goesOn) {
			s.check(l)
			s.previous = l.text
			return lexer.Token{Type: l.kind(), Value: l.text, Pos: lexer.Position{Offset: l.at}}, s.fault
		}
	}
}

func (s *scanner) check(l lexeme) {
	s.count++
	switch nested := len(s.opened) > 0; {
	case s.count > maxLexemes:
		s.fail(l, "the grammar has more than %d words and marks", maxLexemes)
	case l.text == "(":
		if s.opened = append(s.opened, l); len(s.opened) > maxNesting {
			s.fail(l, "parentheses are nested more than %d deep", maxNesting)
		}
	case nested && l.text == ")":
		s.opened = s.opened[:len(s.opened)-1]
	case nested && (l.text == "" || l.text == "::="):
		s.fail(s.opened[len(s.opened)-1], "this ( is never closed")
	case l.text == `"` || l.text == "[" || l.text == "<" || l.text == "{":
		s.fail(l, "this %s is never closed", l.text)
	case l.text == "!":
		s.unexpected(l)
	case l.text == "_":
		s.fail(l, "a name may hold only letters, digits and dashes")
	}
}

// lexemeLength returns the length of the lexeme that text starts with. A bracket that is never
// closed is a lexeme by itself.
func lexemeLength(text string) int {
	switch start := (lexeme{text: text}); {
	case start.startsWith(nameChars + "@"):
		rest := strings.TrimPrefix(strings.TrimLeft(text[1:], nameChars), ": ") // With it, a name is a label.
		return len(text) - len(rest)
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
