package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"

	"tcserve/chat"
	"tcserve/server/wire"
)

const (
	// maxBodyBytes is the size of the largest request. A history that fills a window of a million
	// tokens is about 5 MB.
	maxBodyBytes = 32 << 20
	// maxLoad bounds the weight of all requests in progress. It holds 256 of an agent's usual size.
	maxLoad = 160 << 20
	// valueWeight is added for each JSON value, which takes far more memory parsed than spelled.
	valueWeight = 32
)

var (
	errTooLarge = &chat.Error{Kind: chat.TooLarge, Message: fmt.Sprintf("the request body is over the limit of %d MiB", maxBodyBytes>>20)}
	errFull     = &chat.Error{Kind: chat.Unavailable, Message: fmt.Sprintf("the bodies of the requests in progress are at their limit of %d MiB together", maxLoad>>20)}
	errStalled  = &chat.Error{Kind: chat.Invalid, Message: fmt.Sprintf("the request body did not arrive within %.0f s", stallLimit.Seconds())}
)

// A load is the weight of the requests in progress, which stands for the memory that they hold.
type load struct{ weight atomic.Int64 }

// limit refuses a body that is declared too large without reading any of it, and any other as
// soon as it passes a limit.
func (l *load) limit(next wire.Handler) wire.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if r.ContentLength > maxBodyBytes {
			return errTooLarge
		}
		if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
			return &chat.Error{Kind: chat.Invalid, Message: "the Content-Encoding " + wire.Quote(encoding) + " is not supported; send the body uncompressed"}
		}
		body := &weighedBody{ReadCloser: http.MaxBytesReader(w, r.Body, maxBodyBytes), load: l}
		weighed := *r
		weighed.Body = body
		defer body.release()
		err := next(w, &weighed)
		if errors.Is(err, errFull) {
			body.release()
			_, _ = io.Copy(io.Discard, body.ReadCloser) // Many clients read no reply until they have sent it all.
		}
		return err
	}
}

// A weighedBody adds to a load as it arrives, so a client cannot reserve what it does not send.
type weighedBody struct {
	io.ReadCloser
	load                  *load
	bytes, values, weight int64
}

// Read lets no body weigh more than the room that it leaves, so large ones never shut out small ones.
func (b *weighedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.bytes += int64(n)
	for _, mark := range []string{"[", ",", ":"} { // One precedes each value. Strings hold some too.
		b.values += int64(bytes.Count(p[:n], []byte(mark)))
	}
	before := b.weight
	b.weight = b.bytes + min(b.values*valueWeight, maxBodyBytes)
	room := maxLoad - b.load.weight.Add(b.weight-before)

	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over:
		return n, errTooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return n, errStalled
	case b.weight > room:
		return n, errFull
	default:
		return n, err
	}
}

func (b *weighedBody) release() {
	b.load.weight.Add(-b.weight)
	b.weight = 0
}
