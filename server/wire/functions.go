package wire

import (
	"cmp"
	"fmt"

	"tcserve/chat"
)

// Tool reads what the declaration of a tool has in every API.
func Tool(declaration, schema Field) chat.Tool {
	name := declaration.Get("name").Required()
	NoteTool(name.Text(), name, schema)
	return chat.Tool{Name: name.Text(), Description: declaration.Get("description").Text(), Parameters: schema.Object()}
}

// Functions reads a list of tools in the form of Chat Completions, which Ollama shares.
func Functions(list Field) []chat.Tool {
	var tools []chat.Tool
	for item := range list.Items() {
		function, ok := functionOf(item)
		if !ok {
			continue
		}
		tool := Tool(function, function.Get("parameters"))
		tool.Strict = function.Get("strict").BoolOr(item.Get("strict").BoolOr(false))
		tools = append(tools, tool)
	}
	return tools
}

// functionOf returns the function that a tool declares or names. A tool that the vendor would
// run, such as web search, has none and is skipped: the client expects no call to it.
func functionOf(tool Field) (Field, bool) {
	kind, function := tool.Get("type"), tool.Get("function")
	switch name := kind.Text(); {
	case name == "function" || name == "":
		return function.Required(), true
	case name == "custom":
		kind.Refuse("custom tools are not supported; declare a function with one string argument")
	case function.IsSet():
		kind.Expected(`"function"`)
	default:
		LogIgnored("hosted tool", name)
	}
	return function, false
}

var toolModes = map[string]chat.ToolMode{"auto": chat.ToolsAuto, "none": chat.ToolsNone, "required": chat.ToolsRequired}

// FunctionChoice reads a tool_choice in the form of Chat Completions.
func FunctionChoice(choice Field) chat.ToolChoice {
	if choice.Kind() != chat.Object {
		return chat.ToolChoice{Mode: toolModes[OneOf(choice, "auto", "none", "required")]}
	}
	if OneOf(choice.Get("type"), "function", "allowed_tools") == "allowed_tools" {
		return AllowedTools(choice.Get("allowed_tools").Required(), func(tool Field) []string {
			if function, ok := functionOf(tool); ok {
				return []string{function.Get("name").Required().Text()}
			}
			return nil
		})
	}
	name := choice.Get("name") // Where Responses has it, and the AI SDK's Ollama provider.
	if function := choice.Get("function"); function.IsSet() || !name.IsSet() {
		name = function.Required().Get("name").Required()
	}
	return chat.ToolChoice{Mode: chat.ToolsRequired, Names: []string{name.Text()}}
}

// AllowedTools reads OpenAI's choice of several tools. Names returns the functions that an entry stands for.
func AllowedTools(allowed Field, names func(tool Field) []string) chat.ToolChoice {
	choice := chat.ToolChoice{Mode: toolModes[OneOf(allowed.Get("mode"), "auto", "required")]}
	list := allowed.Get("tools").Required()
	for item := range list.Items() {
		choice.Names = append(choice.Names, names(item)...)
	}
	if len(choice.Names) > 0 {
		return choice
	}
	if choice.Mode == chat.ToolsRequired {
		list.Refuse("must name a function when a call is required")
	}
	return chat.ToolChoice{Mode: chat.ToolsNone}
}

// PastCall reads a call in the history. It takes any arguments at all: refusing a broken call
// would refuse every later request of the conversation too.
func PastCall(id string, name, arguments Field) chat.Call {
	call := chat.Call{ID: id, Name: name.Required().Text(), Arguments: "{}"}
	if arguments.Kind() == chat.String {
		call.Arguments = arguments.Text()
	} else if arguments.IsSet() {
		call.Arguments = arguments.JSON().String()
	}
	return call
}

// Arguments returns the arguments of a whole call, for an API that gives them as an object. The
// grammar leaves only their depth to go wrong, and that fails the reply through [chat.Contain].
func Arguments(call chat.Call) chat.JSON {
	arguments, err := chat.ParseJSON(cmp.Or(call.Arguments, "{}"))
	if err != nil {
		panic(&chat.Error{Kind: chat.Internal, Message: fmt.Sprintf("the model wrote arguments that are not JSON of at most %d levels", chat.MaxJSONDepth)})
	}
	return arguments
}

// PastCalls reads a message's tool_calls in the form of Chat Completions.
func PastCalls(list Field) []chat.Call {
	var calls []chat.Call
	for call := range list.Items() {
		OneOf(call.Get("type"), "function")
		function := call.Get("function").Required()
		call.Ignore("index")
		function.Ignore("index")
		calls = append(calls, PastCall(call.Get("id").Text(), function.Get("name"), function.Get("arguments")))
	}
	return calls
}

// NoWebSearch refuses a request whose only tool is the vendor's web search. The client would
// present whatever the model made up as search results.
const NoWebSearch = "web search is not supported: tcserve does not reach the web"

// NoVendorTool refuses a tool that the client would run, but whose definition only the vendor's
// models know. Skipping it would leave the model without a tool that the client counts on.
const NoVendorTool = "the tool %s is not supported: only its vendor's models know it, so declare it with a name and a schema"
