package parser

import (
	"strings"

	"tcserve/chat"
)

// Prompted is the format for models whose template has none: a JSON list between tags, which
// SmolLM2 was trained on and other models pick up from [Instructions].
var Prompted = &Format{
	names:  []string{"prompted"},
	marker: "<tool_call>",
	open:   seq(loose("<tool_call>~[~"), jsonName), named: jsonArguments, tail: loose("~}"),
	next: seq(loose("~, "), jsonName), close: loose("~]~</tool_call>"),
	quotedName: true, arguments: jsonObject{},
	noCalls: new(loose("<tool_call>~[~]~</tool_call>")),
}

// Instructions returns system text that lists the tools and teaches the [Prompted] format.
func Instructions(tools []chat.Tool) string {
	listed := make([]chat.JSON, len(tools))
	for i, t := range tools {
		function := chat.NewObject().With("name", chat.NewString(t.Name)).With("description", chat.NewString(t.Description))
		if !t.Parameters.IsZero() {
			function = function.With("parameters", t.Parameters)
		}
		listed[i] = chat.NewObject().With("type", chat.NewString("function")).With("function", function)
	}
	return `You are an expert at calling functions. You are given a question and a set of functions that you can call.
Based on the question, make one or more function/tool calls to get it done.
If none of the functions fits, or the question lacks a required parameter, say so in plain words.

You have access to these tools:
<tools>` + chat.NewArray(listed...).Spaced() + `</tools>

Tool calls MUST strictly follow the format below, with NO other text. Make sure that each parameter has the correct type.
<tool_call>[
{"name": "func_name1", "arguments": {"argument1": "value1", "argument2": "value2"}},
... (more tool calls if needed)
]</tool_call>`
}

// PromptedResult returns a tool's result as user text, for templates with no place for one.
func PromptedResult(name, result string) string {
	return strings.TrimSpace("The tool "+name) + " returned:\n<tool_response>\n" + result +
		"\n</tool_response>\nUse this to answer in plain words, or call another tool if you need more."
}
