package schema_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
	"tcserve/grammar/schema/schematest"
)

func TestWalksOverBoundedToolsFinishAndValidate(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		doc := schematest.Bounded(rng).String()
		s, judge := compile(t, doc, strictTool), newOracle(t, doc).judge
		texts := walks(t, rng, s.Value(schema.JSON), 3)
		if notes := s.Unenforced(); len(notes) > 0 || len(texts) < 3 {
			t.Fatalf("%s: %d walks finished, with notes %v", doc, len(texts), notes)
		}
		for _, text := range texts {
			if err := errors.Join(judge(text), s.Validate(chat.MustParseJSON(text))); err != nil {
				t.Fatalf("%s admits %s: %v", doc, text, err)
			}
		}
	}
}

func TestWalksOverFormatsValidate(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for name := range strings.FieldsSeq(`date time date-time duration email hostname ipv4 ipv6 uuid uri uri-reference
		iri iri-reference uri-template json-pointer relative-json-pointer regex`) {
		doc := fmt.Sprintf(`{"type": "string", "format": %q}`, name)
		if name == "uri-template" { // The validator takes the colon of a leading {v:1} for a scheme's.
			doc = `{"type": "string", "format": "uri-template", "pattern": "^a/"}`
		}
		judge := newOracle(t, doc).judge
		for _, text := range walks(t, rng, compile(t, doc, strict).Value(schema.JSON), 150) {
			if err := judge(text); err != nil {
				t.Errorf("%s admits %s: %v", name, text, err)
				break
			}
		}
	}
}

func TestDurationsFitTheirReaders(t *testing.T) {
	value := compile(t, `{"type": "string", "format": "duration"}`, strict).Value(schema.JSON)
	for text, want := range map[string]bool{`"P99999YT999999999S"`: true, `"P100000Y"`: false, `"PT100000H"`: false} {
		if grammar.Matches(value, text) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}

// A tangler makes schemas and values from so few names and numbers that keywords interact.
type tangler struct{ *rand.Rand }

func (g tangler) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g tangler) several(most int, item func() string) string {
	items := make([]string, g.IntN(most+1))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, ",")
}

func (g tangler) value(depth int) string {
	inner := func() string { return g.value(depth - 1) }
	switch kind := g.IntN(4); {
	case depth > 0 && kind == 0:
		return "[" + g.several(3, inner) + "]"
	case depth > 0 && kind <= 2:
		member := func() string { return g.pick(`"a":`, `"b":`, `"c":`, `"ab":`) + inner() }
		return chat.MustParseJSON("{" + g.several(3, member) + "}").String()
	}
	return g.pick("null", "true", "false", "0", "1", "2", "3", "6", "-1", "1.5", `""`, `"a"`, `"b"`, `"ab"`, `"ba"`, `"abc"`)
}

// keywords are templates: S stands for a subschema, R for one that may recur, V for a value and N for a count.
var keywords = strings.Fields(`
	"type":"object" "type":"object" "type":"array" "type":"string" "type":"integer" "type":"number" "type":["null","boolean","string"]
	"const":V "enum":[V,V,V] "not":S "not":S "allOf":[S,S] "anyOf":[S,S] "oneOf":[S,S] "oneOf":[S,S,S] "if":S,"then":S "if":S,"then":S,"else":S
	"minimum":N "exclusiveMaximum":N "exclusiveMinimum":N "maximum":1.5 "multipleOf":2 "multipleOf":1.5
	"minLength":N "maxLength":N "pattern":"^a" "pattern":"b$" "pattern":"a+b"
	"items":R "prefixItems":[R,R] "minItems":N "maxItems":N "contains":R "contains":R,"minContains":N,"maxContains":N "uniqueItems":true
	"properties":{"a":R} "properties":{"a":R,"b":R} "required":["a"] "required":["b","c"] "additionalProperties":R "additionalProperties":false
	"patternProperties":{"^a":R} "patternProperties":{"a":R,"b":R} "propertyNames":R "minProperties":N "maxProperties":N
	"dependentRequired":{"a":["b"]} "dependentSchemas":{"b":S} "unevaluatedProperties":R "unevaluatedItems":R`)

func (g tangler) schema(depth int) string {
	if depth < 0 {
		return g.pick("true", "false", `{"type":"integer"}`, `{"type":"string"}`, `{"enum":[1,"a"]}`, `{"required":["a"]}`)
	}
	fill := func(slot string) string {
		switch {
		case slot == "N":
			return g.pick("0", "1", "2", "3")
		case slot == "V":
			return g.value(1)
		case slot == "R" && g.IntN(8) == 0:
			return `{"$ref":"#"}`
		}
		return g.schema(depth - 1 - g.IntN(2))
	}
	members := func() string { return slots.ReplaceAllStringFunc(g.pick(keywords...), fill) }
	return chat.MustParseJSON("{" + strings.TrimSuffix(members()+","+g.several(2, members), ",") + "}").String()
}

var roundsFlag = flag.Int("rounds", 1000, "how many random schemas to compare with the validator")

var slots = regexp.MustCompile(`\b[SRVN]\b`)

// TestGrammarAgreesWithValidator checks both directions: a grammar takes every valid value,
// and an exact grammar takes nothing else.
func TestGrammarAgreesWithValidator(t *testing.T) {
	exact := 0
	rounds := *roundsFlag
	for seed := range uint64(rounds) {
		if compareWithValidator(t, tangler{rand.New(rand.NewPCG(seed, 5))}, 2) {
			exact++
		}
	}
	if exact < rounds*3/4 {
		t.Errorf("only %d of %d grammars are exact", exact, rounds)
	}
}

// compareWithValidator tries one random schema, and reports whether its grammar is exact.
func compareWithValidator(t *testing.T, g tangler, depth int) bool {
	t.Helper()
	doc := g.schema(depth)
	judge := newOracle(t, doc).judge
	s, err := schema.Compile(chat.MustParseJSON(doc), strict)
	e, isExact := grammar.Nothing(), true
	var texts []string
	if err == nil {
		e, isExact = s.Value(schema.JSON), len(s.Unenforced()) == 0
		texts = walks(t, g.Rand, e, 2)
	}
	for range 25 {
		texts = append(texts, g.value(2))
	}
	for _, text := range texts {
		valid, matches := judge(text) == nil, grammar.Matches(e, text)
		if valid != matches && (valid || isExact) {
			t.Fatalf("%s (%v)\n%s: valid %v, matches %v", doc, err, text, valid, matches)
		}
		if err == nil && (s.Validate(chat.MustParseJSON(text)) == nil) != valid && isExact {
			t.Fatalf("%s\n%s: valid %v, but Validate disagrees", doc, text, valid)
		}
	}
	checkAsArguments(t, g.Rand, doc, judge)
	return isExact
}

// checkAsArguments checks that closing objects lets nothing invalid in.
func checkAsArguments(t *testing.T, rng *rand.Rand, doc string, judge func(string) error) {
	t.Helper()
	s, err := schema.Compile(chat.MustParseJSON(doc), strictTool)
	if err != nil || len(s.Unenforced()) > 0 {
		return
	}
	for _, text := range walks(t, rng, s.Value(schema.JSON), 1) {
		if err := judge(text); err != nil {
			t.Fatalf("%s admits the arguments %s: %v", doc, text, err)
		}
	}
}
