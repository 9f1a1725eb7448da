package parser

// kimi has the name only inside an id such as functions.f:0.
var kimi = &Format{
	names:  []string{"kimi_k2"},
	hints:  []string{"<|tool_calls_section_begin|>"},
	marker: "<|tool_calls_section_begin|>",
	open:   loose("<|tool_calls_section_begin|>~<|tool_call_begin|>functions."),
	named:  seq(lit(":"), index, lit("<|tool_call_argument_begin|>")), tail: lit("<|tool_call_end|>"),
	next: loose("~<|tool_call_begin|>functions."), close: loose("~<|tool_calls_section_end|>"),
	arguments: jsonObject{},
}
