package trial

import (
	"cmp"
	"slices"
	"strings"

	"tcserve/chat"
)

// A Transcript is all that happened in a trial, which is enough to judge it.
type Transcript struct {
	Steps []Step `json:"steps"`
	// Answered says that the last step is the model's last word, and that it was not stopped.
	Answered bool `json:"answered,omitzero"`
	// ServerError is why a request failed. The trial then says nothing about the model.
	ServerError string `json:"server_error,omitzero"`
}

// A Step is one reply, and what came of it.
type Step struct {
	// Told is what the agent said just before, other than the prompt and the results of calls.
	Told    string `json:"told,omitzero"`
	Thought string `json:"thought,omitzero"`
	Text    string `json:"text,omitzero"`
	// Calls are the reply's own, or those that its text, plan or program came to.
	Calls []Call `json:"calls,omitempty"`
	// Cut says that the reply hit the token limit.
	Cut bool `json:"cut,omitzero"`
	// Unreadable is why the agent could make no call of the reply.
	Unreadable string `json:"unreadable,omitzero"`
	// Crash is why a program stopped, after it had made a call.
	Crash string `json:"crash,omitzero"`

	PromptTokens int     `json:"prompt_tokens"`
	Tokens       int     `json:"tokens"`
	Seconds      float64 `json:"seconds"`
}

// A Call is one use of a tool.
type Call struct {
	Name string `json:"name"`
	// Arguments are as the model wrote them.
	Arguments string `json:"arguments"`
	// Mended is what the tool got, if the guard changed them.
	Mended  string  `json:"mended,omitzero"`
	Outcome Outcome `json:"outcome,omitzero"`
	Result  string  `json:"result,omitzero"`
}

// An Outcome is how far a call came. That of a call in a cut reply is empty.
type Outcome string

// The outcomes.
const (
	Refused Outcome = "refused" // It never reached the tool.
	Failed  Outcome = "failed"  // The tool gave an error.
	Done    Outcome = "done"
)

// Object returns the arguments, after any mending, if they are a JSON object. Servers send no text
// at all for a call without arguments.
func (c Call) Object() (chat.JSON, bool) {
	arguments, err := chat.ParseJSON(cmp.Or(c.Mended, strings.TrimSpace(c.Arguments), "{}"))
	return arguments, err == nil && arguments.Kind() == chat.Object
}

// Slipped reports whether some of the reply could not be passed to a tool.
func (s Step) Slipped() bool {
	return s.Cut || s.Unreadable != "" || slices.ContainsFunc(s.Calls, func(c Call) bool { return c.Outcome == Refused })
}
