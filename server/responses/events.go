package responses

import (
	"tcserve/chat"
	"tcserve/server/wire"
)

type event struct {
	Type     string    `json:"type"`
	Sequence int       `json:"sequence_number"`
	Response *response `json:"response,omitzero"`

	ItemID       string `json:"item_id,omitzero"`
	OutputIndex  *int   `json:"output_index,omitzero"`
	ContentIndex *int   `json:"content_index,omitzero"`
	SummaryIndex *int   `json:"summary_index,omitzero"`

	Item      *item               `json:"item,omitzero"`
	Part      *part               `json:"part,omitzero"`
	Delta     *string             `json:"delta,omitzero"`
	Text      *string             `json:"text,omitzero"`
	Name      string              `json:"name,omitzero"`
	Arguments *string             `json:"arguments,omitzero"`
	Input     *string             `json:"input,omitzero"`
	Logprobs  []wire.TokenLogprob `json:"logprobs,omitzero"`
}

func (b *builder) send(out *wire.Frames, name string, e event) {
	if out == nil {
		return
	}
	e.Type, e.Sequence = "response."+name, b.sent
	out.Event(e.Type, e)
	b.sent++
}

// sendWithin sends an event about the inside of the open item, which has at most one part.
func (b *builder) sendWithin(out *wire.Frames, name string, e event) {
	e.ItemID, e.OutputIndex = b.open.ID, new(len(b.response.Output))
	switch b.open.Type {
	case reasoningItem:
		e.SummaryIndex = new(0)
	case messageItem:
		e.ContentIndex = new(0)
	}
	b.send(out, name, e)
}

func (b *builder) announce(out *wire.Frames) {
	b.send(out, "output_item.added", event{OutputIndex: new(len(b.response.Output)), Item: &b.open.item})
	switch b.open.Type {
	case reasoningItem:
		b.sendWithin(out, "reasoning_summary_part.added", event{Part: new(summaryPart(""))})
	case messageItem:
		b.sendWithin(out, "content_part.added", event{Part: new(textPart("", nil))})
	}
}

// sendDelta has nothing to send for a custom tool, whose input is still inside JSON.
func (b *builder) sendDelta(out *wire.Frames, text string, logprobs []chat.Logprob) {
	switch b.open.Type {
	case reasoningItem:
		b.sendWithin(out, "reasoning_summary_text.delta", event{Delta: &text})
	case messageItem:
		b.sendWithin(out, "output_text.delta", event{Delta: &text, Logprobs: newLogprobs(logprobs)})
	case functionCall:
		b.sendWithin(out, "function_call_arguments.delta", event{Delta: &text})
	}
}

func (b *builder) conclude(out *wire.Frames, whole item) {
	switch whole.Type {
	case reasoningItem:
		only := &whole.Summary[0]
		b.sendWithin(out, "reasoning_summary_text.done", event{Text: &only.Text})
		b.sendWithin(out, "reasoning_summary_part.done", event{Part: only})
	case messageItem:
		only := &whole.Content[0]
		b.sendWithin(out, "output_text.done", event{Text: &only.Text, Logprobs: only.Logprobs})
		b.sendWithin(out, "content_part.done", event{Part: only})
	case functionCall:
		b.sendWithin(out, "function_call_arguments.done", event{Name: whole.Name, Arguments: whole.Arguments})
	case customCall:
		b.sendWithin(out, "custom_tool_call_input.delta", event{Delta: whole.Input})
		b.sendWithin(out, "custom_tool_call_input.done", event{Input: whole.Input})
	}
	b.send(out, "output_item.done", event{OutputIndex: new(len(b.response.Output)), Item: &whole})
}
