package server

import (
	"net/http"
	"time"
)

// stallLimit is how long a client may take to send its body, or to accept one write. A client
// that stops reading would otherwise hold its turn, and the turn's memory, for ever.
const stallLimit = time.Minute

// withDeadlines applies the stall limit. A writer that has no deadlines cannot stall either.
func withDeadlines(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if r.ContentLength != 0 {
			_ = control.SetReadDeadline(time.Now().Add(stallLimit)) // net/http lifts it at the body's end.
		}
		next.ServeHTTP(deadlineWriter{w, control}, r)
	}
}

// A deadlineWriter gives each write its own deadline, since a whole reply may take hours.
type deadlineWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (w deadlineWriter) Write(p []byte) (int, error) {
	_ = w.control.SetWriteDeadline(time.Now().Add(stallLimit))
	return w.ResponseWriter.Write(p)
}

// Unwrap lets an [http.ResponseController] flush.
func (w deadlineWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
