// Package chat is the neutral form of a conversation: what every API is translated into, and
// the stream of events that every reply is translated from.
//
// It knows nothing of wire formats or models. Schemas stay ordered [JSON] throughout.
package chat

// A Request asks for the assistant's next message.
type Request struct {
	Model    string
	Messages []Message
	// Raw, if set, replaces the messages and tools. The whole reply is then text.
	Raw *RawPrompt

	Tools      []Tool
	ToolChoice ToolChoice
	SingleCall bool // At most one call in the reply.
	// PromptTools asks for tcserve's own call format on a model that has a native one.
	PromptTools bool
	// Unconstrained turns the grammar off. Calls come as the model wrote them, or else as text.
	Unconstrained bool

	Answer   Answer
	Thinking Thinking
	// TemplateVariables is an object of extra variables for the chat template.
	TemplateVariables JSON

	Sampling  Sampling
	MaxTokens int // Zero means all the room that the window has left.
	Stop      []string

	Logprobs    bool
	TopLogprobs int
}

// A RawPrompt is a prompt that the client has laid out itself, as text or else as tokens.
// Control tokens that the text spells are real.
type RawPrompt struct {
	Text   string
	Tokens []int32
}

// A Role says who wrote a message.
type Role string

// The roles.
const (
	System     Role = "system"
	Developer  Role = "developer"
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// A Message is one turn of a conversation, with its content parts joined.
type Message struct {
	Role Role
	Text string

	Reasoning string // Of an assistant.
	Calls     []Call // Of an assistant.

	CallID string // Of a tool result: the call that it answers, if the client says.
	Name   string // Of a tool result, the tool; otherwise the speaker. Often empty.
}

// A Call is one use of a tool.
type Call struct {
	ID   string
	Name string
	// Arguments is the text of a JSON object. In a client's history it may be anything.
	Arguments string
}

// A Tool is a function that the model may call.
type Tool struct {
	Name        string
	Description string
	Parameters  JSON // A JSON Schema; absent for a tool without arguments.
	Strict      bool // Enforce value constraints as well as the structure.
	// Unlisted keeps a tool out of the prompt's list, because a message defines it.
	Unlisted bool
	// Input, if set, is the grammar of the tool's only argument, which is a string.
	Input *InputGrammar
}

// An InputGrammar is the source of a grammar for a string.
type InputGrammar struct {
	Regex  bool // It is a regular expression. Otherwise it is in Lark.
	Source string
}

// A ToolChoice says whether the reply calls tools, and which. All of a request's tools
// reach the prompt whatever the choice, so that changing it keeps the cached prefix.
type ToolChoice struct {
	Mode  ToolMode
	Names []string // The tools that may be called; empty means all.
}

// A ToolMode says whether a reply may or must call a tool.
type ToolMode uint8

// The tool modes.
const (
	ToolsAuto ToolMode = iota
	ToolsNone
	ToolsRequired
)

// An Answer constrains the text of a reply, but not its thought or calls. At most one of
// Schema and Grammar is set.
type Answer struct {
	Schema  JSON
	Strict  bool   // As for a tool.
	Grammar string // GBNF.
}

// Thinking controls the thought before a reply. The zero value leaves it to the model.
type Thinking struct {
	Enabled *bool
	Effort  Effort
	Budget  *int // In tokens; overrides the effort's budget.
}

// An Effort names an amount of thought.
type Effort string

// The efforts, from least to most.
const (
	EffortNone    Effort = "none"
	EffortMinimal Effort = "minimal"
	EffortLow     Effort = "low"
	EffortMedium  Effort = "medium"
	EffortHigh    Effort = "high"
	EffortXHigh   Effort = "xhigh"
	EffortMax     Effort = "max"
)

// Efforts lists the efforts from least to most.
var Efforts = []Effort{EffortNone, EffortMinimal, EffortLow, EffortMedium, EffortHigh, EffortXHigh, EffortMax}

// Sampling holds the settings that a request gave. A nil field takes the model's default.
type Sampling struct {
	Temperature *float64
	TopP        *float64
	TopK        *int // Zero or less keeps every token.
	MinP        *float64
	Seed        *int64

	PresencePenalty  *float64
	FrequencyPenalty *float64
	RepeatPenalty    *float64

	LogitBias map[int32]float64 // By token id; -100 or less bans the token.
}
