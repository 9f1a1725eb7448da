package parser

// lfm is a Python list of calls between markers.
var lfm = &Format{
	names:  []string{"lfm2"},
	hints:  []string{"List of tools: ", "<|im_start|>"},
	marker: "<|tool_call_start|>",
	open:   lit("<|tool_call_start|>["), follow: lit("("), next: comma, close: lit("]<|tool_call_end|>"),
	arguments: keywordArguments{},
}

// pythonic is the same list with no markers.
var pythonic = &Format{
	names: []string{"pythonic", "llama4_pythonic"},
	open:  lit("["), follow: lit("("), next: comma, close: lit("]"),
	arguments: keywordArguments{},
}
