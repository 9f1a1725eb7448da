package anthropic

import (
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

type event struct {
	Type    string   `json:"type"`
	Message *message `json:"message,omitzero"`
	Index   *int     `json:"index,omitzero"`
	Block   *block   `json:"content_block,omitzero"`
	Delta   any      `json:"delta,omitzero"`
	Usage   *usage   `json:"usage,omitzero"`
}

func send(out *wire.Frames, e event) { out.Event(e.Type, e) }

// A streamer is the [wire.Encoder] of a streamed message. A block stays open until the next
// one starts, so that there is one for a keep-alive to go in.
type streamer struct {
	head      message
	thinks    bool // The reply is likely to start with a thought.
	bareCalls bool // The client expects no text beside a call.

	blocks  int    // How many have started.
	open    string // The type of the last.
	inCall  bool
	thought strings.Builder // Of the open block.
}

func (s *streamer) Begin(out *wire.Frames) { send(out, event{Type: "message_start", Message: &s.head}) }

// KeepAlive sends an empty delta where it can, because clients time out in spite of pings.
func (s *streamer) KeepAlive(out *wire.Frames) {
	switch {
	case s.open != "":
	case s.thinks:
		s.start(out, thinkingBlock("", ""))
	case s.bareCalls: // SDKs would parse an empty text as the answer, or take it for the call.
		send(out, event{Type: "ping"})
		return
	default:
		s.start(out, textBlock(""))
	}
	s.write(out, "")
}

func (s *streamer) Fail(out *wire.Frames, e *chat.Error) { out.Event("error", errorBody(e)) }

func (s *streamer) Event(out *wire.Frames, e chat.Event) {
	switch e.Kind {
	case chat.ReasoningDelta:
		s.enter(out, thinkingBlock("", ""))
		s.write(out, e.Text)
	case chat.TextDelta:
		s.enter(out, textBlock(""))
		s.write(out, e.Text)
	case chat.CallStart:
		s.start(out, callBlock(chat.Call{ID: e.CallID, Name: e.CallName}))
		s.inCall = true
	case chat.ArgumentsDelta:
		s.write(out, e.Text)
	case chat.CallEnd:
		s.inCall = false
	case chat.Done:
		s.stop(out)
		send(out, event{Type: "message_delta", Delta: newEnding(e.Finish, e.Stop), Usage: new(newUsage(e.Usage))})
		send(out, event{Type: "message_stop"})
	}
}

func (s *streamer) enter(out *wire.Frames, empty block) {
	if s.open != empty.Type {
		s.start(out, empty)
	}
}

func (s *streamer) start(out *wire.Frames, empty block) {
	s.stop(out)
	send(out, event{Type: "content_block_start", Index: new(s.blocks), Block: &empty})
	s.blocks++
	s.open = empty.Type
}

func (s *streamer) write(out *wire.Frames, text string) {
	switch s.open {
	case thinkingType:
		s.thought.WriteString(text)
		s.delta(out, block{Type: "thinking_delta", Thinking: &text})
	case textType:
		s.delta(out, block{Type: "text_delta", Text: &text})
	case callType:
		s.delta(out, block{Type: "input_json_delta", Partial: &text})
	}
}

func (s *streamer) delta(out *wire.Frames, d block) {
	send(out, event{Type: "content_block_delta", Index: new(s.blocks - 1), Delta: d})
}

// stop leaves a call that was cut short open, because clients run a call when its block stops.
func (s *streamer) stop(out *wire.Frames) {
	if s.open == "" || s.inCall {
		return
	}
	if s.open == thinkingType {
		s.delta(out, block{Type: "signature_delta", Signature: new(wire.Carrier(s.thought.String()))})
		s.thought.Reset()
	}
	send(out, event{Type: "content_block_stop", Index: new(s.blocks - 1)})
}
