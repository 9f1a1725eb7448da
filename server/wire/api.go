// Package wire is what all API dialects share: reading a request's body and the fields that
// they have in common, sending a reply as it is written, and keeping the connection alive.
//
// A handler refuses a request by returning an error before it has written anything, so that
// the refusal has its own status. Once a reply has begun, no client waits longer than
// [KeepAliveInterval] for a byte, and a failure never looks like a finished reply.
package wire

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/go-json-experiment/json"

	"tcserve/chat"
)

// An API is one dialect, ready to be served.
type API struct {
	Routes []Route
	Shape  ErrorShape
	// Subtree, if set, is the path under which an unknown route is refused in this API's shape.
	Subtree string
}

// A Route is one endpoint. Path is a pattern of [http.ServeMux].
type Route struct {
	Method, Path string
	Handle       Handler
	// When, if set, picks the requests that this route takes from another with the same path.
	When func(*http.Request) bool
}

// A Handler answers a request, or writes nothing and returns the reason. To have the connection
// broken after what it wrote, it returns [http.ErrAbortHandler].
type Handler func(http.ResponseWriter, *http.Request) error

// Answer returns the handler whose whole reply is the JSON body that answer returns.
func Answer(answer func(*http.Request) (any, error)) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		body, err := answer(r)
		if err == nil {
			WriteJSON(w, http.StatusOK, body)
		}
		return err
	}
}

// An ErrorShape returns the JSON body with which an API reports a failure.
type ErrorShape func(*chat.Error) any

var statuses = map[chat.ErrorKind]int{
	chat.Internal:     http.StatusInternalServerError,
	chat.Invalid:      http.StatusBadRequest,
	chat.Overflow:     http.StatusBadRequest,
	chat.TooLarge:     http.StatusRequestEntityTooLarge,
	chat.Unauthorized: http.StatusUnauthorized,
	chat.Forbidden:    http.StatusForbidden,
	chat.NotFound:     http.StatusNotFound,
	chat.Unavailable:  http.StatusServiceUnavailable,
}

// Status returns the HTTP status of a failure.
func Status(e *chat.Error) int { return statuses[e.Kind] }

// WriteError answers with a failure's status, and its body in the given shape.
func WriteError(w http.ResponseWriter, shape ErrorShape, err error) {
	failure := explain(err)
	if failure.Kind == chat.Unavailable {
		w.Header().Set("Retry-After", "1")
	}
	WriteJSON(w, Status(failure), shape(failure))
}

// WriteJSON answers with a status and a JSON body.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	text := marshal(body)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(text) // Only a client that has left can fail this, and it cannot be told.
}

// explain returns err as a client should see it, and logs it if the fault is the server's.
func explain(err error) *chat.Error {
	failure, known := errors.AsType[*chat.Error](err)
	switch {
	case known:
	case errors.Is(err, context.Canceled):
		failure = &chat.Error{Kind: chat.Unavailable, Message: "the request was cancelled before its reply was finished"}
	default:
		failure = &chat.Error{Kind: chat.Internal, Message: err.Error()}
	}
	brief := *failure
	brief.Message = abridge(failure.Message)
	if brief.Kind == chat.Internal {
		slog.Error("request failed", "error", brief.Message)
	}
	return &brief
}

// marshal encodes one of a dialect's own types, so a failure is a bug.
func marshal(body any) []byte {
	text, err := json.Marshal(body, chat.Lenient)
	if err != nil {
		panic(fmt.Errorf("encoding a %T: %w", body, err))
	}
	return text
}
