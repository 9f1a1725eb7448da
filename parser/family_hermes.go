package parser

// jsonName and jsonArguments are the markup before and after the name in {"name": "f", "arguments": {}}.
var (
	jsonName      = loose(`{~"name": "`)
	jsonArguments = loose(`", "arguments": `)
)

// hermes is a JSON object between tags, once for each call. Models sometimes leave out the closing tag.
var hermes = &Format{
	names:  []string{"hermes", "qwen25", "granite4"},
	hints:  []string{"<tool_call>", "</tool_call>", "arguments"},
	marker: "<tool_call>",
	open:   seq(loose("<tool_call>\n"), jsonName), named: jsonArguments,
	tail:       seq(loose("~}"), usually(loose("\n</tool_call>"))),
	next:       seq(loose("\n<tool_call>\n"), jsonName),
	quotedName: true, arguments: jsonObject{},
}
