// Package server serves a [chat.Backend] over HTTP, in every dialect that tcserve speaks.
//
// It holds what is the same for all of them: routing, who may call, and the limits on a
// connection. Every failure, from a wrong path to a panic, is answered in the shape of the API
// that was asked. No route reads a file, fetches a URL or runs anything.
package server

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/server/openai"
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
	s := &server{mux: http.NewServeMux(), gate: newGate(o)}
	api := openai.New(backend)
	s.mount(api, s.gate.withKey)

	s.mount(wire.API{Shape: api.Shape, Routes: []wire.Route{
		{Method: http.MethodGet, Path: "/health", Handle: health(backend)},
		{Method: http.MethodGet, Path: "/v1/health", Handle: health(backend)},
	}}, func(open wire.Handler) wire.Handler { return open })

	s.handle("/", api.Shape, notFound)
	return s.mux
}

type server struct {
	mux  *http.ServeMux
	gate *gate
}

func (s *server) mount(api wire.API, protect func(wire.Handler) wire.Handler) {
	paths := map[string]map[string]wire.Handler{}
	for _, route := range api.Routes {
		if paths[route.Path] == nil {
			paths[route.Path] = map[string]wire.Handler{}
		}
		paths[route.Path][route.Method] = route.Handle
		if route.Method == http.MethodGet {
			paths[route.Path][http.MethodHead] = route.Handle
		}
	}
	for path, methods := range paths {
		s.handle(path, api.Shape, protect(byMethod(methods, api.Shape)))
	}
}

// handle serves a path, behind the checks and limits that every request meets.
func (s *server) handle(path string, shape wire.ErrorShape, handler wire.Handler) {
	handler = s.gate.withTrustedCaller(withBodyLimit(handler))
	s.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		w = withDeadlines(w, r)
		if err := wire.Contain(func() error { return handler(w, r) }); err != nil {
			wire.WriteError(w, shape, err)
		}
	})
}

// byMethod does what [http.ServeMux] would, but refuses in JSON.
func byMethod(methods map[string]wire.Handler, shape wire.ErrorShape) wire.Handler {
	allowed := strings.Join(slices.Sorted(maps.Keys(methods)), ", ")
	return func(w http.ResponseWriter, r *http.Request) error {
		if handler, ok := methods[r.Method]; ok {
			return handler(w, r)
		}
		w.Header().Set("Allow", allowed)
		message := fmt.Sprintf("%s takes %s, not %s", wire.Quote(r.URL.Path), allowed, wire.Quote(r.Method))
		wire.WriteJSON(w, http.StatusMethodNotAllowed, shape(&chat.Error{Kind: chat.Invalid, Message: message}))
		return nil
	}
}

func notFound(_ http.ResponseWriter, r *http.Request) error {
	return &chat.Error{Kind: chat.NotFound, Message: "there is no route " + wire.Quote(r.URL.Path)}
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
