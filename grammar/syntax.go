package grammar

import (
	"errors"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

type fileSyntax struct {
	Rules []*ruleSyntax `parser:"@@*"`
}

type ruleSyntax struct {
	Pos  lexer.Position
	Name string        `parser:"@Name '::='"`
	Body []*termSyntax `parser:"@@* ( Newline | (?= EOF ) )"`
}

// A choice is a flat list of terms with its bars among them, because an alternative may be empty.
type termSyntax struct {
	Pos       lexer.Position
	Bar       bool             `parser:"  @'|'"`
	Atom      string           `parser:"| ( @( Atom | Name )"`
	Group     []*termSyntax    `parser:"  | '(' @@* ')'"`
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
	Body  []*termSyntax `parser:"@@+"`
}

func (r *ruleSyntax) lexeme() lexeme { return lexeme{r.Name, r.Pos.Offset} }
func (t *termSyntax) lexeme() lexeme { return lexeme{t.Atom, t.Pos.Offset} }

var gbnfParser = sync.OnceValue(func() *participle.Parser[fileSyntax] {
	return participle.MustBuild[fileSyntax](participle.Lexer(gbnfLexer{}), participle.UseLookahead(0))
})

func (s *source) parse() (*fileSyntax, error) {
	scanner, err := gbnfLexer{}.Lex("", strings.NewReader(s.text))
	if err != nil {
		return nil, err
	}
	tokens, err := lexer.Upgrade(scanner)
	if err != nil {
		return nil, err
	}
	file, err := gbnfParser().ParseFromLexer(tokens)
	if err != nil {
		token := *tokens.Peek()
		if unexpected, ok := errors.AsType[*participle.UnexpectedTokenError](err); ok {
			token = unexpected.Unexpected
		}
		s.unexpected(lexeme{token.Value, token.Pos.Offset})
	}
	return file, s.fault
}
