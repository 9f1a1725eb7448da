package responses

import (
	"crypto/rand"
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

// The types of output item.
const (
	reasoningItem = "reasoning"
	messageItem   = "message"
	functionCall  = "function_call"
	customCall    = "custom_tool_call"
)

// The statuses of a response or an item.
const (
	inProgress = "in_progress"
	completed  = "completed"
	incomplete = "incomplete"
	failed     = "failed"
)

type response struct {
	ID         string     `json:"id"`
	Object     string     `json:"object"`
	Created    int64      `json:"created_at"`
	Model      string     `json:"model"`
	Status     string     `json:"status"`
	Error      *failure   `json:"error"`
	Incomplete *shortfall `json:"incomplete_details"`
	Output     []item     `json:"output"`
	Usage      *usage     `json:"usage"`
	settings
}

type failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

type shortfall struct {
	Reason string `json:"reason"`
}

type usage struct {
	Input        int `json:"input_tokens"`
	Output       int `json:"output_tokens"`
	Total        int `json:"total_tokens"`
	InputDetails struct {
		Cached  int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
	OutputDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"output_tokens_details"`
}

func newUsage(u chat.Usage) *usage {
	out := &usage{Input: u.Prompt, Output: u.Completion, Total: u.Prompt + u.Completion}
	out.InputDetails.Cached, out.OutputDetails.Reasoning = u.Cached, u.Reasoning
	return out
}

type item struct {
	Type   string `json:"type"`
	ID     string `json:"id"`
	Status string `json:"status"`

	Summary []part `json:"summary,omitzero"`
	Carrier string `json:"encrypted_content,omitzero"`

	Role    chat.Role `json:"role,omitzero"`
	Content []part    `json:"content,omitzero"`

	CallID    string  `json:"call_id,omitzero"`
	Namespace string  `json:"namespace,omitzero"`
	Name      string  `json:"name,omitzero"`
	Arguments *string `json:"arguments,omitzero"`
	Input     *string `json:"input,omitzero"`
}

type part struct {
	Type        string              `json:"type"`
	Text        string              `json:"text"`
	Annotations []string            `json:"annotations,omitzero"`
	Logprobs    []wire.TokenLogprob `json:"logprobs,omitzero"`
}

func summaryPart(text string) part { return part{Type: "summary_text", Text: text} }

func textPart(text string, logprobs []chat.Logprob) part {
	return part{Type: "output_text", Text: text, Annotations: []string{}, Logprobs: newLogprobs(logprobs)}
}

// newLogprobs never returns nil, because the field is required.
func newLogprobs(tokens []chat.Logprob) []wire.TokenLogprob {
	return append([]wire.TokenLogprob{}, wire.NewLogprobs(tokens)...)
}

// A draft is the item that is being written.
type draft struct {
	item
	function string // A call's name as the model knows it.
	text     strings.Builder
	logprobs []chat.Logprob
}

func newThought() *draft {
	return &draft{item: item{Type: reasoningItem, ID: "rs_" + rand.Text(), Status: inProgress, Summary: []part{}}}
}

func newText() *draft {
	return &draft{item: item{Type: messageItem, ID: "msg_" + rand.Text(), Status: inProgress, Role: chat.Assistant, Content: []part{}}}
}

func newCall(start chat.Event, from origin) *draft {
	d := &draft{function: start.CallName, item: item{Status: inProgress, CallID: start.CallID, Namespace: from.namespace, Name: from.name}}
	if from.custom {
		d.Type, d.ID, d.Input = customCall, "ctc_"+rand.Text(), new("")
	} else {
		d.Type, d.ID, d.Arguments = functionCall, "fc_"+rand.Text(), new("")
	}
	return d
}

// finish returns the finished item, and its share of the assistant's message.
func (d *draft) finish(status string) (item, chat.Message) {
	whole, text := d.item, d.text.String()
	whole.Status = status
	switch d.Type {
	case reasoningItem:
		whole.Summary, whole.Carrier = []part{summaryPart(text)}, wire.Carrier(text)
		return whole, chat.Message{Reasoning: text}
	case messageItem:
		whole.Content = []part{textPart(text, d.logprobs)}
		return whole, chat.Message{Text: text}
	}
	call := chat.Call{ID: d.CallID, Name: d.function, Arguments: text}
	if d.Type == functionCall {
		whole.Arguments = &text
	} else {
		whole.Input = new(wire.Arguments(call).Get(inputArgument).Text())
	}
	return whole, chat.Message{Calls: []chat.Call{call}}
}
