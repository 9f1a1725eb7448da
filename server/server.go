// Package server serves a [chat.Backend] over HTTP, in every dialect that tcserve speaks.
//
// It holds what is the same for all of them: routing, who may call, metrics, and the limits on
// requests. Every failure, from a wrong path to a panic, is answered in the shape of the API
// that was asked. No route reads a file, fetches a URL or runs anything.
package server

import (
	"errors"
	"net/http"

	"tcserve/chat"
	"tcserve/server/anthropic"
	"tcserve/server/gemini"
	"tcserve/server/metrics"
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
	meter, g := metrics.New(backend), newGate(o)
	var bodies load
	mux := http.NewServeMux()
	for path, endpoints := range allRoutes(meter, g) {
		counted := meter.CountResponses(path, func(w http.ResponseWriter, r *http.Request) {
			e := choose(endpoints, r)
			answer(w, r, g.withTrustedCaller(bodies.limit(e.Handle)), e.shape)
		})
		mux.Handle(path, withDeadlines(counted))
	}
	return mux
}

func allRoutes(meter *metrics.Meter, g *gate) routeTable {
	first := openai.New(meter)
	own := wire.API{Shape: first.Shape, Subtree: "/", Routes: []wire.Route{
		{Method: http.MethodGet, Path: "/health", Handle: health(meter)},
		{Method: http.MethodGet, Path: "/v1/health", Handle: health(meter)},
		{Method: http.MethodGet, Path: "/metrics", Handle: g.withKey(plain(meter.Handler()))},
	}}
	routes := routeTable{}
	routes.add(own, func(handler wire.Handler) wire.Handler { return handler })
	for _, api := range []wire.API{first, responses.New(meter, first.Shape), anthropic.New(meter), gemini.New(meter), ollama.New(meter)} {
		routes.add(api, g.withKey)
	}
	return routes
}

func answer(w http.ResponseWriter, r *http.Request, handle wire.Handler, shape wire.ErrorShape) {
	switch err := chat.Contain(func() error { return handle(w, r) }); {
	case errors.Is(err, http.ErrAbortHandler):
		panic(err) // The way to have net/http break a connection.
	case err != nil:
		wire.WriteError(w, shape, err)
	}
}

func health(backend chat.Backend) wire.Handler {
	return wire.Answer(func(*http.Request) (any, error) {
		if err := backend.Health(); err != nil {
			return nil, &chat.Error{Kind: chat.Unavailable, Message: err.Error()}
		}
		return map[string]string{"status": "ok"}, nil
	})
}

// plain adapts a handler that reports its own failures.
func plain(handler http.Handler) wire.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		handler.ServeHTTP(w, r)
		return nil
	}
}
