// Package guard stands between a model's calls and the tools. It validates arguments, mends the
// slips whose meaning is plain, and recovers calls that a server left in the text.
//
// Valid arguments are never changed. Errors are written for the model to act on.
package guard

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"tcserve/chat"
)

// A Guard checks calls to a set of tools. It is safe for concurrent use.
type Guard struct {
	names   []string
	schemas map[string]schema
}

type schema struct {
	document chat.JSON
	// compiled gives nil for a schema that is itself invalid. The tool then does its own checking.
	compiled func() *jsonschema.Schema
}

// New compiles nothing until a tool is called.
func New(tools []chat.Tool) *Guard {
	g := &Guard{schemas: map[string]schema{}}
	for _, t := range tools {
		g.names = append(g.names, t.Name)
		g.schemas[t.Name] = schema{t.Parameters, sync.OnceValue(func() *jsonschema.Schema { return compile(t.Parameters) })}
	}
	return g
}

// Check returns a call's arguments as an object that fits its tool's schema.
func (g *Guard) Check(call chat.Call) (chat.JSON, error) {
	s, ok := g.schemas[call.Name]
	if !ok {
		return chat.JSON{}, fmt.Errorf("there is no tool %q; the tools are %s", call.Name, strings.Join(g.names, ", "))
	}
	arguments, err := chat.ParseJSON(cmp.Or(strings.TrimSpace(call.Arguments), "{}"))
	switch arguments.Kind() {
	case chat.String: // Encoded twice.
		arguments, err = chat.ParseJSON(arguments.Text())
	case chat.Null:
		arguments = chat.NewObject()
	}
	if err != nil || arguments.Kind() != chat.Object {
		return chat.JSON{}, fmt.Errorf("the arguments of %s are not a JSON object", call.Name)
	}
	if s.validate(arguments) == nil {
		return arguments, nil
	}
	arguments = normaliser{s.document}.value(arguments, s.document)
	if err := s.validate(arguments); err != nil {
		return chat.JSON{}, fmt.Errorf("wrong arguments for %s: %w", call.Name, err)
	}
	return arguments, nil
}

func compile(document chat.JSON) *jsonschema.Schema {
	const name = "urn:tool"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // A $ref must not read a file.
	if compiler.AddResource(name, plain(document)) != nil {
		return nil
	}
	compiled, err := compiler.Compile(name)
	if err != nil {
		return nil
	}
	return compiled
}

func plain(value chat.JSON) any {
	decoded, _ := jsonschema.UnmarshalJSON(strings.NewReader(value.String())) // It is valid JSON.
	return decoded
}

func (s schema) validate(arguments chat.JSON) error {
	if s.compiled() == nil {
		return nil
	}
	err := s.compiled().Validate(plain(arguments))
	if err == nil {
		return nil
	}
	// The first line only names the schema.
	_, causes, _ := strings.Cut(err.Error(), "\n")
	causes = strings.NewReplacer("- at '': ", "", "- at '/", "'", "\n", "; ").Replace(causes)
	return errors.New(strings.Join(strings.Fields(causes), " "))
}
