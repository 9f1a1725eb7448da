package judge

import (
	"fmt"
	"slices"

	"tcserve/chat"
	"tcserve/internal/agent/guard"
	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
)

// Invalid counts calls that a grammar could have prevented, each under its first flaw.
type Invalid struct {
	Malformed   int `json:"malformed"`
	UnknownTool int `json:"unknown_tool"`
	// Structure is what the default mode enforces: names, required arguments, types and enums.
	Structure int `json:"structure"`
	// Constraints are the rest of the schema, which only the strict mode does.
	Constraints int `json:"constraints"`
}

// Add adds other to the counts.
func (n *Invalid) Add(other Invalid) {
	n.Malformed += other.Malformed
	n.UnknownTool += other.UnknownTool
	n.Structure += other.Structure
	n.Constraints += other.Constraints
}

// Total is the sum of the counts.
func (n Invalid) Total() int { return n.Malformed + n.UnknownTool + n.Structure + n.Constraints }

type flawKind int

const (
	sound flawKind = iota
	malformed
	unknown
	againstStructure
	againstConstraints
)

type flaw struct {
	kind   flawKind
	reason string
}

type schemas struct {
	tools            []chat.Tool
	whole, structure *guard.Guard
}

func newSchemas(tools []chat.Tool) schemas {
	loosened := slices.Clone(tools)
	for i, t := range tools {
		loosened[i].Parameters = structureOf(t.Parameters)
	}
	return schemas{tools: tools, whole: guard.New(tools), structure: guard.New(loosened)}
}

// structureOf keeps what the default mode is sure to enforce.
func structureOf(schema chat.JSON) chat.JSON {
	if schema.Kind() != chat.Object {
		return schema
	}
	var kept []chat.Member
	for _, m := range schema.Members() {
		switch {
		case m.Key == "properties":
			properties := slices.Clone(m.Value.Members())
			for i, p := range properties {
				properties[i].Value = structureOf(p.Value)
			}
			m.Value = chat.NewObject(properties...)
		case m.Key == "items" && schema.Get("prefixItems").IsZero():
			m.Value = structureOf(m.Value)
		case !slices.Contains([]string{"type", "enum", "const", "required"}, m.Key):
			continue
		}
		kept = append(kept, m)
	}
	return chat.NewObject(kept...).With("additionalProperties", chat.NewBool(!suite.ListsAllMembers(schema)))
}

// inspect returns a call's arguments, which are absent unless they are an object, and its first flaw.
func (s schemas) inspect(call trial.Call) (chat.JSON, flaw) {
	arguments, readable := call.Object()
	if !readable {
		arguments = chat.JSON{}
	}
	if !slices.ContainsFunc(s.tools, func(t chat.Tool) bool { return t.Name == call.Name }) {
		return arguments, flaw{unknown, fmt.Sprintf("there is no tool %q", call.Name)}
	}
	if !readable {
		return arguments, flaw{malformed, fmt.Sprintf("the arguments of %s are not a JSON object", call.Name)}
	}
	if err := s.structure.Validate(call.Name, arguments); err != nil {
		return arguments, flaw{againstStructure, fmt.Sprintf("%s: %v", call.Name, err)}
	}
	if err := s.whole.Validate(call.Name, arguments); err != nil {
		return arguments, flaw{againstConstraints, fmt.Sprintf("%s: %v", call.Name, err)}
	}
	return arguments, flaw{}
}

// count looks at calls as they were written. The end of a reply that was cut is not the model's doing.
func (s schemas) count(t trial.Transcript) Invalid {
	kinds := map[flawKind]int{}
	for _, step := range t.Steps {
		calls := step.Calls
		switch {
		case step.Cut:
			calls = calls[:max(len(calls)-1, 0)]
		case holdsCall(step.Text):
			kinds[malformed]++
			continue
		}
		for _, call := range calls {
			call.Mended = ""
			_, f := s.inspect(call)
			kinds[f.kind]++
		}
	}
	return Invalid{kinds[malformed], kinds[unknown], kinds[againstStructure], kinds[againstConstraints]}
}
