package parser

var commandRName = seq(loose(`{~"tool_call_id": "`), index, loose(`", "tool_name": "`))

// commandR is a JSON list of numbered calls between markers.
var commandR = &Format{
	names:  []string{"command_r", "cohere_command3"},
	marker: "<|START_ACTION|>",
	open:   seq(loose("<|START_ACTION|>~[\n    "), commandRName), named: loose(`", "parameters": `), tail: loose("~}"),
	next: seq(loose(",\n    "), commandRName), close: loose("\n]~<|END_ACTION|>"),
	quotedName: true, arguments: jsonObject{},
}

var commandRFrame = Frame{
	open: "<|START_THINKING|>", close: "<|END_THINKING|>",
	answerOpen: usually(lit("<|START_RESPONSE|>")), answerClose: "<|END_RESPONSE|>",
}
