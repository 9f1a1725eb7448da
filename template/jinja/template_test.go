package jinja

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"tcserve/chat"
)

func TestErrorsGiveLineAndColumn_R26(t *testing.T) {
	for source, want := range map[string]string{
		"a\n한 {{ x[1 }}":                                      `line 2, column 10: expected "]", found the end of the tag`,
		"{{ 'a }}\nb":                                         `line 1, column 1: this tag, or a quote or bracket in it, is never closed`,
		"\n\n{{ x[::-1]] }} a":                                `line 3, column 1: malformed tag: Unexpected delimiter "]"`,
		"{{ a +\r\n  * b }}":                                  `line 2, column 3: expected an expression, found "*"`,
		"{{ a ? b : c }}":                                     `line 1, column 6: unexpected character '?'`,
		"{% for x l %}":                                       `line 1, column 10: expected "in", found "l"`,
		"{% set x = %}":                                       `line 1, column 12: expected an expression, found the end of the tag`,
		"{% if a %}\n{% for x in l %}":                        `line 2, column 4: "for" is never closed by "endfor"`,
		"{% if a %}{% endfor %}":                              `line 1, column 14: unexpected tag "endfor"`,
		"\n{% include '/etc/passwd' %}":                       `line 2, column 4: unknown tag "include"`,
		"\n{{ a|trim|nope }}":                                 `line 2, column 11: unknown filter "nope"`,
		"\ufeff{{ a is not nope }}":                           `line 1, column 13: unknown test "nope"`,
		"a\n  {{ u.role }}":                                   `line 2, column 6: "u" is undefined`,
		"{% if 1 %}\n{{ 'a' + 1 }}{% endif %}":                `line 2, column 4: cannot apply + to str and int`,
		"{% set l = [] %}\n{{ l.append(1) }}":                 `line 2, column 4: "append" is undefined`,
		"{% macro f() %}{{ 1 }}{% endmacro %}\n{{ f() + 1 }}": `line 2, column 4: cannot apply + to str and int`,
		"{% for x in none %}{% endfor %}":                     `line 1, column 13: expected something iterable, got NoneType`,
		"{{ '\\N{DASH}' }}":                                   `line 1, column 4: bad escape \N in a string`,
	} {
		if _, err := outcome(source, chat.NewObject()); err == nil || err.Error() != want {
			t.Errorf("%q\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestToJSONEscapesNoHTML_R32(t *testing.T) {
	variables := chat.MustParseJSON(`{"tool": {"z": "a < b && c > 'd'", "a": [2.0, 1e2, -0, "한\u2028"]}}`)
	want := chat.NewString(`{"z": "a < b && c > 'd'", "a": [2.0, 100.0, 0, "한` + "\u2028" + `"]}`).String()
	if got, err := outcome("{{ tool|tojson }}", variables); got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestRaiseExceptionKeepsItsMessage(t *testing.T) {
	_, err := outcome(`{% macro f() %}{{ [raise_exception('no ' ~ 1)]|default(0) }}{% endmacro %}{{ f() }}`, chat.NewObject())
	if raised, ok := errors.AsType[*RaisedError](err); !ok || raised.Error() != "no 1" {
		t.Errorf("got %#v", err)
	}
}

func TestBOMAndCRLFChangeNothing(t *testing.T) {
	const source = "{% if true %}\n  a{{ 'b\nc' }}\n  {% endif %}\nd\n"
	for _, variant := range []string{source, "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")} {
		if got, err := outcome(variant, chat.NewObject()); got != `"  ab\nc\nd"` {
			t.Errorf("%q: got %s (%v)", variant, got, err)
		}
	}
}

func TestRendersShareNothing(t *testing.T) {
	template, err := Compile(`{% set ns = namespace(l=range(2)|list) %}{% for _ in 'ab' %}{% set ns.l = ns.l + [n] %}{% endfor %}{{ ns.l }}`)
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for n := range 8 {
		group.Go(func() {
			variables, want := chat.MustParseJSON(fmt.Sprintf(`{"n": %d}`, n)), fmt.Sprintf("[0, 1, %d, %d]", n, n)
			for range 100 {
				if got, err := template.Render(t.Context(), variables, goldenTime); got != want {
					t.Errorf("got %s (%v), want %s", got, err, want)
				}
			}
		})
	}
	group.Wait()
}
