package program

import (
	"regexp"
	"slices"
	"strings"

	"tcserve/internal/agent/tool"
)

// A Function is a tool as a program sees it.
type Function struct {
	Name, Tool string
	// Parameters are in the order of positional arguments. The first Required of them must be given.
	Parameters []string
	Required   int
	Lines      bool
}

var notInName = regexp.MustCompile(`^\d|\W`)

// NewFunction reads a tool's schema.
func NewFunction(t tool.Tool) Function {
	f := Function{Name: notInName.ReplaceAllString(t.Name, "_"), Tool: t.Name, Lines: t.Lines}
	if isReserved(f.Name) {
		f.Name = "tool_" + f.Name
	}
	for _, name := range t.Parameters.Get("required").Items() {
		f.Parameters = append(f.Parameters, name.Text())
	}
	f.Required = len(f.Parameters)
	for _, property := range t.Parameters.Get("properties").Members() {
		if !slices.Contains(f.Parameters, property.Key) {
			f.Parameters = append(f.Parameters, property.Key)
		}
	}
	return f
}

// Signature describes the function in Python's notation.
func (f Function) Signature() string {
	parameters := slices.Clone(f.Parameters)
	for i := f.Required; i < len(parameters); i++ {
		parameters[i] += "=None"
	}
	result := "str"
	if f.Lines {
		result = "list[str]"
	}
	return f.Name + "(" + strings.Join(parameters, ", ") + ") -> " + result
}
