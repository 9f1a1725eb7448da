package parser

var (
	xlam    = jsonList("", nil, "xlam")
	granite = jsonList("<|tool_call|>", []string{"<|tool_call|>", "JSON list"}, "granite")
)

var graniteFrame = Frame{open: "<think>", close: "</think>", wrapOpen: "<response>", wrapClose: "</response>"}

// jsonList is a JSON list of calls, after a marker if there is one.
func jsonList(marker string, hints []string, name string) *Format {
	open := loose("[~")
	if marker != "" {
		open = seq(lit(marker), space, open)
	}
	return &Format{
		names: []string{name}, hints: hints, marker: marker,
		open: seq(open, jsonName), named: jsonArguments, tail: loose("~}"),
		next: seq(loose(", "), jsonName), close: loose("~]"),
		quotedName: true, arguments: jsonObject{},
	}
}
