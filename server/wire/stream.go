package wire

import (
	"bytes"
	"net/http"

	"tcserve/chat"
)

// An Encoder spells one reply in a dialect's streaming protocol.
type Encoder interface {
	// Begin writes what precedes the first event.
	Begin(*Frames)
	// Event writes an event. After [chat.Done] it also ends the stream.
	Event(*Frames, chat.Event)
	// KeepAlive writes an event that says nothing. Comments will not do: some clients time out
	// in spite of them, and one loses the reply.
	KeepAlive(*Frames)
	// Fail ends the stream with a failure.
	Fail(*Frames, *chat.Error)
}

// Frames gathers the part of a stream that has not been sent yet.
type Frames struct {
	pending bytes.Buffer
	broken  bool
}

// Data adds a server-sent event that holds a JSON value.
func (f *Frames) Data(body any) { f.RawData(marshal(body)) }

// RawData adds a server-sent event that holds one line.
func (f *Frames) RawData(line []byte) {
	f.pending.WriteString("data: ")
	f.pending.Write(line)
	f.pending.WriteString("\n\n")
}

// Event adds a server-sent event that has a name, and holds a JSON value.
func (f *Frames) Event(name string, body any) {
	f.pending.WriteString("event: " + name + "\n")
	f.Data(body)
}

// Blank adds the end of a server-sent event that has no lines.
func (f *Frames) Blank() { f.pending.WriteString("\n\n") }

// Line adds a JSON value on a line of its own.
func (f *Frames) Line(body any) {
	f.pending.Write(marshal(body))
	f.pending.WriteByte('\n')
}

// Break ends a failed stream with a line of JSON and then a broken connection. The AI SDK passes
// over such a line, and would take the text so far for the whole reply.
func (f *Frames) Break(body any) {
	f.Line(body)
	f.broken = true
}

func (f *Frames) send(w http.ResponseWriter) (bool, error) {
	if f.pending.Len() == 0 {
		return false, nil
	}
	if _, err := f.pending.WriteTo(w); err != nil {
		return false, err
	}
	return true, http.NewResponseController(w).Flush()
}

// A Framing is the content type of a stream.
type Framing string

// The framings.
const (
	ServerSentEvents Framing = "text/event-stream"
	JSONLines        Framing = "application/x-ndjson"
)

// Stream runs a turn and sends its events as they come. The headers go out at once, before
// the turn waits for its place or reads its prompt. The only error is [http.ErrAbortHandler].
func Stream(w http.ResponseWriter, r *http.Request, turn chat.Turn, framing Framing, encoder Encoder) error {
	w.Header().Set("Content-Type", string(framing))
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Accel-Buffering", "no") // Or nginx holds the stream back.
	w.WriteHeader(http.StatusOK)
	s := &stream{w: w, encoder: encoder}
	encoder.Begin(&s.frames)
	if _, err := s.frames.pending.WriteTo(w); err != nil || http.NewResponseController(w).Flush() != nil {
		return nil
	}
	if err := chat.Contain(func() error { return relay(r.Context(), turn, s) }); err != nil {
		encoder.Fail(&s.frames, explain(err))
	}
	_, _ = s.flush()
	if s.frames.broken && r.Context().Err() == nil {
		return http.ErrAbortHandler
	}
	return nil
}

type stream struct {
	w       http.ResponseWriter
	encoder Encoder
	frames  Frames
}

func (s *stream) event(e chat.Event)   { s.encoder.Event(&s.frames, e) }
func (s *stream) keepAlive()           { s.encoder.KeepAlive(&s.frames) }
func (s *stream) flush() (bool, error) { return s.frames.send(s.w) }
