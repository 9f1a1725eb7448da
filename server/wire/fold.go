package wire

import (
	"net/http"

	"tcserve/chat"
)

// Fold runs a turn and answers with one JSON body, which encode makes from the whole reply.
//
// A reply that takes long gets its headers early and then white space, which JSON allows, so
// that the client keeps waiting. A failure until then is returned, to get its own status.
func Fold(w http.ResponseWriter, r *http.Request, turn chat.Turn, shape ErrorShape, encode func(*chat.Reply) any) error {
	w.Header().Set("Content-Type", "application/json")
	f := &fold{w: w}
	err := Contain(func() error {
		if err := relay(r.Context(), turn, f); err != nil {
			return err
		}
		f.frames.pending.Write(marshal(encode(&f.reply)))
		return nil
	})
	switch {
	case err == nil:
		_, _ = f.frames.pending.WriteTo(w)
	case f.begun:
		// The status has said 200, and SDKs would take this body for an empty reply. Breaking
		// the connection after it makes them fail.
		f.frames.pending.Write(marshal(shape(explain(err))))
		_, _ = f.flush()
		panic(http.ErrAbortHandler)
	}
	return err
}

type fold struct {
	w      http.ResponseWriter
	reply  chat.Reply
	frames Frames
	begun  bool // The headers have gone out.
}

func (f *fold) event(e chat.Event) { f.reply.Add(e) }

func (f *fold) keepAlive() {
	f.begun = true
	f.frames.pending.WriteByte('\n')
}

func (f *fold) flush() (bool, error) { return f.frames.send(f.w) }
