package schema_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/grammartest"
	"tcserve/grammar/schema"
)

var (
	strict      = schema.Options{Strict: true}
	strictTool  = schema.Options{Strict: true, Arguments: true}
	defaultTool = schema.Options{Arguments: true}

	tokens = grammartest.Vocab(`"a"`, `"b"`, `"c"`, `":`, `", "`, `"}`, `\u`, `\u0061`, `\ud83d`, `\ude00`, "true", "null", "e-", "99", "00", ".0", "é", "서울", "\n  ")
	engine = grammar.NewEngine(tokens)
)

func compile(t testing.TB, doc string, o schema.Options) *schema.Schema {
	t.Helper()
	s, err := schema.Compile(chat.MustParseJSON(doc), o)
	if err != nil {
		t.Fatalf("%.500s: %v", doc, err)
	}
	return s
}

// An oracle is the validator library, given a schema just as it was written.
type oracle struct{ *jsonschema.Schema }

func newOracle(t testing.TB, doc string) oracle {
	t.Helper()
	library := jsonschema.NewCompiler()
	library.UseLoader(jsonschema.SchemeURLLoader{})
	library.UseRegexpEngine(schema.CompileRegexp)
	library.AssertFormat()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(doc))
	if err == nil {
		err = library.AddResource("urn:test", value)
	}
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := library.Compile("urn:test")
	if err != nil {
		t.Fatalf("%s: %v", doc, err)
	}
	return oracle{compiled}
}

// judge validates text with exact numbers, and again with numbers rounded to float64.
func (o oracle) judge(text string) error {
	if !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return errors.New("not JSON, or not Unicode")
	}
	var rounded any
	if err := json.Unmarshal([]byte(chat.MustParseJSON(text).String()), &rounded); err != nil {
		return err
	}
	exact, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return err
	}
	return errors.Join(o.Validate(exact), o.Validate(rounded))
}

// walks returns the texts of n random walks through the masks, less those that did not finish.
func walks(t testing.TB, rng *rand.Rand, e grammar.Expr, n int) []string {
	t.Helper()
	start, err := engine.NewMatcher(e)
	if err != nil {
		t.Fatal(err)
	}
	const limit = 600
	var texts []string
	for range n {
		m := start.Clone()
		walk := grammartest.Walk(rng, m, tokens, limit)
		switch text := grammartest.Text(tokens, walk); {
		case len(walk) > 0 && walk[len(walk)-1] == grammartest.End:
			texts = append(texts, text)
		case len(walk) < limit:
			t.Fatalf("dead end after %s (%v)", text, m.Err())
		}
	}
	return texts
}
