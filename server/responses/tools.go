package responses

import (
	"maps"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

// inputArgument is the one argument of the function that stands for a custom tool.
const inputArgument = "input"

var customParameters = chat.MustParseJSON(`{"type":"object","properties":{"input":{"type":"string","description":"The tool's whole input, as plain text."}},"required":["input"]}`)

// maxNamespaceBytes bounds a name that is repeated in each of a namespace's tools.
const maxNamespaceBytes = 256

// A toolbox holds a request's tools as functions, and what each one stands for.
type toolbox struct {
	functions  []chat.Tool
	origins    map[string]origin
	namespaces map[string][]string // The flat names in each.
	flatNames  map[string][]string // By the client's name, which several namespaces may have.
}

func newToolbox() toolbox {
	return toolbox{origins: map[string]origin{}, namespaces: map[string][]string{}, flatNames: map[string][]string{}}
}

// An origin is a tool as the client knows it.
type origin struct {
	namespace, name string
	custom          bool
}

func (o origin) flatName() string {
	if o.namespace == "" {
		return o.name
	}
	return strings.TrimRight(o.namespace, "_") + "__" + o.name
}

// flatName returns the model's name for the tool that a call or a choice names.
func flatName(reference wire.Field) string {
	return origin{namespace: reference.Get("namespace").Text(), name: reference.Get("name").Required().Text()}.flatName()
}

func (b *toolbox) read(list wire.Field) {
	for item := range list.Items() {
		if item.Get("type").Text() == "namespace" {
			b.readNamespace(item)
		} else {
			b.readTool(item, "")
		}
	}
}

// readNamespace gives its description to its first tool, so that the model reads it once.
func (b *toolbox) readNamespace(namespace wire.Field) {
	name, first := namespace.Get("name").Required(), len(b.functions)
	if len(name.Text()) > maxNamespaceBytes {
		name.Refuse("is longer than %d bytes", maxNamespaceBytes)
	}
	for item := range namespace.Get("tools").Items() {
		b.readTool(item, name.Text())
	}
	if about := namespace.Get("description").Text(); first < len(b.functions) {
		b.functions[first].Description = strings.TrimSpace(about + "\n\n" + b.functions[first].Description)
	}
}

func (b *toolbox) readTool(item wire.Field, namespace string) {
	item.Ignore("defer_loading", "allowed_callers", "output_schema")
	kind := item.Get("type").Required().Text()
	if slices.Contains(vendorTools, kind) {
		item.Get("type").Refuse(wire.NoVendorTool, wire.Quote(kind))
	}
	if !isDeclared(kind) {
		wire.LogIgnored("hosted tool", kind)
		return
	}
	name, schema := item.Get("name").Required(), item.Get("parameters")
	from := origin{namespace: namespace, name: name.Text(), custom: kind == "custom"}
	tool := chat.Tool{Name: from.flatName(), Description: item.Get("description").Text()}
	if from.custom {
		schema = item.Get("format")
		readCustom(schema, &tool)
	} else {
		tool.Parameters, tool.Strict = schema.Object(), item.Get("strict").BoolOr(false)
	}
	if _, taken := b.origins[tool.Name]; taken {
		name.Refuse("two tools are called %s", wire.Quote(tool.Name))
	}
	wire.NoteTool(tool.Name, name, schema)
	b.functions, b.origins[tool.Name] = append(b.functions, tool), from
	b.flatNames[from.name] = append(b.flatNames[from.name], tool.Name)
	b.namespaces[namespace] = append(b.namespaces[namespace], tool.Name)
}

var vendorTools = []string{"apply_patch", "computer", "computer_use_preview", "local_shell", "shell"}

func isDeclared(kind string) bool { return kind == "function" || kind == "custom" }

// readCustom also shows the model the grammar, which it has not been trained on.
func readCustom(format wire.Field, tool *chat.Tool) {
	tool.Parameters = customParameters
	if wire.OneOf(format.Get("type"), "text", "grammar") != "grammar" {
		return
	}
	syntax := wire.OneOf(format.Get("syntax").Required(), "lark", "regex")
	tool.Input = &chat.InputGrammar{Regex: syntax == "regex", Source: format.Get("definition").Required().Text()}
	tool.Description = strings.TrimSpace(tool.Description + "\n\nThe input must match this " + syntax + " grammar:\n" + tool.Input.Source)
}

// chosenName finds a tool of a namespace by its name alone, since the SDKs' choice has no namespace.
func (b *toolbox) chosenName(reference wire.Field) string {
	name := flatName(reference)
	if _, exact := b.origins[name]; !exact && len(b.flatNames[name]) == 1 {
		return b.flatNames[name][0]
	}
	return name
}

func (b *toolbox) readChoice(choice wire.Field) chat.ToolChoice {
	if choice.Kind() != chat.Object {
		return wire.FunctionChoice(choice)
	}
	if wire.OneOf(choice.Get("type").Required(), "function", "custom", "allowed_tools") != "allowed_tools" {
		return chat.ToolChoice{Mode: chat.ToolsRequired, Names: []string{b.chosenName(choice)}}
	}
	unlisted := maps.Clone(b.namespaces)
	return wire.AllowedTools(choice, func(tool wire.Field) (names []string) {
		switch kind := tool.Get("type").Text(); {
		case isDeclared(kind):
			names = []string{b.chosenName(tool)}
		case kind == "namespace":
			name := tool.Get("name").Required().Text()
			names, unlisted[name] = unlisted[name], nil // Once, or the list could grow with the square of the body.
		}
		return names
	})
}
