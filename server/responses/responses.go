// Package responses speaks OpenAI's Responses API, as Codex uses it.
//
// It only translates. To the model every tool is a function: a namespace becomes part of a
// name, and a custom tool takes one string. Both are undone in the reply.
package responses

import (
	"net/http"
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

// New returns the API over a backend. Its errors have the shape of OpenAI's other APIs.
func New(backend chat.Backend, shape wire.ErrorShape) wire.API {
	h := handlers{backend: backend, shape: shape, store: newStore(maxStoredBytes)}
	api := wire.API{Shape: shape}
	for _, prefix := range []string{"/v1", ""} {
		api.Routes = append(api.Routes,
			wire.Route{Method: http.MethodPost, Path: prefix + "/responses", Handle: h.create},
			wire.Route{Method: http.MethodGet, Path: prefix + "/responses", Handle: h.refuseUpgrade, When: wantsUpgrade},
			wire.Route{Method: http.MethodPost, Path: prefix + "/responses/input_tokens", Handle: wire.Answer(h.countTokens)},
			wire.Route{Method: http.MethodGet, Path: prefix + "/models", Handle: wire.Answer(h.listCatalog), When: wantsCatalog},
		)
	}
	return api
}

type handlers struct {
	backend chat.Backend
	shape   wire.ErrorShape
	store   *store
}

func (h handlers) create(w http.ResponseWriter, r *http.Request) error {
	x := &exchange{store: h.store}
	turn, err := wire.Prepare(r, h.backend, func(body wire.Field) *chat.Request {
		request := x.read(body)
		if len(x.conversation) == 0 { // Codex tests the connection like this.
			request.Messages = nil
		}
		if strings.Contains(r.Header.Get("X-Codex-Turn-Metadata"), `"thread_title"`) {
			request.Thinking = wire.NoThought()
		}
		return request
	})
	if err != nil {
		return err
	}
	b := newBuilder(x, turn.Model())
	if !x.streamed {
		return wire.Fold(w, r, turn, h.shape, b)
	}
	return wire.Stream(w, r, turn, wire.ServerSentEvents, b)
}

func (h handlers) countTokens(r *http.Request) (any, error) {
	count, err := wire.CountTokens(r, h.backend, func(body wire.Field, history wire.History) *chat.Request {
		return (&exchange{store: h.store, history: history}).read(body)
	})
	return map[string]any{"object": "response.input_tokens", "input_tokens": count}, err
}

func wantsUpgrade(r *http.Request) bool { return r.Header.Get("Upgrade") != "" }

// refuseUpgrade gives the one status on which Codex falls back to HTTP at once.
func (h handlers) refuseUpgrade(w http.ResponseWriter, _ *http.Request) error {
	wire.WriteJSON(w, http.StatusUpgradeRequired, h.shape(&chat.Error{Kind: chat.Invalid, Message: "WebSockets are not supported; use POST"}))
	return nil
}
