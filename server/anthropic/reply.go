package anthropic

import (
	"crypto/rand"

	"tcserve/chat"
	"tcserve/server/wire"
)

type message struct {
	ID      string    `json:"id"`
	Type    string    `json:"type"`
	Role    chat.Role `json:"role"`
	Model   string    `json:"model"`
	Content []block   `json:"content"`
	ending
	Usage usage `json:"usage"`
}

// newMessage returns the message as it is before the turn runs.
func newMessage(turn chat.Turn) message {
	return message{ID: "msg_" + rand.Text(), Type: "message", Role: chat.Assistant, Model: turn.Model(), Usage: usage{Input: turn.PromptTokens()}}
}

// with returns the finished message. It leaves out a call that was cut short, whose input is no object.
func (m message) with(reply *chat.Reply) any {
	said := reply.Message()
	if said.Reasoning != "" {
		m.Content = append(m.Content, thinkingBlock(said.Reasoning, wire.Carrier(said.Reasoning)))
	}
	if said.Text != "" {
		m.Content = append(m.Content, textBlock(said.Text))
	}
	for _, call := range reply.WholeCalls() {
		m.Content = append(m.Content, callBlock(call))
	}
	m.ending, m.Usage = newEnding(reply.Finish, reply.Stop), newUsage(reply.Usage)
	return m
}

// A block is a piece of content, or a delta to one.
type block struct {
	Type      string    `json:"type"`
	Text      *string   `json:"text,omitzero"`
	Thinking  *string   `json:"thinking,omitzero"`
	Signature *string   `json:"signature,omitzero"`
	ID        string    `json:"id,omitzero"`
	Name      string    `json:"name,omitzero"`
	Input     chat.JSON `json:"input,omitzero"`
	Partial   *string   `json:"partial_json,omitzero"`
}

// The types of block.
const (
	thinkingType = "thinking"
	textType     = "text"
	callType     = "tool_use"
)

func thinkingBlock(thought, signature string) block {
	return block{Type: thinkingType, Thinking: &thought, Signature: &signature}
}

func textBlock(s string) block { return block{Type: textType, Text: &s} }

func callBlock(call chat.Call) block {
	return block{Type: callType, ID: call.ID, Name: call.Name, Input: wire.Arguments(call)}
}

type ending struct {
	Reason   *string `json:"stop_reason"`
	Sequence *string `json:"stop_sequence"`
}

var stopReasons = map[chat.Finish]string{chat.FinishStop: "end_turn", chat.FinishCalls: "tool_use", chat.FinishLength: "max_tokens"}

func newEnding(finish chat.Finish, stop string) ending {
	if finish == chat.FinishStop && stop != "" {
		return ending{Reason: new("stop_sequence"), Sequence: &stop}
	}
	return ending{Reason: new(stopReasons[finish])}
}

// A usage splits the prompt: clients add the three input fields up.
type usage struct {
	Input         int `json:"input_tokens"`
	CacheRead     int `json:"cache_read_input_tokens"`
	CacheCreation int `json:"cache_creation_input_tokens"`
	Output        int `json:"output_tokens"`
	OutputDetails struct {
		Thinking int `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

func newUsage(u chat.Usage) usage {
	out := usage{Input: u.Prompt - u.Cached, CacheRead: u.Cached, Output: u.Completion}
	out.OutputDetails.Thinking = u.Reasoning
	return out
}
