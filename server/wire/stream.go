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
type Frames struct{ pending bytes.Buffer }

// Data adds a server-sent event that holds a JSON value.
func (f *Frames) Data(body any) { f.RawData(marshal(body)) }

// RawData adds a server-sent event that holds one line.
func (f *Frames) RawData(line []byte) {
	f.pending.WriteString("data: ")
	f.pending.Write(line)
	f.pending.WriteString("\n\n")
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

// Stream runs a turn and sends its events as they come. The headers go out at once, before
// the turn waits for its place or reads its prompt.
func Stream(w http.ResponseWriter, r *http.Request, turn chat.Turn, encoder Encoder) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Accel-Buffering", "no") // Or nginx holds the stream back.
	s := &stream{w: w, encoder: encoder}
	encoder.Begin(&s.frames)
	if _, err := s.flush(); err != nil {
		return
	}
	if err := Contain(func() error { return relay(r.Context(), turn, s) }); err != nil {
		encoder.Fail(&s.frames, explain(err))
	}
	_, _ = s.flush()
}

type stream struct {
	w       http.ResponseWriter
	encoder Encoder
	frames  Frames
}

func (s *stream) event(e chat.Event)   { s.encoder.Event(&s.frames, e) }
func (s *stream) keepAlive()           { s.encoder.KeepAlive(&s.frames) }
func (s *stream) flush() (bool, error) { return s.frames.send(s.w) }
