package parser

const harmonyNextMessage = "<|end|><|start|>assistant"

var harmonyChannel = seq(lit("<|channel|>"), alt(lit("commentary"), lit("analysis")))

// harmony is gpt-oss's message to a function, with the recipient before or after the channel. The
// token that closes it also ends the turn, so a reply has one call.
var harmony = &Format{
	names: []string{"harmony", "openai"},
	open:  seq(rarely(harmonyChannel), lit(" to=functions.")),
	named: seq(
		usually(harmonyChannel),
		alt(lit(" json"), lit(" <|constrain|>json"), lit("<|constrain|>json"), pattern{}),
		lit("<|message|>"),
	),
	next:      never,
	arguments: jsonObject{},
}

// harmonyFrame reads commentary that is addressed to nobody as part of the answer.
var harmonyFrame = Frame{
	open: "<|channel|>analysis<|message|>", close: harmonyNextMessage,
	answerOpen:  seq(lit("<|channel|>"), alt(lit("final"), lit("commentary")), lit("<|message|>")),
	answerClose: harmonyNextMessage,
}
