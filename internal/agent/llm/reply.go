package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"

	"tcserve/chat"
)

// maxReplyBytes is far beyond any window. It stops a server that streams without end.
const maxReplyBytes = 16 << 20

// A Reply is the model's message, as far as it came.
type Reply struct {
	chat.Message
	// Cut says that the reply hit a token limit, so its last call may be unfinished.
	Cut bool
	// PromptTokens and Tokens are zero if the server does not count.
	PromptTokens, Tokens int
}

// A Delta is a piece of a reply that has just come.
type Delta struct {
	Text     string
	Thinking bool
	Calling  bool
}

// Complete streams a reply to onDelta. With an error, it returns what had come by then.
func (c *Client) Complete(ctx context.Context, r Request, onDelta func(Delta)) (Reply, error) {
	stream := c.completions.NewStreaming(ctx, c.params(r))
	defer stream.Close()
	var a assembly
	for stream.Next() {
		onDelta(a.add(stream.Current()))
		if a.size > maxReplyBytes {
			return Reply{}, errors.New("the server's reply is over 16 MiB")
		}
	}
	switch {
	case stream.Err() != nil || ctx.Err() != nil:
		return a.reply(), c.explain(ctx, stream.Err())
	case a.finish == "error" || a.finish == "abort":
		return a.reply(), fmt.Errorf("the server ended the reply with %q", a.finish)
	case a.finish == "" && a.size == 0:
		return a.reply(), errors.New("the server did not stream a reply")
	case a.finish == "":
		return a.reply(), errors.New("the server stopped in the middle of a reply")
	}
	return a.reply(), nil
}

// An assembly puts chunks together. The SDK's own drops thoughts, and merges the calls of
// servers that give them all one index.
type assembly struct {
	text, thought strings.Builder
	calls         []*partialCall
	byIndex       map[int64]*partialCall
	finish        string
	usage         openai.CompletionUsage
	size          int
}

type partialCall struct {
	id, name  string
	arguments strings.Builder
}

func (a *assembly) add(chunk openai.ChatCompletionChunk) Delta {
	if chunk.Usage.PromptTokens > 0 {
		a.usage = chunk.Usage
	}
	if len(chunk.Choices) == 0 {
		return Delta{}
	}
	delta := chunk.Choices[0].Delta
	a.finish = cmp.Or(chunk.Choices[0].FinishReason, a.finish)
	a.size += len(delta.RawJSON())
	fields, _ := chat.ParseJSON(delta.RawJSON()) // A chunk may have no delta.
	thought := cmp.Or(stringOf(fields.Get("reasoning_content")), stringOf(fields.Get("reasoning")))
	a.thought.WriteString(thought)
	a.text.WriteString(delta.Content)
	for _, piece := range delta.ToolCalls {
		a.addCall(piece)
	}
	return Delta{Text: delta.Content, Thinking: thought != "", Calling: len(delta.ToolCalls) > 0}
}

func stringOf(value chat.JSON) string {
	if value.Kind() != chat.String {
		return ""
	}
	return value.Text()
}

func (a *assembly) addCall(piece openai.ChatCompletionChunkChoiceDeltaToolCall) {
	call := a.byIndex[piece.Index]
	if call == nil || piece.ID != "" && piece.ID != call.id && piece.Function.Name != "" {
		if a.byIndex == nil {
			a.byIndex = map[int64]*partialCall{}
		}
		call = &partialCall{id: piece.ID}
		a.byIndex[piece.Index], a.calls = call, append(a.calls, call)
	}
	call.name = cmp.Or(call.name, piece.Function.Name)
	call.arguments.WriteString(piece.Function.Arguments)
}

func (a *assembly) reply() Reply {
	r := Reply{Cut: a.finish == "length", PromptTokens: int(a.usage.PromptTokens), Tokens: int(a.usage.CompletionTokens)}
	r.Message = chat.Message{Role: chat.Assistant, Text: a.text.String(), Reasoning: a.thought.String()}
	for _, call := range a.calls {
		r.Calls = append(r.Calls, chat.Call{ID: call.id, Name: call.name, Arguments: call.arguments.String()})
	}
	return r
}
