package parser

var (
	qwenTags = functionTags("tool_call", "\n", "qwen3_coder", "qwen3_xml")
	seedTags = functionTags("seed:tool_call", "", "seed_oss")
)

// functionTags is a function tag that holds parameter tags. Models sometimes leave out the outer tag.
func functionTags(outer, pad string, names ...string) *Format {
	open := seq(usually(lit("<"+outer+">\n")), lit("<function="))
	return &Format{
		names:  names,
		marker: "<" + outer + ">",
		open:   open, named: lit(">\n"), tail: usually(lit("\n</" + outer + ">")), next: seq(gap("\n"), open),
		arguments: tags{
			keyOpen: lit("<parameter="), keyClose: lit(">"),
			pad: pad, closer: lit("</parameter>"), between: "\n", end: lit("</function>"),
		},
	}
}
