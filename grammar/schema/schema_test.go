package schema_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
)

func TestErrorsSayWhere(t *testing.T) {
	for doc, want := range map[string]string{
		`{"type": "string"}`: "#: no object satisfies",
		`{"properties": {"a": {"type": "integer", "minimum": 1.2, "maximum": 1.8}}, "required": ["a"]}`:                          "#/properties/a: no value satisfies",
		`{"properties": {"a": {"type": "string", "pattern": "^\\d{3}$", "maxLength": 2}}, "required": ["a"]}`:                    "#/properties/a: no value satisfies",
		`{"properties": {"a": {"type": "array", "minItems": 1, "items": {"enum": []}}}, "required": ["a"]}`:                      "#/properties/a/items: no value satisfies",
		`{"properties": {"a": {"type": "array", "minItems": 2, "uniqueItems": true, "items": {"const": 1}}}, "required": ["a"]}`: "#/properties/a: no value satisfies",
		`{"required": ["a"], "additionalProperties": false}`:                                                                     `#: the property "a" is both required and forbidden`,
		`{"type": "object", "properties": {"a": {"$ref": "#"}}, "required": ["a"]}`:                                              "each would have to contain another",
		`{"properties": {"a/b": {"$ref": "#/$defs/gone"}}}`:                                                                      "#/properties/a~1b: $ref: it leads to nothing",
		`{"anyOf": [{"$ref": "#"}]}`:                      "#/anyOf/0: $ref: it leads back to itself",
		`{"properties": {"a": {"type": "text"}}}`:         "#/properties/a: type: it must be a type name or a list of them, not the string \"text\"",
		`{"properties": {"a": {"minLength": -1}}}`:        "#/properties/a: minLength: it must be a whole number",
		`{"properties": {"a": {"maximum": 1e999999999}}}`: "#/properties/a: maximum: it must be a number in the range",
		`{"properties": {"a": {"pattern": "(a"}}}`:        "#/properties/a: pattern: it has an unmatched (",
		`{"properties": {"a": "string"}}`:                 "#/properties/a: schema: it must be an object or a boolean",
	} {
		_, err := schema.Compile(chat.MustParseJSON(doc), strictTool)
		if fault, ok := errors.AsType[*schema.Error](err); !ok || !strings.Contains(fault.Error(), want) {
			t.Errorf("%s: got %v, want %s", doc, err, want)
		}
		if _, err := schema.Compile(chat.MustParseJSON(doc), defaultTool); err != nil {
			t.Errorf("%s: without strict, got %v", doc, err)
		}
	}
}

func TestWhatIsLoosenedIsCheckedAfterwards(t *testing.T) {
	for _, c := range []struct{ schema, keyword, valid, invalid, complaint string }{
		{`{"uniqueItems": true}`, "uniqueItems", `["a", "b"]`, `["a", "a"]`, "at #: items at 0 and 1 are equal"},
		{`{"not": {"uniqueItems": true}}`, "uniqueItems", `["a", "a"]`, `["a", "b"]`, "at #:"},
		{`{"minProperties": 2}`, "minProperties", `{"a": 1, "b": 1}`, `{"a": 1, "a": 1}`, "minProperties"},
		{`{"items": {"multipleOf": 86399}}`, "multipleOf", `[172798]`, `[0, 5]`, "at #/1: multipleOf"},
		{`{"not": {"pattern": "\\bx"}}`, "pattern", `"ax"`, `"a x"`, "at #:"},
		{`{"pattern": "^[^]\\b[a]$"}`, "pattern", `"-a"`, `"ba"`, "at #:"},
		{`{"pattern": "^[^]]+\\b\\U0001F600$"}`, "pattern", `"ab😀"`, `"]b😀"`, "at #:"},
		{`{"pattern": "^a{,2}\\b$"}`, "pattern", `"aa"`, `"aaa"`, "at #:"},
		{`{"pattern": "(?i)\\Aa\\-\\b"}`, "pattern", `"A-b"`, `"A--"`, "at #:"},
		{`{"pattern": "^\\p{Extended_Pictographic}$"}`, "pattern", `"😀"`, `"a"`, "at #:"},
		{`{"patternProperties": {"(?<=a)b": {"type": "NULL"}}, "properties": {"ab": {}, "b": {}}}`, "patternProperties", `{"ab": null, "b": 1}`, `{"ab": 1}`, "at #/ab:"},
		{`{"type": "ARRAY", "nullable": true, "items": [{"minimum": 1, "exclusiveMinimum": true}], "uniqueItems": true}`, "uniqueItems", `null`, `[2, 2]`, "equal"},
		{`{"anyOf": [{"properties": {"a": {"const": 1}}}, true], "unevaluatedProperties": false}`, "unevaluatedProperties", `{"a": 1}`, `{"a": 2}`, "at #/a:"},
	} {
		s := compile(t, c.schema, strict)
		if notes := s.Unenforced(); len(notes) != 1 || notes[0].Keyword != c.keyword {
			t.Errorf("%s: notes are %v", c.schema, notes)
		}
		example{schema: c.schema, takes: c.valid + " | " + c.invalid}.check(t, s.Value(schema.JSON))
		if good, bad := s.Validate(chat.MustParseJSON(c.valid)), s.Validate(chat.MustParseJSON(c.invalid)); good != nil || !strings.Contains(fmt.Sprint(bad), c.complaint) {
			t.Errorf("%s: Validate gave %v and %v", c.schema, good, bad)
		}
	}
}

func TestNoFileIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "null.json")
	if err := os.WriteFile(path, []byte(`{"type": "null"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	doc := fmt.Sprintf(`{"$schema": %q, "$ref": %[1]q}`, "file://"+path)
	if _, err := schema.Compile(chat.MustParseJSON(doc), strict); err == nil {
		t.Error("a strict schema refers to a file")
	}
	if err := compile(t, doc, schema.Options{}).Validate(chat.NewBool(true)); err != nil {
		t.Errorf("the validator saw the file: %v", err)
	}
}

func TestParts(t *testing.T) {
	s := compile(t, `{"properties": {"a": {"type": ["string", "number", "null"], "pattern": "^\".$", "maximum": 5}},
		"required": ["a"], "additionalProperties": {"type": "boolean"}, "maxProperties": 3}`, strictTool)
	o := s.Objects()[0]
	if len(o.Properties) != 1 || !o.Properties[0].Required || len(o.Extras) != 1 || o.Max != 3 || o.Extras[0].Schema.Types() != schema.Boolean {
		t.Fatalf("the object is %+v", o)
	}
	a := firstProperty(s)
	example{takes: `b | a"`, refuses: "a"}.check(t, o.Extras[0].Name)
	example{takes: `"\`, refuses: `\"x`}.check(t, a.Text())
	for types, c := range map[schema.TypeSet]example{
		a.Types() &^ schema.String: {takes: "null | 1.5 | 5", refuses: `"\"x" | 6`},
		schema.Integer:             {takes: "5", refuses: "1.5 | null"},
		schema.Array:               {refuses: "[] | 5"},
	} {
		part := a.Only(types)
		c.check(t, part.Value(schema.JSON))
		for text := range strings.SplitSeq(c.refuses, " | ") {
			if part.Validate(chat.MustParseJSON(text)) == nil {
				t.Errorf("Only(%v) validates %s", types, text)
			}
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	s := compile(t, `{"properties": {"a": {"$ref": "#"}, "b": {"format": "uuid"}}}`, strictTool)
	var group sync.WaitGroup
	for _, syntax := range []*schema.Syntax{schema.JSON, schema.JSON, schema.Python} {
		group.Go(func() {
			const text = `{"a": {}}`
			if err := firstProperty(s).Validate(chat.MustParseJSON(text)); err != nil || !grammar.Matches(s.Value(syntax), text) {
				t.Errorf("%s is refused (%v)", text, err)
			}
		})
	}
	group.Wait()
}
