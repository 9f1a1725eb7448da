// Package jinja renders chat templates as Python's Jinja2 does under Hugging Face transformers:
// an immutable sandbox with trim_blocks, lstrip_blocks, loop controls, the generation tag,
// raise_exception, strftime_now, and a tojson that is json.dumps.
//
// gonja cuts the source into tokens (lex.go) and nests its tags (compile.go). Its expression
// grammar and its values differ from Jinja2's, so those are ours: each tag (statement.go, loop.go,
// macro.go) and expression (expression.go, postfix.go) compiles to a closure over Python's values
// (value.go), which runs under the budgets of budget.go.
//
// A template can reach nothing but its variables, and cannot change them. Inside the package a
// fault is a panic with a failure, which Compile and Render turn into an error.
//
// These parts of Jinja2 are left out, and a template that needs one fails: the tags include,
// import, from, extends, block and autoescape; the filters pprint, random, striptags, urlize,
// wordwrap and xmlattr; lipsum; methods of numbers; bytes, complex numbers and \N{...} escapes.
package jinja

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"tcserve/chat"
)

// A Template is a compiled template. It is safe for concurrent use.
type Template struct {
	source  string
	body    statement
	symbols map[string]*symbol
}

// A RaisedError is a template's own refusal, made with raise_exception.
type RaisedError struct{ Message string }

func (e *RaisedError) Error() string { return e.Message }

// Compile parses a template. An error gives the line and column of the fault.
func Compile(source string) (_ *Template, err error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("the template is larger than %d bytes", maxSource)
	}
	t := &Template{source: normalize(source), symbols: map[string]*symbol{}}
	c := &compiler{symbols: t.symbols}
	defer t.catch(&err, &c.at)
	t.body = c.document(c.lex(t.source))
	return t, nil
}

// Render runs the template with the members of an object as its variables; now is the time that
// strftime_now prints. The error is a *RaisedError if the template raised it, and otherwise gives
// the line and column of the expression that failed. A render stops soon after ctx ends.
func (t *Template) Render(ctx context.Context, variables chat.JSON, now time.Time) (_ string, err error) {
	r := newRender(ctx, variables, now)
	defer t.catch(&err, &r.at)
	r.load(t.symbols, variables)
	t.body(r)
	return string(r.out), nil
}

// A failure is what the package panics with when a template is at fault.
type failure struct{ error }

func failf(format string, a ...any) failure { return failure{fmt.Errorf(format, a...)} }

// catch turns a failure into an error at the given offset of the source. Other panics go on.
func (t *Template) catch(err *error, offset *int) {
	switch fault := recover().(type) {
	case nil:
	case *RaisedError:
		*err = fault
	case failure:
		before := t.source[:*offset]
		line := 1 + strings.Count(before, "\n")
		column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
		*err = fmt.Errorf("line %d, column %d: %w", line, column, fault.error)
	default:
		panic(fault)
	}
}
