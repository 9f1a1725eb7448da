package schema_test

import (
	"strings"
	"testing"

	"tcserve/grammar"
	"tcserve/grammar/schema"
)

// An example is a schema with texts that its grammar takes and refuses, each list split at " | ".
type example struct{ name, schema, takes, refuses string }

func (c example) check(t *testing.T, e grammar.Expr) {
	t.Helper()
	for want, texts := range map[bool]string{true: c.takes, false: c.refuses} {
		for text := range strings.SplitSeq(texts, " | ") {
			if text != "" && grammar.Matches(e, text) != want {
				t.Errorf("%.200s: matches %.200s is %v", c.schema, text, !want)
			}
		}
	}
}

func run(t *testing.T, o schema.Options, examples []example) {
	t.Helper()
	for _, c := range examples {
		t.Run(c.name, func(t *testing.T) {
			s := compile(t, c.schema, o)
			if notes := s.Unenforced(); o.Strict && len(notes) > 0 {
				t.Errorf("not exact: %v", notes)
			}
			c.check(t, s.Value(schema.JSON))
		})
	}
}

func TestKeywords(t *testing.T) {
	const draft4, draft7 = `"$schema": "http://json-schema.org/draft-04/schema#"`, `"$schema": "http://json-schema.org/draft-07/schema#"`
	run(t, strict, []example{
		{"anything", `{}`, `null | -1.5e-07 | "\u00E9\/" | [1, {"a": []}]`, `1e999 | 01 | 1. | [1,] | {"a"} | 'a' | nul`},
		{"surrogates", `{"type": "string", "maxLength": 1}`, `"\ud83d\ude00" | "😀" | "\n"`, `"\ud83d" | "\ude00" | "ab" | "\x41"`},
		{"integer", `{"type": "integer"}`, `0 | -7 | 18446744073709551615`, `1.0 | 1e3 | 1.5`},
		{"enum", `{"enum": [1, 2.50, "a\n", null, [1], {"k": true}]}`, `1 | 1.0 | 2.5 | 2.50 | "a\n" | null | [1] | { "k": true }`, `2 | "a" | [] | {} | [1, 1]`},
		{"open bounds", `{"exclusiveMinimum": 0, "exclusiveMaximum": 1}`, `0.5 | 1e-09 | 0.9999999999999999`, `0 | 0.0 | -0.0 | 1 | 0.99999999999999999999`},
		{"draft 4 bounds", `{` + draft4 + `, "minimum": 3, "exclusiveMinimum": true, "maximum": 5, "exclusiveMaximum": false}`, `3.1 | 5`, `3 | 5.1`},
		{"cents", `{"multipleOf": 0.01}`, `19.99 | -3 | 0.1`, `0.001`},
		{"two divisors", `{"type": "integer", "allOf": [{"multipleOf": 4}, {"multipleOf": 6}]}`, `0 | -12 | 120`, `4 | 6 | 18`},
		{"pattern and length", `{"pattern": "^a+b?$", "minLength": 2, "maxLength": 3}`, `"aa" | "aab" | 1`, `"a" | "aaaa" | "ba"`},
		{"pattern with quotes", `{"pattern": "^\"\\\\\\s$"}`, `"\"\\\t"`, `""\ "`},
		{"dates", `{"format": "date"}`, `"2024-02-29" | "2000-02-29"`, `"2023-02-29" | "1900-02-29" | "2024-04-31" | "0000-01-01"`},
		{"regex", `{"format": "regex"}`, `"[a-c2-9]{2,4}" | ".{10,20}" | "(\\d{1,3}\\.){3}" | "[!@#$%^&*|\\-]"`, `"[c-a]" | "a{4,2}" | "a{20,10}" | "[a&&b]" | "((a{99}){9}){9}"`},
		{"unknown format", `{"type": "string", "format": "colour"}`, `"anything"`, `1`},
		{"tuple", `{"prefixItems": [{"type": "string"}, {"type": "integer"}], "items": false}`, `[] | ["a"] | ["a", 1]`, `[1] | ["a", 1, 2]`},
		{"old tuple", `{"items": [{"type": "string"}], "additionalItems": {"type": "null"}}`, `["a", null]`, `["a", "b"]`},
		{"contains", `{"contains": {"const": 1}, "minContains": 2, "maxContains": 3}`, `[1, 0, 1] | [1, 1, 1, 2]`, `[] | [1, 2] | [1, 1, 1, 1]`},
		{"unique enum", `{"items": {"enum": ["a", "b", 1]}, "uniqueItems": true, "minItems": 2}`, `["b", "a"] | [1, "a", "b"]`, `["a"] | ["a", "a"] | [1, 1.0]`},
		{"unique range", `{"items": {"type": "integer", "minimum": 0, "maximum": 6}, "uniqueItems": true}`, `[6, 0, 3]`, `[3, 3] | [7]`},
		{"disguised key", `{"properties": {"a": {"type": "integer"}}}`, `{"a": 1, "b": "x"}`, `{"\u0061": "x"} | {"a": 1, "a": 2}`},
		{"patternProperties", `{"patternProperties": {"^x": {"type": "integer"}, "y$": {"minimum": 5}}, "additionalProperties": false}`, `{"x": 1, "xy": 5, "y": "s"}`, `{"xy": 1} | {"z": 1}`},
		{"propertyNames", `{"propertyNames": {"maxLength": 2}, "properties": {"long": {}}}`, `{"ab": 1}`, `{"abc": 1} | {"long": 1}`},
		{"counts", `{"minProperties": 1, "maxProperties": 2}`, `{"a": 1} | {"a": 1, "b": 2}`, `{} | {"a": 1, "b": 2, "c": 3}`},
		{"oneOf", `{"oneOf": [{"type": "integer"}, {"minimum": 2}]}`, `1 | 2.5 | "a"`, `3 | 3.0 | 1.5`},
		{"one of two keys", `{"type": "object", "oneOf": [{"required": ["a"]}, {"required": ["b"]}]}`, `{"a": 1} | {"b": 1}`, `{} | {"a": 1, "b": 1}`},
		{"one of two maps", `{"oneOf": [{"additionalProperties": {"type": "string"}}, {"additionalProperties": {"type": "null"}}]}`, `{"a": "x"} | {"a": null}`, `{} | {"a": "x", "b": null}`},
		{"not", `{"type": "string", "not": {"enum": ["root"]}}`, `"roo" | "roots"`, `"root" | "r\u006fot"`},
		{"not, as Python reads it", `{"type": "string", "not": {"pattern": "^\\d+$"}}`, `"1a"`, `"12" | "12\n" | "١"`},
		{"conditional", `{"if": {"required": ["a"]}, "then": {"required": ["b"]}, "else": {"maxProperties": 0}}`, `{} | {"b": 1, "a": 1}`, `{"a": 1} | {"b": 1}`},
		{"dependencies", `{"dependencies": {"a": ["b"], "c": {"required": ["a"]}}}`, `{"b": 1} | {"c": 1, "b": 1, "a": 1}`, `{"a": 1} | {"c": 1, "b": 1}`},
		{"unevaluated", `{"allOf": [{"properties": {"a": {}}}], "unevaluatedProperties": false}`, `{"a": 1}`, `{"b": 1}`},
		{"recursion", `{"type": "array", "items": {"$ref": "#"}}`, `[[], [[]]]`, `[[1]]`},
		{"endless branch", `{"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"type": "object", "required": ["a"], "$ref": "#"}}}`, `{}`, `{"a": {}}`},
		{"ids", `{"$id": "https://example.com/a/root", "items": {"$ref": "b#c"}, "$defs": {"b": {"$id": "b", "not": {"$anchor": "c", "type": "null"}}}}`, `[null]`, `[1]`},
		{"siblings of $ref", `{"$ref": "#/$defs/a", "maximum": 1, "$defs": {"a": {"type": "integer"}}}`, `1`, `2`},
		{"siblings in draft 7", `{` + draft7 + `, "$ref": "#/definitions/a", "maximum": 1, "definitions": {"a": {"type": "integer"}}}`, `2`, `"a"`},
		{"nullable", `{"type": "string", "enum": ["a"], "nullable": true}`, `"a" | null`, `"b"`},
		{"upper case", `{"type": "ARRAY", "items": {"type": "STRING"}}`, `["a"]`, `[1]`},
		{"draft 3 required", `{"properties": {"a": {"type": "null", "required": true}}}`, `{} | {"a": null}`, `{"a": 1}`},
		{"whitespace", `{}`, "{\"a\":[1,2]} | {\n  \"a\": [\n    1,\n    2\n  ]\n} | {\n\t\"a\": {}\n}", " 1 | 1\n | [1,  2] | [\n\n]"},
	})
}

func TestArguments(t *testing.T) {
	run(t, strictTool, []example{
		{"none", `{}`, `{}`, `{"a": 1} | null`},
		{"free", `{"type": "object"}`, `{"a": 1}`, `[]`},
		{"closed", `{"properties": {"a": {"properties": {"b": {}}}}}`, `{"a": {"b": 1}}`, `{"x": 1} | {"a": {"x": 1}}`},
		{"said to be open", `{"properties": {"a": {}}, "additionalProperties": true}`, `{"x": 1}`, ``},
		{"said to be open by unevaluatedProperties", `{"properties": {"a": {}}, "unevaluatedProperties": true}`, `{"x": 1}`, ``},
		{"optional flattened enum", `{"properties": {"a": {}}, "anyOf": [{"properties": {"b": {}}, "required": ["b"]}, {}]}`, `{"a": 1} | {"a": 1, "b": 1}`, ``},
		{"nested dictionary", `{"properties": {"env": {"type": "object", "properties": {}}}}`, `{"env": {"X": "1"}}`, ``},
		{"closed cases of a oneOf", `{"oneOf": [{"properties": {"cat": {"type": "null"}}, "required": ["cat"]}, {"properties": {"dog": {"type": "null"}, "age": {"type": "null"}}, "required": ["dog"]}]}`,
			`{"cat": null} | {"dog": null, "age": null}`, `{"cat": null, "dog": 1} | {"cat": null, "age": 1}`},
		{"needs an unlisted member", `{"properties": {"a": {}}, "not": {"properties": {"b": {"type": "null"}}}}`, `{"b": 1}`, `{"a": 1}`},
		{"closed after merging", `{"allOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}], "required": ["c"]}`, `{"a": 1, "b": 2, "c": 3}`, `{"c": 1, "d": 1}`},
	})
}

func TestMentionedPropertiesAreNotClosedOut(t *testing.T) {
	const b = `{"properties": {"b": {}}, "required": ["b"]}`
	const draft4 = `"$schema": "http://json-schema.org/draft-04/schema#"`
	examples := []example{
		{"beside any object", `{"properties": {"a": {}}, "anyOf": [` + b + `, {"type": "object"}]}`, `{"a": 1, "b": 1}`, `{"x": 1}`},
		{"beside a case that holds", `{"properties": {"a": {}}, "required": ["a"], "anyOf": [{"required": ["a"]}, ` + b + `]}`, `{"a": 1, "b": 1}`, `{"a": 1, "x": 1}`},
		{"beside a negation", `{"properties": {"a": {}}, "allOf": [{"oneOf": [{"not": {"required": ["b"]}}, ` + b + `]}]}`, `{"b": 1}`, `{"x": 1}`},
		{"inside a case", `{"properties": {"c": {"properties": {"a": {}}}}, "anyOf": [{"properties": {"c": ` + b + `}}, {}]}`, `{"c": {"a": 1, "b": 1}}`, `{"c": {"x": 1}}`},
		{"inside a condition", `{"properties": {"c": {"properties": {"a": {}}}}, "if": {"required": ["c"]}, "then": {"properties": {"c": ` + b + `}}}`, `{"c": {"b": 1}}`, `{"c": {"b": 1, "x": 1}}`},
		{"dependent", `{"properties": {"a": {}}, "dependencies": {"a": ["b"], "c": {"required": ["d"]}}}`, `{"a": 1, "b": 1} | {"c": 1, "d": 1}`, `{"x": 1}`},
		{"contained", `{"properties": {"c": {"items": {"properties": {"a": {}}}, "contains": ` + b + `}}}`, `{"c": [{"b": 1}]}`, `{"c": [{"b": 1, "x": 1}]}`},
		{"by propertyNames", `{"properties": {"a": {}}, "propertyNames": {"enum": ["a", "b"]}}`, `{"b": 1}`, ``},
		{"beside an old $ref", `{` + draft4 + `, "$ref": "#/definitions/b", "properties": {"a": {"$ref": "#"}}, "definitions": {"b": ` + b + `}}`, `{"a": {"b": 1}, "b": 1}`, `{"a": 1} | {"b": 1, "x": 1}`},
		{"in a later draft's keyword", `{` + draft4 + `, "properties": {"a": {}}, "if": {}, "then": ` + b + `}`, `{"b": 1}`, `{"x": 1}`},
	}
	run(t, defaultTool, examples)
	run(t, strictTool, examples)
}

func TestWithoutStrict(t *testing.T) {
	run(t, defaultTool, []example{
		{"values are loose", `{"properties": {"a": {"type": "string", "pattern": "^x$", "maxLength": 1}}}`, `{"a": "hello"}`, `{"a": 1} | {"b": ""}`},
		{"enums hold", `{"properties": {"a": {"enum": ["x"]}}, "required": ["a"]}`, `{"a": "x"}`, `{"a": "y"} | {}`},
		{"oneOf is anyOf", `{"properties": {"a": {"oneOf": [{"type": "integer"}, {"type": "number"}]}}}`, `{"a": 1}`, `{"a": ""}`},
		{"Zod's undefined", `{"properties": {"a": {"anyOf": [{"not": {}}, {"type": "string"}]}, "b": {"not": {}}}}`, `{"a": ""}`, `{"a": 1} | {"b": 1}`},
		{"Zod's undefined, reused", `{"properties": {"a": {"not": {}}, "b": {"anyOf": [{"$ref": "#/properties/a"}, {"type": "string"}]}}}`, `{"b": ""}`, `{"b": 1}`},
		{"Zod's undefined for OpenAI", `{"properties": {"a": {"anyOf": [{"not": {"$ref": "#/definitions/OpenAiAnyType"}}, {"type": "string"}]}},
			"definitions": {"OpenAiAnyType": {"type": ["string", "number", "integer", "boolean", "array", "null"]}}}`, `{"a": ""}`, `{"a": 1}`},
		{"odd keywords", `{"properties": {"a": {"type": "text"}, "b": 7, "c": {"enum": []}, "d": {"type": "null"}}}`, `{"a": 1, "b": [], "c": 1}`, `{"d": 1}`},
		{"required but unlisted", `{"properties": {"a": {}}, "required": ["b"], "additionalProperties": false}`, `{"b": 1}`, `{"a": 1}`},
		{"conditional properties", `{"properties": {"a": {}}, "if": {"required": ["a"]}, "then": {"properties": {"b": {}}}}`, `{"a": 1, "b": 1}`, `[]`},
		{"loop", `{"properties": {"a": {"$ref": "#/properties/a"}}}`, `{"a": 1}`, `{"b": 1}`},
		{"not an object", `{"type": "string"}`, `{}`, `"a"`},
	})
}

func TestOtherSyntaxes(t *testing.T) {
	s := compile(t, `{"properties": {"a": {"type": ["string", "boolean"], "maxLength": 6}, "b": {"enum": ["it's"]}}}`, strict)
	example{takes: `{'a': True} | {"a": true} | {'b': 'it\'s'} | {"b": "it's", 'c': None}`, refuses: `{'a': None} | {'b': 'it's'} | {'a': "x'}`}.check(t, s.Value(schema.Python))

	fenced := &schema.Syntax{Quotes: []string{"<q>"}, Verbatim: true, BareKeys: true, Compact: true, True: []string{"yes"}, False: []string{"no"}, Null: []string{"nil"}}
	example{takes: `{a:<q>"\<q>,c:[nil]} | {b:<q>it's<q>}`, refuses: `{a:<q>x<q>y<q>} | {a: yes} | {a:nil} | {a:<q>1234567<q>}`}.check(t, s.Value(fenced))
}
