package parser

// gemma is Gemma 4's call, with bare keys and a token for quotes.
var gemma = &Format{
	names:  []string{"gemma4"},
	marker: "<|tool_call>",
	open:   lit("<|tool_call>call:"), follow: lit("{"), tail: lit("<tool_call|>"), next: lit("<|tool_call>call:"),
	arguments: &verbatimSyntax{quote: `<|"|>`},
}

var gemmaFrame = Frame{open: "<|channel>thought", close: "<channel|>", beforeClose: "\n"}
