package parser

// miniMax is one block of invoke tags, which hold parameter tags.
var miniMax = &Format{
	names:  []string{"minimax_m2"},
	marker: "<minimax:tool_call>",
	open:   lit("<minimax:tool_call>\n<invoke name=\""), named: lit("\">\n"),
	next: lit("\n<invoke name=\""), close: lit("\n</minimax:tool_call>"),
	arguments: tags{
		keyOpen: lit(`<parameter name="`), keyClose: lit(`">`),
		closer: lit("</parameter>"), between: "\n", end: lit("</invoke>"),
	},
}
