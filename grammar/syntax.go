package grammar

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Limits on GBNF text. The largest grammars in use have some tens of kilobytes, nested a few dozen deep.
const (
	maxSource  = 1 << 20
	maxNesting = 500
)

// A SyntaxError is a fault in GBNF text. Lines and columns count from 1, and columns count characters.
type SyntaxError struct {
	Line, Column int
	Message      string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

func errorAt(pos lexer.Position, format string, args ...any) error {
	return &SyntaxError{pos.Line, pos.Column, fmt.Sprintf(format, args...)}
}

type fileSyntax struct {
	Rules []*ruleSyntax `parser:"( Newline | @@ )*"`
}

type ruleSyntax struct {
	Pos  lexer.Position
	Name string        `parser:"@Name Defines"`
	Body *choiceSyntax `parser:"@@? (?= Newline | EOF )"`
}

// A choiceSyntax is flat, with its bars among its terms, because an alternative may be empty.
type choiceSyntax struct {
	Terms []*termSyntax `parser:"@@+"`
}

type termSyntax struct {
	Pos       lexer.Position
	Bar       bool             `parser:"  @Bar"`
	Atom      string           `parser:"| ( @( Literal | Class | Name | Token | Dot )"`
	Group     *choiceSyntax    `parser:"  | '(' @@? ')'"`
	Extension *extensionSyntax `parser:"  | @@ )"`
	Repeats   []string         `parser:"  @Repeat*"`
}

type extensionSyntax struct {
	Name      string            `parser:"@Extension"`
	Counts    string            `parser:"@Repeat?"`
	Arguments []*argumentSyntax `parser:"'(' ( @@ ( ',' @@ )* )? ')'"`
}

type argumentSyntax struct {
	Label string        `parser:"@Label?"`
	Body  *choiceSyntax `parser:"@@"`
}

// gap is the space, newlines included, that may follow ::= and |.
const gap = `(?:[ \t\n]|#[^\n]*)*`

// A newline ends a rule, except inside parentheses.
var gbnfLexer = sync.OnceValue(func() *lexer.StatefulDefinition {
	return lexer.MustStateful(lexer.Rules{
		"Root": {
			{Name: "space", Pattern: `[ \t]+`},
			{Name: "Newline", Pattern: `\n`},
			{Name: "Defines", Pattern: `::=` + gap},
			lexer.Include("Terms"),
		},
		"Nested": {
			{Name: "blank", Pattern: `[ \t\n]+`},
			{Name: "Close", Pattern: `\)`, Action: lexer.Pop()},
			{Name: "Label", Pattern: `[a-z]+: `},
			{Name: "Comma", Pattern: `,`},
			lexer.Include("Terms"),
		},
		"Terms": {
			{Name: "Name", Pattern: `[a-zA-Z0-9-]+`},
			{Name: "Literal", Pattern: `"(?s:[^"\\]|\\.)*"`},
			{Name: "Bar", Pattern: `\|` + gap},
			{Name: "Open", Pattern: `\(`, Action: lexer.Push("Nested")},
			{Name: "Repeat", Pattern: `[*+?]|\{[\s\d,]*\}`},
			{Name: "Class", Pattern: `\[(?s:[^\]\\]|\\.)*\]`},
			{Name: "Token", Pattern: `!?<[^>]*>`},
			{Name: "Dot", Pattern: `\.`},
			{Name: "Extension", Pattern: `@[a-z]+`},
			{Name: "comment", Pattern: `#[^\n]*`},
			{Name: "Stray", Pattern: `.`},
		},
	})
})

var gbnfParser = sync.OnceValue(func() *participle.Parser[fileSyntax] {
	return participle.MustBuild[fileSyntax](participle.Lexer(gbnfLexer()), participle.UseLookahead(0))
})

func parseSyntax(source string) (*fileSyntax, error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("the grammar has %d bytes, and the limit is %d", len(source), maxSource)
	}
	if !utf8.ValidString(source) {
		return nil, errors.New("the grammar is not UTF-8")
	}
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(source, "\uFEFF"))
	tokens, err := gbnfLexer().LexString("", source)
	if err != nil {
		return nil, err
	}
	peeker, err := lexer.Upgrade(&checkedLexer{Lexer: tokens, symbols: gbnfLexer().Symbols()})
	if err != nil {
		return nil, err
	}
	file, err := gbnfParser().ParseFromLexer(peeker)
	if unexpected, ok := errors.AsType[*participle.UnexpectedTokenError](err); ok {
		return nil, errorAt(unexpected.Unexpected.Pos, "unexpected %s", describe(unexpected.Unexpected))
	} else if failure, ok := errors.AsType[participle.Error](err); ok {
		return nil, errorAt(failure.Position(), "unexpected %s", describe(*peeker.Peek()))
	}
	return file, err
}

func describe(token lexer.Token) string {
	switch {
	case token.EOF():
		return "end of the grammar"
	case token.Value == "\n":
		return "end of the line"
	case token.Value[0] == '|':
		return `"|"; to go on with a rule, end the line before with it`
	case strings.HasPrefix(token.Value, "::="):
		return `"::="; a rule starts on a line of its own, after a rule that is complete`
	}
	return fmt.Sprintf("%.40q", token.Value)
}

// A checkedLexer refuses stray characters and unbalanced or deep nesting, before the parser recurses.
type checkedLexer struct {
	lexer.Lexer
	symbols map[string]lexer.TokenType
	opened  []lexer.Position
}

func (l *checkedLexer) Next() (lexer.Token, error) {
	token, err := l.Lexer.Next()
	switch stray := token.Type == l.symbols["Stray"]; {
	case err != nil:
	case token.Value == "(":
		if l.opened = append(l.opened, token.Pos); len(l.opened) > maxNesting {
			err = errorAt(token.Pos, "parentheses are nested more than %d deep", maxNesting)
		}
	case token.Type == l.symbols["Close"]:
		l.opened = l.opened[:len(l.opened)-1]
	case len(l.opened) > 0 && (token.EOF() || stray && token.Value == ":"):
		err = errorAt(l.opened[len(l.opened)-1], "this ( is never closed")
	case stray && strings.Contains(`"[<`, token.Value):
		err = errorAt(token.Pos, "this %s is never closed", token.Value)
	case stray && token.Value == "_":
		err = errorAt(token.Pos, "a name may hold only letters, digits and dashes")
	case stray:
		err = errorAt(token.Pos, "unexpected %q", token.Value)
	}
	return token, err
}
