package openai

import (
	"tcserve/chat"
	"tcserve/server/wire"
)

func readTools(list wire.Field) []chat.Tool {
	var tools []chat.Tool
	for item := range list.Items() {
		function, ok := functionOf(item)
		if !ok {
			continue
		}
		tools = append(tools, chat.Tool{
			Name:        function.Get("name").Required().Text(),
			Description: function.Get("description").Text(),
			Parameters:  function.Get("parameters").Object(),
			Strict:      function.Get("strict").BoolOr(item.Get("strict").BoolOr(false)),
		})
	}
	return tools
}

// functionOf returns the function that a tool declares or names. A tool that the vendor would
// run, such as web search, has none and is skipped: the client expects no call to it.
func functionOf(tool wire.Field) (wire.Field, bool) {
	kind, function := tool.Get("type"), tool.Get("function")
	switch name := kind.Text(); {
	case name == "function" || name == "":
		return function.Required(), true
	case name == "custom":
		kind.Refuse("custom tools are not supported; declare a function with one string argument")
	case function.IsSet():
		kind.Expected(`"function"`)
	default:
		wire.LogIgnored("hosted tool", name)
	}
	return function, false
}

var toolModes = map[string]chat.ToolMode{"auto": chat.ToolsAuto, "none": chat.ToolsNone, "required": chat.ToolsRequired}

func readToolChoice(choice wire.Field) chat.ToolChoice {
	if choice.Kind() != chat.Object {
		return chat.ToolChoice{Mode: toolModes[wire.OneOf(choice, "auto", "none", "required")]}
	}
	if wire.OneOf(choice.Get("type"), "function", "allowed_tools") == "allowed_tools" {
		return readAllowedTools(choice.Get("allowed_tools").Required())
	}
	name := choice.Get("function").Required().Get("name").Required().Text()
	return chat.ToolChoice{Mode: chat.ToolsRequired, Names: []string{name}}
}

func readAllowedTools(allowed wire.Field) chat.ToolChoice {
	choice := chat.ToolChoice{Mode: toolModes[wire.OneOf(allowed.Get("mode"), "auto", "required")]}
	list := allowed.Get("tools").Required()
	for item := range list.Items() {
		if function, ok := functionOf(item); ok {
			choice.Names = append(choice.Names, function.Get("name").Required().Text())
		}
	}
	if len(choice.Names) > 0 {
		return choice
	}
	if choice.Mode == chat.ToolsRequired {
		list.Refuse("must name a function when a call is required")
	}
	return chat.ToolChoice{Mode: chat.ToolsNone}
}
