// Package lark compiles the grammars of custom tools, which are written in Lark or as one
// regular expression.
//
// The result is a regular language, so that any call format can escape it and keep its own
// closing tag out of it. A rule that repeats itself at its start or end becomes a loop. Other
// recursion is followed 16 levels deep, so the result admits nothing that the grammar
// does not, but lacks what nests deeper. There is no lexer: a text is admitted if it can be cut
// into terminals in any way, not only by longest match, and a lookahead sees only its own terminal.
package lark

import (
	"errors"
	"fmt"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema/pattern"
)

const (
	// maxNesting is how many times a rule can occur within itself.
	maxNesting = 16
	// maxSource is a hundred times the size of Codex's grammar for patches.
	maxSource = 64 << 10
	// maxGroups bounds the nesting of brackets in a rule.
	maxGroups = 100
	// maxWork bounds compiling, in steps of a [grammar.Budget].
	maxWork = 2_000_000
	// termCost is the price of one term, with recursion written out.
	termCost = 32
)

var errTooLarge = fmt.Errorf("it is too large: compiling it takes more than %d steps", maxWork)

// Compile returns the texts that a grammar admits, and the steps of a [grammar.Budget] that it took.
// An error gives the line at fault, if there is one.
func Compile(g chat.InputGrammar) (language *pattern.Language, cost int, err error) {
	budget := &grammar.Budget{Limit: maxWork}
	language, err = compile(g, budget)
	empty := false
	if err == nil {
		empty, err = language.IsEmpty(budget)
	}
	switch {
	case budget.Exhausted():
		err = errTooLarge
	case empty:
		err = errors.New("no text matches it")
	}
	return language, budget.Spent, err
}

func compile(g chat.InputGrammar, budget *grammar.Budget) (*pattern.Language, error) {
	if g.Regex {
		return pattern.ParseWhole(g.Source, pattern.Wide, budget)
	}
	if len(g.Source) > maxSource {
		return nil, fmt.Errorf("it is longer than %d bytes", maxSource)
	}
	f, err := parse(g.Source, budget)
	if err != nil {
		return nil, err
	}
	return expand(f, budget)
}

// common holds the terminals that a grammar can import from Lark's module of that name.
var common = map[string]string{
	"DIGIT":          `[0-9]`,
	"HEXDIGIT":       `[0-9A-Fa-f]`,
	"INT":            integer,
	"SIGNED_INT":     sign + integer,
	"DECIMAL":        decimal,
	"FLOAT":          float,
	"SIGNED_FLOAT":   sign + float,
	"NUMBER":         number,
	"SIGNED_NUMBER":  sign + number,
	"ESCAPED_STRING": `"([^"\\\n]|\\.)*"`,
	"LCASE_LETTER":   `[a-z]`,
	"UCASE_LETTER":   `[A-Z]`,
	"LETTER":         `[A-Za-z]`,
	"WORD":           `[A-Za-z]+`,
	"CNAME":          `[A-Za-z_][A-Za-z0-9_]*`,
	"WS_INLINE":      `[ \t]+`,
	"WS":             `[ \t\f\r\n]+`,
	"CR":             `\r`,
	"LF":             `\n`,
	"NEWLINE":        `(\r?\n)+`,
	"SH_COMMENT":     `#[^\n]*`,
	"CPP_COMMENT":    `//[^\n]*`,
	"C_COMMENT":      `/\*([^*]|\*+[^*/])*\*+/`,
	"SQL_COMMENT":    `--[^\n]*`,
}

const (
	sign     = `[+-]?`
	integer  = `[0-9]+`
	decimal  = `([0-9]+\.[0-9]*|\.[0-9]+)`
	exponent = `[eE]` + sign + integer
	float    = `(` + integer + exponent + `|` + decimal + `(` + exponent + `)?)`
	number   = `(` + float + `|` + integer + `)`
)
