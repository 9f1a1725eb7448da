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

// chain returns a schema of n definitions, in which NEXT refers to the following one.
func chain(n int, link, last string) string {
	link = strings.ReplaceAll(link, "NEXT", `{"$ref": "#/$defs/%j"}`)
	return `{"$ref": "#/$defs/0", "$defs": {` + numbered(n, `"%i": `+link) + `, "` + strconv.Itoa(n) + `": ` + last + `}}`
}

// Each of these would take for ever, or all memory, if it were unfolded.
func TestExplosiveSchemasEndQuickly(t *testing.T) {
	for _, c := range []struct {
		name, schema, valid string
		outcome             string // "exact", "loosened", or part of an error.
	}{
		{"allOf bomb", chain(100, `{"allOf": [NEXT, NEXT]}`, `{"type": "null"}`), `null`, "exact"},
		{"anyOf bomb", chain(100, `{"anyOf": [NEXT, NEXT]}`, `{"type": "null"}`), `null`, "exact"},
		{"property bomb", chain(100, `{"properties": {"a": NEXT, "b": NEXT}}`, `{"type": "null"}`), `{"a": {}}`, "exact"},
		{"oneOf bomb", chain(60, `{"oneOf": [{"required": ["a%i"]}, NEXT, {"not": NEXT}]}`, `{"type": "object"}`), `{}`, "loosened"},
		{"reference chain", chain(5000, `NEXT`, `{}`), ``, "more than 256 references"},
		{"deep nesting", chain(5000, `{"items": NEXT}`, `{"type": "null"}`), `[[]]`, "loosened"},
		{"product", `{"allOf": [` + numbered(60, `{"anyOf": [{"required": ["a%i"]}, {"required": ["b%i"]}]}`) + `]}`, `{` + numbered(60, `"b%i": 1`) + `}`, "loosened"},
		{"dependencies", `{"dependencies": {` + numbered(200, `"a%i": ["b%i"]`) + `}}`, `{}`, "loosened"},
		{"many patterns", `{"allOf": [` + numbered(2000, `{"pattern": "x%i"}`) + `]}`, `1`, "loosened"},
		{"overlapping names", `{"patternProperties": {` + numbered(300, `"x%i": {"minimum": %i}`) + `}}`, `{"x1": 1}`, "loosened"},
		{"many divisors", `{"allOf": [` + numbered(2000, `{"multipleOf": 1000000%i}`) + `]}`, `0`, "loosened"},
		{"nested counts", `{"pattern": "^((a{1,1000}){1,1000}){1,1000}$"}`, `"aaa"`, "exact"},
		{"huge counts", `{"minItems": 1e18, "contains": {}, "maxLength": 1e300}`, `"a"`, "loosened"},
		{"wide object", `{"properties": {` + numbered(10000, `"p%i": {"type": "integer"}`) + `}}`, `{"p9999": 1}`, "exact"},
		{"long enum", `{"enum": [` + numbered(20000, `"v%i"`) + `]}`, `"v19999"`, "exact"},
		{"long oneOf", `{"oneOf": [` + numbered(2000, `{"const": "v%i", "title": "V"}`) + `]}`, `"v7"`, "exact"},
		{"tagged union", `{"oneOf": [` + numbered(300, `{"type": "object", "properties": {"t": {"const": %i}}, "required": ["t"]}`) + `]}`, `{"t": 7}`, "exact"},
		{"spent budget", `{"items": {"items": {"items": {"minimum": 1}}}, "allOf": [` + numbered(3000, `{"properties": {"p%i": false}}`) + `]}`, `[[[1]]]`, "loosened"},
		{"enum past its limit", `{"enum": [` + numbered(100_001, `%i`) + `]}`, `7`, "loosened"},
		{"union past its limit", `{"anyOf": [` + numbered(501, `{"type": "object", "required": ["a%i"]}`) + `]}`, `{"a1": 1}`, "loosened"},
		{"many avoided divisors", `{"allOf": [` + numbered(200, `{"not": {"multipleOf": 1%i}}`) + `]}`, `3`, "loosened"},
		{"growing multiple", `{"allOf": [` + numbered(1000, `{"multipleOf": `+strings.Repeat("7", 290)+`%i}`) + `]}`, `0`, "loosened"},
		{"long minimum", `{"pattern": "^a*b*$", "minLength": 100000}`, `1`, "loosened"},
		{"long pattern", `{"pattern": "` + strings.Repeat("a", 1<<16) + `"}`, ``, "longer than 32768 bytes"},
		{"hard pattern beside an enum", `{"enum": ["a", "b"], "not": {"pattern": "^((?![ab]*a[ab]{25}$)(?![ab]*b[ab]{25}$)[ab]{90,}|a)$"}}`, `"b"`, "loosened"},
		{"names that recur", `{"propertyNames": {"$ref": "#"}, "properties": {"a": {}}, "maxLength": 1}`, `{"a": 1}`, "exact"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, err := schema.Compile(chat.MustParseJSON(c.schema), strict)
			if err != nil {
				if !strings.Contains(err.Error(), c.outcome) {
					t.Fatal(err)
				}
				return
			}
			if outcome := map[bool]string{true: "exact", false: "loosened"}[len(s.Unenforced()) == 0]; outcome != c.outcome {
				t.Errorf("it is %s, want %s", outcome, c.outcome)
			}
			if !grammar.Matches(s.Value(schema.JSON), c.valid) {
				t.Errorf("%.50s is refused", c.valid)
			}
		})
	}
}

func TestArgumentsAreAnObjectWhenTheBudgetRunsOut(t *testing.T) {
	s := compile(t, `{"allOf": [`+numbered(3000, `{"properties": {"p%i": {}}}`)+`]}`, defaultTool)
	if s.Types() != schema.ObjectType || !grammar.Matches(s.Value(schema.JSON), `{"p2999": 1}`) {
		t.Errorf("the arguments are %v, or lack their last property", s.Types())
	}
}

// Formats are shared by all schemas, and the first to use one must not pay more than the others.
func TestCostDependsOnTheSchemaAlone(t *testing.T) {
	const doc = `{"format": "idn-email", "enum": ["a@b", 5], "pattern": "^(?!b)", "multipleOf": 5}`
	if first, second := compile(t, doc, strict).Cost(), compile(t, doc, strict).Cost(); first != second || first == 0 {
		t.Errorf("it cost %d, and then %d", first, second)
	}
}

func TestOnlySchemasThatNeedValidationMustFitTheValidator(t *testing.T) {
	wide := `{"properties": {` + numbered(10_000, `"p%i": {}`) + `}`
	if needs, err := compile(t, wide+`}`, strict).NeedsValidation(); needs || err != nil {
		t.Errorf("an exact schema gives %v, %v", needs, err)
	}
	if _, err := compile(t, wide+`, "uniqueItems": true}`, strict).NeedsValidation(); !strings.Contains(fmt.Sprint(err), "at most 10000 subschemas") {
		t.Errorf("a loosened schema gives %v", err)
	}
}

func TestExplosiveChecksEndInAnError(t *testing.T) {
	for doc, value := range map[string]string{
		chain(100, `{"allOf": [NEXT, NEXT]}`, `{}`):   `1`,
		`{"not": {"pattern": "^(a+)+\\1b"}}`:          `"` + strings.Repeat("a", 100) + `"`,
		`{"pattern": "(?<=a?)((a?){60000}){60000}b"}`: `"aaa"`,
		`{"minimum": 0}`: `1e999999999`,
	} {
		if err := compile(t, doc, strict).Validate(chat.MustParseJSON(value)); err == nil {
			t.Errorf("%.60s passes %.20s", doc, value)
		}
	}
}
