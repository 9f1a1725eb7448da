package openai

import (
	"tcserve/chat"
	"tcserve/server/wire"
)

type chunkChoice struct {
	Index        int       `json:"index"`
	Delta        delta     `json:"delta"`
	Logprobs     *logprobs `json:"logprobs,omitzero"`
	FinishReason *string   `json:"finish_reason"`
}

type delta struct {
	Role      chat.Role  `json:"role,omitzero"`
	Content   *string    `json:"content,omitzero"`
	Reasoning string     `json:"reasoning_content,omitzero"`
	ToolCalls []toolCall `json:"tool_calls,omitzero"`
}

// A chunker is the [wire.Encoder] of a streamed completion.
type chunker struct {
	head         head
	includeUsage bool

	spoke bool  // Text has been sent.
	calls int   // How many have started.
	bare  bool  // The last of them has no arguments yet.
	idle  delta // An empty delta of the kind that was last sent.
}

func (c *chunker) Begin(out *wire.Frames) { c.send(out, delta{Role: chat.Assistant}) }

// KeepAlive stays within the text or call that is being written, because the SDKs take a delta
// of any other kind for its end.
func (c *chunker) KeepAlive(out *wire.Frames) { c.send(out, c.idle) }

func (c *chunker) Fail(out *wire.Frames, e *chat.Error) { out.Data(errorBody(e)) }

func (c *chunker) Event(out *wire.Frames, e chat.Event) {
	switch e.Kind {
	case chat.ReasoningDelta:
		c.idle = delta{}
		c.send(out, delta{Reasoning: e.Text})
	case chat.TextDelta:
		c.spoke, c.idle = true, delta{Content: new("")}
		choice := chunkChoice{Delta: delta{Content: &e.Text}}
		if len(e.Logprobs) > 0 {
			choice.Logprobs = newLogprobs(e.Logprobs)
		}
		out.Data(c.chunk(choice))
	case chat.CallStart:
		c.calls, c.bare = c.calls+1, true
		c.idle = c.callDelta(toolCall{})
		c.send(out, c.callDelta(newToolCall(chat.Call{ID: e.CallID, Name: e.CallName})))
	case chat.ArgumentsDelta:
		c.sendArguments(out, e.Text)
	case chat.CallEnd:
		c.bare = false
	case chat.Done:
		c.finish(out, e)
	}
}

func (c *chunker) sendArguments(out *wire.Frames, text string) {
	c.bare = false
	c.send(out, c.callDelta(toolCall{Function: function{Arguments: text}}))
}

func (c *chunker) finish(out *wire.Frames, done chat.Event) {
	if c.bare { // Clients would take the cut call's empty arguments for {}, and run it.
		c.sendArguments(out, "{")
	}
	if !c.spoke && c.calls == 0 { // Or the chunks would fold to null, where a whole reply has "".
		c.send(out, delta{Content: new("")})
	}
	out.Data(c.chunk(chunkChoice{FinishReason: new(finishReasons[done.Finish])}))
	endStream(out, c.chunk(), c.includeUsage, done.Usage)
}

func (c *chunker) send(out *wire.Frames, d delta) { out.Data(c.chunk(chunkChoice{Delta: d})) }

func (c *chunker) chunk(choices ...chunkChoice) envelope[chunkChoice] {
	return envelope[chunkChoice]{head: c.head, Object: "chat.completion.chunk", Choices: choices}
}

func (c *chunker) callDelta(piece toolCall) delta {
	piece.Index = new(c.calls - 1)
	return delta{ToolCalls: []toolCall{piece}}
}
