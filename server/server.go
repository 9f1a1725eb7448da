// Package server serves a [chat.Backend] over HTTP, in every dialect that tcserve speaks.
//
// It holds what is the same for all of them: routing, who may call, and the limits on a
// connection. Every failure, from a wrong path to a panic, is answered in the shape of the API
// that was asked. No route reads a file, fetches a URL or runs anything.
package server

import (
	"net/http"

	"tcserve/chat"
	"tcserve/server/anthropic"
	"tcserve/server/gemini"
	"tcserve/server/ollama"
	"tcserve/server/openai"
	"tcserve/server/responses"
	"tcserve/server/wire"
)

// Options say who may call the server. With the zero value that is any program that can reach
// it, and no web page from another machine.
type Options struct {
	// APIKey, if set, is needed for everything but the health check.
	APIKey string
	// AllowedHosts are names under which the server may be called, besides this machine's own.
	// "*" allows any.
	AllowedHosts []string
	// AllowedOrigins are web origins, such as https://chat.example.com, whose pages may call
	// the server, besides those on localhost. "*" allows any.
	AllowedOrigins []string
}

// New returns the handler of all routes.
func New(backend chat.Backend, o Options) http.Handler {
	g := newGate(o)
	first := openai.New(backend)
	open := wire.API{Shape: first.Shape, Subtree: "/", Routes: []wire.Route{
		{Method: http.MethodGet, Path: "/health", Handle: health(backend)},
		{Method: http.MethodGet, Path: "/v1/health", Handle: health(backend)},
	}}
	paths := routeTable{}
	paths.add(open, func(handler wire.Handler) wire.Handler { return handler })
	for _, api := range []wire.API{first, responses.New(backend, first.Shape), anthropic.New(backend), gemini.New(backend), ollama.New(backend)} {
		paths.add(api, g.withKey)
	}

	mux := http.NewServeMux()
	for path, endpoints := range paths {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			e := choose(endpoints, r)
			w = withDeadlines(w, r)
			if err := wire.Contain(func() error { return g.withTrustedCaller(withBodyLimit(e.Handle))(w, r) }); err != nil {
				wire.WriteError(w, e.shape, err)
			}
		})
	}
	return mux
}

func health(backend chat.Backend) wire.Handler {
	return func(w http.ResponseWriter, _ *http.Request) error {
		if err := backend.Health(); err != nil {
			return &chat.Error{Kind: chat.Unavailable, Message: err.Error()}
		}
		wire.WriteJSON(w, http.StatusOK, map[string]string{"status": "ok"})
		return nil
	}
}
