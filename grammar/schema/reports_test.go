package schema_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
)

// numbered joins n copies of a format, whose %i counts from 0 and whose %j counts from 1.
func numbered(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("%i", strconv.Itoa(i), "%j", strconv.Itoa(i+1)).Replace(format)
	}
	return strings.Join(parts, ",")
}

func firstProperty(s *schema.Schema) *schema.Schema { return s.Objects()[0].Properties[0].Schema }

func TestTypesAreResolved_R15_R16(t *testing.T) {
	for property, want := range map[string]schema.TypeSet{
		`{"anyOf": [{"type": "array"}, {"type": "null"}]}`: schema.Array | schema.Null,
		`{"$ref": "#/$defs/list"}`:                         schema.Array,
		`{"type": ["string", "null"]}`:                     schema.String | schema.Null,
		`{"enum": ["none", "1"]}`:                          schema.String,
		`{"enum": [1, 2]}`:                                 schema.Integer,
		`{"allOf": [{"type": "number"}, {"const": 1.5}]}`:  schema.Number,
		`{}`: schema.AnyType,
	} {
		s := compile(t, `{"properties": {"p": `+property+`}, "$defs": {"list": {"type": "array"}}}`, defaultTool)
		if got := firstProperty(s).Types(); got != want {
			t.Errorf("%s has types %v, want %v", property, got, want)
		}
	}
}

func TestReportedSchemas(t *testing.T) {
	run(t, strictTool, []example{
		{"any order R19", `{"properties": {"offset": {}, "limit": {}, "path": {}}, "required": ["path"]}`,
			`{"limit": 1, "offset": 2, "path": 3} | {"path": 3, "limit": 1}`, `{"limit": 1} | {"path": 1, "limit": 1, "limit": 1}`},
		{"shorthand classes R34", `{"properties": {"a": {"pattern": "^\\d+\\s[\\w-]+$"}}}`, `{"a": "12 a_b-c"}`, `{"a": "x a"}`},
		{"unanchored pattern R35", `{"properties": {"a": {"pattern": "@\\w+"}}}`, `{"a": "to @me, now"}`, `{"a": "@ me"}`},
		{"Zod's lookaheads R35", `{"properties": {"a": {"format": "email", "pattern": "^(?!\\.)(?!.*\\.\\.)([\\w'+.-]*)[\\w+-]@([A-Za-z0-9][A-Za-z0-9\\-]*\\.)+[A-Za-z]{2,}$"}}}`,
			`{"a": "a.b@example.com"}`, `{"a": ".a@example.com"} | {"a": "a..b@example.com"}`},
		{"large lengths R36", `{"properties": {"a": {"maxLength": 524288}, "b": {"maxLength": 2000}}}`,
			`{"a": "` + strings.Repeat("x", 2001) + `"}`, `{"b": "` + strings.Repeat("x", 2001) + `"}`},
		{"many optional properties R37", `{"properties": {` + numbered(150, `"p%i": {"type": "integer"}`) + `}}`, `{"p149": 1, "p0": 2, "p75": 3}`, `{"p150": 1}`},
		{"empty containers R38", `{"properties": {"a": {"type": "array", "maxItems": 0}, "b": {"additionalProperties": false}}}`, `{"a": [], "b": {}}`, `{"a": [1]} | {"b": {"c": 1}}`},
		{"enum behind $ref R39", `{"properties": {"a": {"$ref": "#/$defs/a~1b%20c"}}, "$defs": {"a/b c": {"enum": ["x"]}}}`, `{"a": "x"}`, `{"a": "y"}`},
		{"pointer through an array R39", `{"properties": {"a": {"anyOf": [{"const": 1}, {"const": 2}]}, "b": {"$ref": "#/properties/a/anyOf/1"}}}`, `{"b": 2}`, `{"b": 1}`},
		{"misplaced $defs R39", `{"properties": {"a": {"items": {"$ref": "#/$defs/x"}, "$defs": {"x": {"const": 1}}}}}`, `{"a": [1]}`, `{"a": [2]}`},
		{"type list R40", `{"properties": {"a": {"type": ["integer", "null"]}}}`, `{"a": null} | {"a": 1}`, `{"a": ""}`},
		{"properties is an array R40", `{"type": "object", "properties": [], "required": []}`, `{}`, `{"a": 1}`},
	})
}

func TestOnlyTheInexpressibleKeywordIsLoosened_R35(t *testing.T) {
	s := compile(t, `{"properties": {"a": {"type": "string", "pattern": "^(.)\\1$", "maxLength": 2}}}`, strictTool)
	example{takes: `{"a": "xx"} | {"a": "xy"}`, refuses: `{"a": "xxx"} | {"a": 1}`}.check(t, s.Value(schema.JSON))
	if got, want := fmt.Sprint(s.Unenforced()), "[#/properties/a: pattern: it has a backreference]"; got != want {
		t.Errorf("notes are %s, want %s", got, want)
	}
	if good, bad := s.Validate(chat.MustParseJSON(`{"a": "xx"}`)), s.Validate(chat.MustParseJSON(`{"a": "xy"}`)); good != nil || bad == nil {
		t.Errorf("the check afterwards gave %v and %v", good, bad)
	}
}

func TestDanglingReferenceLoosensItsOwnNode_R39(t *testing.T) {
	run(t, defaultTool, []example{
		{"local", `{"properties": {"a": {"$ref": "#/$defs/gone"}, "b": {"type": "null"}}}`, `{"a": [1]}`, `{"b": 1}`},
		{"remote", `{"properties": {"a": {"$ref": "https://example.invalid/a.json"}, "b": {"type": "null"}}}`, `{"a": [1]}`, `{"b": 1}`},
	})
}

func TestWhitespaceIsBounded_R41(t *testing.T) {
	s, err := schema.Compile(chat.JSON{}, strictTool)
	if err != nil {
		t.Fatal(err)
	}
	for _, blank := range []string{" ", "\t", "\n", "\r", "\n "} {
		if text := "{\n" + strings.Repeat(blank, 50) + "}"; grammar.Matches(s.Value(schema.JSON), text) {
			t.Errorf("%q matches", text)
		}
	}
	example{takes: "{} | { } | {\n}"}.check(t, s.Value(schema.JSON))
}
