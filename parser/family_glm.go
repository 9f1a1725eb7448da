package parser

// glm is a name followed by key and value tags. GLM 4.7 leaves out the line breaks.
var glm = &Format{
	names:  []string{"glm45", "glm47"},
	marker: "<tool_call>",
	open:   lit("<tool_call>"), named: gap("\n"), next: loose("\n<tool_call>"),
	follow: alt(lit("<arg_key>"), lit("</tool_call>")),
	arguments: tags{
		keyOpen: lit("<arg_key>"), keyClose: loose("</arg_key>\n<arg_value>"),
		closer: lit("</arg_value>"), between: "\n", end: lit("</tool_call>"),
	},
}
