package jinja

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"tcserve/chat"
)

// checkEnds fails on a template that panics, hangs, or fails without saying where.
func checkEnds(t *testing.T, source string, variables chat.JSON) {
	// This only saves the time of using up the budget. Work that is not counted still hangs.
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	template, err := Compile(source)
	if err == nil {
		_, err = template.Render(ctx, variables, goldenTime)
	}
	if _, raised := errors.AsType[*RaisedError](err); err != nil && !raised && !strings.HasPrefix(err.Error(), "line ") {
		t.Errorf("%s: no position in %q", source, err)
	}
}

// FuzzRender mutates source text, which tries the lexer and the compiler.
func FuzzRender(f *testing.F) {
	for _, topic := range topics {
		for _, p := range readProbes(f, topic) {
			f.Add(p.source)
		}
	}
	variables := probeVariables(f)
	f.Fuzz(func(t *testing.T, source string) { checkEnds(t, source, variables) })
}

// FuzzExpression reads bytes as choices in the grammar of expressions, so that every input
// compiles, and brings odd values to every operator, filter, test and method.
func FuzzExpression(f *testing.F) {
	values := strings.Fields(`0 1 -1 3 99999 9223372036854775807 -9223372036854775808 (10**40) 0.5 1e308 ('nan'|float) ('-inf'|float)
		none true missing '' 'a' 'a.0' '한,é\n\t' '%s' '%*.*f' '%(a)c' '%-_d' '{}' '{0:{1}}' '{:#012,.3g}' '{a[0]!r}' ('<'|safe)
		'eq' 'upper' 'floor' [] [1,'a',none] [[2],[1]] [{'a':1},{'a':'b'}] () (1,2) {} {'a':[1],2:3} range(3) ns loop m`)
	shapes := strings.Fields(`[?,?] (?,?) {?:?} ?[?] ?[?:?:?] (-?) ?(?) m(*?,**?) (?if?else?) (?in?) (?and?)`)
	for op := range strings.FieldsSeq("+ - * / // % ** ~ == < >=") {
		shapes = append(shapes, "?"+op+"?")
	}
	methods := append(slices.Sorted(maps.Keys(stringMethods)), "get", "items", "keys", "values", "copy", "cycle", "changed")
	for prefix, names := range []([]string){slices.Sorted(maps.Keys(filters)), methods, slices.Sorted(maps.Keys(predicates)), slices.Sorted(maps.Keys(globals))} {
		for _, name := range names {
			for _, arguments := range []string{"()", "(?)", "(?,?)", "(?,?,?)"} {
				shapes = append(shapes, []string{"?|", "?.", "? is ", ""}[prefix]+name+arguments)
			}
		}
	}
	for i := 0; i < len(shapes); i += 3 {
		f.Add([]byte{128 + byte(i>>8), byte(i), byte(i % 128), byte(i / 7 % 128)})
	}
	f.Fuzz(func(t *testing.T, choices []byte) {
		next := func() (choice int) {
			if len(choices) > 0 {
				choice, choices = int(choices[0]), choices[1:]
			}
			return choice
		}
		var source strings.Builder
		var expand func(shape string)
		expand = func(shape string) {
			for _, c := range shape {
				if c != '?' {
					source.WriteRune(c)
					continue
				}
				source.WriteString("( ")
				if choice := next(); choice < 128 {
					source.WriteString(values[choice%len(values)])
				} else {
					expand(shapes[((choice-128)<<8|next())%len(shapes)])
				}
				source.WriteString(" )")
			}
		}
		expand(`{% macro m(a=1) %}{{ a, varargs, kwargs }}{% endmacro %}{% set ns = namespace(a=1) %}` +
			`{% for _ in [1, 2] %}{% set v = ? %}{{ v }}{% for item in v %}{{ item }}{% endfor %}{% endfor %}`)
		checkEnds(t, source.String(), chat.NewObject())
	})
}
