package wire

import (
	"net/http"

	"tcserve/chat"
)

// A Folder gathers a reply's events into one JSON body.
type Folder interface {
	Add(chat.Event)
	// Body is called once, after [chat.Done].
	Body() any
}

// FromReply returns the folder whose body encode makes from the whole reply.
func FromReply(encode func(*chat.Reply) any) Folder { return &replyFolder{encode: encode} }

type replyFolder struct {
	chat.Reply
	encode func(*chat.Reply) any
}

func (f *replyFolder) Body() any { return f.encode(&f.Reply) }

// Fold runs a turn and answers with one JSON body.
//
// A reply that takes long gets its headers early and then white space, which JSON allows, so
// that the client keeps waiting. A failure until then is returned, to get its own status.
func Fold(w http.ResponseWriter, r *http.Request, turn chat.Turn, shape ErrorShape, folder Folder) error {
	w.Header().Set("Content-Type", "application/json")
	f := &fold{w: w, folder: folder}
	err := chat.Contain(func() error {
		if err := relay(r.Context(), turn, f); err != nil {
			return err
		}
		f.frames.pending.Write(marshal(folder.Body()))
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
		return http.ErrAbortHandler
	}
	return err
}

type fold struct {
	w      http.ResponseWriter
	folder Folder
	frames Frames
	begun  bool // The headers have gone out.
}

func (f *fold) event(e chat.Event) { f.folder.Add(e) }

func (f *fold) keepAlive() {
	f.begun = true
	f.frames.pending.WriteByte(' ') // Not a newline: Ollama's client takes each line for a value.
}

func (f *fold) flush() (bool, error) { return f.frames.send(f.w) }
