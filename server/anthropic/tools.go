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
	tools    []chat.Tool
	deferred map[string]chat.Tool
	loaded   map[string]bool
}

func readTools(list wire.Field) toolbox {
	box := toolbox{deferred: map[string]chat.Tool{}, loaded: map[string]bool{}}
	var searchesWeb, searchesTools bool
	for item := range list.Items() {
		item.Ignore("cache_control", "eager_input_streaming", "allowed_callers")
		if kind := item.Get("type").Text(); kind != "" && kind != "custom" {
			if vendorTool.MatchString(kind) {
				item.Get("type").Refuse(wire.NoVendorTool, wire.Quote(kind))
			}
			wire.LogIgnored("hosted tool", kind)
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
		if searchesTools { // The server was to find them, so no reference will ever come.
			box.tools[i].Unlisted = false
		} else if tool.Unlisted {
			box.deferred[tool.Name] = tool
		}
	}
	return box
}

var vendorTool = regexp.MustCompile(`^(bash|browser|computer|memory|text_editor)_`)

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
func (b toolbox) load(name string) string {
	tool, deferred := b.deferred[name]
	text := "The tool " + name + " can be called now."
	if !deferred || b.loaded[name] {
		return text
	}
	b.loaded[name] = true
	definition := chat.NewObject().
		With("name", chat.NewString(name)).
		With("description", chat.NewString(tool.Description)).
		With("parameters", tool.Parameters)
	return text + " Its definition: " + definition.String()
}

func (b toolbox) callable() []chat.Tool {
	var tools []chat.Tool
	for _, tool := range b.tools {
		if !tool.Unlisted || b.loaded[tool.Name] {
			tools = append(tools, tool)
		}
	}
	return tools
}
