package parser

const (
	deepSeekBegin, deepSeekEnd         = "<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"
	deepSeekCallBegin, deepSeekCallEnd = "<｜tool▁call▁begin｜>", "<｜tool▁call▁end｜>"
	deepSeekSeparator                  = "<｜tool▁sep｜>"
)

// deepSeekV3, which R1 shares, fences the JSON.
var deepSeekV3 = &Format{
	names:  []string{"deepseek_v3"},
	hints:  []string{deepSeekBegin, "```json"},
	marker: deepSeekBegin,
	open:   lit(deepSeekBegin + deepSeekCallBegin + "function" + deepSeekSeparator),
	named:  lit("\n```json\n"), tail: lit("\n```" + deepSeekCallEnd),
	next: loose("\n" + deepSeekCallBegin + "function" + deepSeekSeparator), close: loose("~" + deepSeekEnd),
	arguments: jsonObject{},
}

var deepSeekV31 = &Format{
	names:  []string{"deepseek_v31"},
	marker: deepSeekBegin,
	open:   lit(deepSeekBegin + deepSeekCallBegin), named: lit(deepSeekSeparator), tail: lit(deepSeekCallEnd),
	next: lit(deepSeekCallBegin), close: lit(deepSeekEnd),
	arguments: jsonObject{},
}

// deepSeekV32 is tags, with an attribute that says whether a value is a string.
var deepSeekV32 = &Format{
	names:  []string{"deepseek_v32"},
	marker: "<｜DSML｜function_calls>",
	open:   lit("<｜DSML｜function_calls>\n<｜DSML｜invoke name=\""), named: lit("\">\n"),
	next: lit("\n<｜DSML｜invoke name=\""), close: lit("\n</｜DSML｜function_calls>"),
	arguments: tags{
		keyOpen: lit(`<｜DSML｜parameter name="`), keyClose: lit(`" string="true">`), typedClose: new(lit(`" string="false">`)),
		closer: lit("</｜DSML｜parameter>"), between: "\n", end: lit("</｜DSML｜invoke>"),
	},
}
