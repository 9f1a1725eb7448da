package anthropic

import (
	"regexp"
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

// A toolbox holds a request's tools. A deferred one stays out of the prompt's list, so that
// loading it keeps the cached prefix: it is defined where the history refers to it, and can be
// called from then on.
type toolbox struct {
	tools           []chat.Tool
	places          map[string]int // In tools.
	loaded, removed map[string]bool
}

func readTools(list wire.Field) toolbox {
	box := toolbox{places: map[string]int{}, loaded: map[string]bool{}, removed: map[string]bool{}}
	var searchesWeb, searchesTools bool
	for item := range list.Items() {
		if kind := hostedKind(item); kind != "" {
			searchesWeb = searchesWeb || strings.HasPrefix(kind, "web_")
			searchesTools = searchesTools || strings.HasPrefix(kind, "tool_search_")
			continue
		}
		box.tools = append(box.tools, readTool(item))
	}
	if searchesWeb && len(box.tools) == 0 {
		list.Refuse(wire.NoWebSearch)
	}
	for i, tool := range box.tools {
		box.places[tool.Name] = i
		if searchesTools { // The server was to find them, so no reference will ever come.
			box.tools[i].Unlisted = false
		}
	}
	return box
}

var vendorTool = regexp.MustCompile(`^(bash|browser|computer|memory|text_editor)_`)

// hostedKind returns the type of a tool that Anthropic would run, or "" for one of the client's.
func hostedKind(item wire.Field) string {
	item.Ignore("cache_control", "eager_input_streaming", "allowed_callers")
	kind := item.Get("type").Text()
	if kind == "" || kind == "custom" {
		return ""
	}
	if vendorTool.MatchString(kind) {
		item.Get("type").Refuse(wire.NoVendorTool, wire.Quote(kind))
	}
	wire.LogIgnored("hosted tool", kind)
	return kind
}

func readTool(item wire.Field) chat.Tool {
	tool := wire.Tool(item, item.Get("input_schema"))
	tool.Strict, tool.Unlisted = item.Get("strict").BoolOr(false), item.Get("defer_loading").BoolOr(false)
	if examples := item.Get("input_examples").JSON(); len(examples.Items()) > 0 {
		tool.Description = strings.TrimSpace(tool.Description + "\n\nExample inputs: " + examples.String())
	}
	return tool
}

// load returns the text that stands for a reference to a tool. Only the first holds the
// definition, or a small request could ask for a huge prompt.
func (b *toolbox) load(name string) string {
	delete(b.removed, name)
	place, known := b.places[name]
	text := "The tool " + name + " can be called now."
	if !known || !b.tools[place].Unlisted || b.loaded[name] {
		return text
	}
	tool := b.tools[place]
	b.loaded[name] = true
	definition := chat.NewObject().
		With("name", chat.NewString(name)).
		With("description", chat.NewString(tool.Description)).
		With("parameters", tool.Parameters)
	return text + " Its definition: " + definition.String()
}

// add returns the text that stands for a tool_addition. A definition replaces any earlier one.
func (b *toolbox) add(change wire.Field) string {
	if wire.OneOf(change.Get("type").Required(), "tool_reference", "tool_definition") == "tool_reference" {
		return b.load(change.Get("name").Required().Text())
	}
	definition := change.Get("definition").Required()
	if hostedKind(definition) != "" {
		return ""
	}
	tool := readTool(definition)
	tool.Unlisted, b.loaded[tool.Name] = true, false
	if place, known := b.places[tool.Name]; known {
		b.tools[place] = tool
	} else {
		b.places[tool.Name], b.tools = len(b.tools), append(b.tools, tool)
	}
	return b.load(tool.Name)
}

// remove returns the text that stands for a tool_removal.
func (b *toolbox) remove(change wire.Field) string {
	wire.OneOf(change.Get("type"), "tool_reference")
	name := change.Get("name").Required().Text()
	b.removed[name] = true
	return "The tool " + name + " can no longer be called."
}

func (b *toolbox) callable() []chat.Tool {
	var tools []chat.Tool
	for _, tool := range b.tools {
		if !b.removed[tool.Name] && (!tool.Unlisted || b.loaded[tool.Name]) {
			tools = append(tools, tool)
		}
	}
	return tools
}
