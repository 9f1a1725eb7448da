// Package ollama speaks Ollama's API, so that an application written for it works unchanged.
//
// Replies are Ollama's own types. Requests are read from the raw body, because those types
// lose most of a JSON Schema, the order of keys and the digits of large numbers.
package ollama

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"tcserve/chat"
	"tcserve/server/wire"
)

// New returns the API over a backend.
func New(backend chat.Backend) wire.API {
	h := handlers{backend}
	return wire.API{Shape: errorBody, Subtree: "/api/", Routes: []wire.Route{
		{Method: http.MethodGet, Path: "/{$}", Handle: greet},
		{Method: http.MethodPost, Path: "/api/chat", Handle: h.replyWith(readChat)},
		{Method: http.MethodPost, Path: "/api/generate", Handle: h.replyWith(readGenerate)},
		{Method: http.MethodGet, Path: "/api/version", Handle: wire.Answer(showVersion)},
		{Method: http.MethodGet, Path: "/api/tags", Handle: wire.Answer(h.listModels)},
		{Method: http.MethodGet, Path: "/api/ps", Handle: wire.Answer(h.listRunning)},
		{Method: http.MethodPost, Path: "/api/show", Handle: wire.Answer(h.showModel)},
	}}
}

type handlers struct{ backend chat.Backend }

// greet answers in the words that applications look for.
func greet(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, "Ollama is running") // Only a client that has left can fail this.
	return nil
}

func (h handlers) replyWith(read func(wire.Field) (*chat.Request, spelling)) wire.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		began := time.Now()
		var streamed, unload bool
		var spell spelling
		request, err := wire.Read(r, func(body wire.Field) (request *chat.Request) {
			streamed, unload = body.Get("stream").BoolOr(true), isZeroTime(body.Get("keep_alive"))
			request, spell = read(body)
			return request
		})
		if err != nil {
			return err
		}
		if request.Empty() && unload {
			return h.unload(w, request.Model, spell)
		}
		turn, err := request.Prepare(r.Context(), h.backend)
		if err != nil {
			return err
		}
		out := newWriter(turn.Model(), spell, began)
		if !streamed || request.Empty() {
			return wire.Fold(w, r, turn, errorBody, out)
		}
		return wire.Stream(w, r, turn, wire.JSONLines, out)
	}
}

func (h handlers) unload(w http.ResponseWriter, name string, spell spelling) error {
	m, err := h.backend.Unload(name)
	if err != nil {
		return err
	}
	line := newWriter(m.Name, spell, time.Now()).line(chat.Message{}, nil)
	line.Done, line.DoneReason = true, "unload"
	wire.WriteJSON(w, http.StatusOK, spell(line))
	return nil
}

func errorBody(e *chat.Error) any { return map[string]string{"error": e.Message} }

// encode follows the rules of encoding/json, for which Ollama's types were written.
func encode(value any) jsontext.Value {
	text, err := jsonv1.Marshal(value)
	if err != nil {
		panic(fmt.Errorf("encoding a %T: %w", value, err))
	}
	return text
}
