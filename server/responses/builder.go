package responses

import (
	"cmp"
	"crypto/rand"
	"slices"
	"time"

	"tcserve/chat"
	"tcserve/server/wire"
)

// A builder makes a response from a reply's events. It is the [wire.Encoder] of a streamed one,
// and with no frames to write to, the [wire.Folder] of any other.
type builder struct {
	*exchange
	response response
	open     *draft
	said     wire.History // The finished items, as the client would send them back.
	sent     int
}

func newBuilder(x *exchange, model string) *builder {
	return &builder{exchange: x, response: response{
		ID: "resp_" + rand.Text(), Object: "response", Created: time.Now().Unix(), Model: model, Status: inProgress, settings: x.settings,
	}}
}

func (b *builder) Add(e chat.Event) { b.Event(nil, e) }
func (b *builder) Body() any        { return b.response }

func (b *builder) Begin(out *wire.Frames) {
	b.send(out, "created", event{Response: &b.response})
	b.KeepAlive(out)
}

func (b *builder) KeepAlive(out *wire.Frames) {
	b.send(out, inProgress, event{Response: &b.response})
}

func (b *builder) Fail(out *wire.Frames, e *chat.Error) {
	code := "server_error"
	if e.Kind == chat.Invalid {
		code = "invalid_prompt" // Clients do not try again.
	}
	b.response.Status, b.response.Error = failed, &failure{code, e.Message}
	b.send(out, failed, event{Response: &b.response})
}

func (b *builder) Event(out *wire.Frames, e chat.Event) {
	switch e.Kind {
	case chat.ReasoningDelta:
		b.enter(out, reasoningItem, newThought)
		b.write(out, e)
	case chat.TextDelta:
		b.enter(out, messageItem, newText)
		b.write(out, e)
	case chat.CallStart:
		b.start(out, newCall(e, cmp.Or(b.tools.origins[e.CallName], origin{name: e.CallName})))
	case chat.ArgumentsDelta:
		b.write(out, e)
	case chat.CallEnd:
		b.close(out, completed)
	case chat.Done:
		b.finish(out, e)
	}
}

func (b *builder) enter(out *wire.Frames, kind string, create func() *draft) {
	if b.open == nil || b.open.Type != kind {
		b.start(out, create())
	}
}

func (b *builder) start(out *wire.Frames, d *draft) {
	b.close(out, completed)
	b.open = d
	b.announce(out)
}

func (b *builder) write(out *wire.Frames, delta chat.Event) {
	b.open.text.WriteString(delta.Text)
	b.open.logprobs = append(b.open.logprobs, delta.Logprobs...)
	b.sendDelta(out, delta.Text, delta.Logprobs)
}

// close leaves out a call that was cut short: clients would run it, whatever its status.
func (b *builder) close(out *wire.Frames, status string) {
	if b.open == nil || status != completed && b.open.function != "" {
		return
	}
	whole, piece := b.open.finish(status)
	b.conclude(out, whole)
	b.said.Extend(piece, "\n")
	b.keep(whole.ID, piece)
	b.response.Output, b.open = append(b.response.Output, whole), nil
}

func (b *builder) finish(out *wire.Frames, done chat.Event) {
	r := &b.response
	r.Status, r.Usage = completed, newUsage(done.Usage)
	if done.Finish == chat.FinishLength {
		r.Status, r.Incomplete = incomplete, &shortfall{"max_output_tokens"}
	}
	b.close(out, r.Status)
	b.keep(r.ID, slices.Concat(b.conversation, b.said.Messages())...)
	b.send(out, r.Status, event{Response: r})
}

func (b *builder) keep(id string, messages ...chat.Message) {
	if b.settings.Store {
		b.store.put(id, messages...)
	}
}
