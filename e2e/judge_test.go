package e2e

import (
	"strings"
	"testing"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// validate asks the validator library, and none of our code, whether a value fits a schema.
func validate(schema, value string) error {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.UseRegexpEngine(compileECMAScript)
	if err := compiler.AddResource("schema.json", document); err != nil {
		return err
	}
	compiled, err := compiler.Compile("schema.json")
	if err != nil {
		return err
	}
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(value))
	if err != nil {
		return err
	}
	return compiled.Validate(instance)
}

func checkOneValidCall(t *testing.T, got reply, name, schema string) {
	t.Helper()
	if got.Finish != "tool_calls" || len(got.Calls) != 1 || got.Calls[0].Name != name {
		t.Errorf("got %+v, want one whole call for %s", got, schema)
	} else if err := validate(schema, got.Calls[0].Arguments); err != nil {
		t.Errorf("%s does not fit %s: %v", got.Calls[0].Arguments, schema, err)
	}
}

// An ecmaScriptPattern has the lookaheads that JSON Schema allows and package regexp lacks.
type ecmaScriptPattern struct{ *regexp2.Regexp }

func compileECMAScript(source string) (jsonschema.Regexp, error) {
	re, err := regexp2.Compile(source, regexp2.ECMAScript)
	return ecmaScriptPattern{re}, err
}

func (p ecmaScriptPattern) MatchString(text string) bool {
	matched, err := p.Regexp.MatchString(text)
	return matched && err == nil
}
