package openai

import (
	"crypto/rand"
	"time"

	"tcserve/chat"
	"tcserve/server/wire"
)

// A head is what a completion and all of its chunks start with.
type head struct {
	ID      string `json:"id"`
	Created int64  `json:"created"`
	Model   string `json:"model"`
}

func newHead(prefix, model string) head {
	return head{ID: prefix + rand.Text(), Created: time.Now().Unix(), Model: model}
}

// An envelope is a completion or a chunk, of a chat or a text. Only their choices differ.
type envelope[Choice any] struct {
	head
	Object  string   `json:"object"`
	Choices []Choice `json:"choices"`
	Usage   *usage   `json:"usage,omitzero"`
}

// endStream sends the usage in a chunk without choices, if it is wanted, and then the end mark.
func endStream[Choice any](out *wire.Frames, empty envelope[Choice], includeUsage bool, u chat.Usage) {
	if includeUsage {
		empty.Usage = newUsage(u)
		out.Data(empty)
	}
	out.RawData([]byte("[DONE]"))
}

type choice struct {
	Index        int       `json:"index"`
	Message      message   `json:"message"`
	Logprobs     *logprobs `json:"logprobs"`
	FinishReason string    `json:"finish_reason"`
}

type message struct {
	Role      chat.Role  `json:"role"`
	Content   *string    `json:"content"`
	Refusal   *string    `json:"refusal"`
	Reasoning string     `json:"reasoning_content,omitzero"`
	ToolCalls []toolCall `json:"tool_calls,omitzero"`
}

// A toolCall is a whole call, or with an Index a piece of one.
type toolCall struct {
	Index    *int     `json:"index,omitzero"`
	ID       string   `json:"id,omitzero"`
	Type     string   `json:"type,omitzero"`
	Function function `json:"function"`
}

type function struct {
	Name      string `json:"name,omitzero"`
	Arguments string `json:"arguments"`
}

var finishReasons = map[chat.Finish]string{chat.FinishStop: "stop", chat.FinishCalls: "tool_calls", chat.FinishLength: "length"}

func newCompletion(h head, reply *chat.Reply, withLogprobs bool) envelope[choice] {
	only := choice{Message: newMessage(reply), FinishReason: finishReasons[reply.Finish]}
	if withLogprobs {
		only.Logprobs = newLogprobs(reply.Logprobs)
	}
	return envelope[choice]{head: h, Object: "chat.completion", Choices: []choice{only}, Usage: newUsage(reply.Usage)}
}

// newMessage leaves out a call that was cut short, which some clients would patch up and run.
func newMessage(reply *chat.Reply) message {
	m, calls := reply.Message(), reply.WholeCalls()
	out := message{Role: chat.Assistant, Reasoning: m.Reasoning}
	if m.Text != "" || len(calls) == 0 {
		out.Content = &m.Text
	}
	for _, call := range calls {
		out.ToolCalls = append(out.ToolCalls, newToolCall(call))
	}
	return out
}

func newToolCall(c chat.Call) toolCall {
	return toolCall{ID: c.ID, Type: "function", Function: function{Name: c.Name, Arguments: c.Arguments}}
}

type usage struct {
	Prompt        int `json:"prompt_tokens"`
	Completion    int `json:"completion_tokens"`
	Total         int `json:"total_tokens"`
	PromptDetails struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

func newUsage(u chat.Usage) *usage {
	out := &usage{Prompt: u.Prompt, Completion: u.Completion, Total: u.Prompt + u.Completion}
	out.PromptDetails.Cached = u.Cached
	out.CompletionDetails.Reasoning = u.Reasoning
	return out
}

type logprobs struct {
	Content []wire.TokenLogprob  `json:"content"`
	Refusal *[]wire.TokenLogprob `json:"refusal"`
}

func newLogprobs(tokens []chat.Logprob) *logprobs {
	return &logprobs{Content: wire.NewLogprobs(tokens)}
}
