package server

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

// An endpoint is a route, with the shape of its API's errors. An empty method takes any.
type endpoint struct {
	wire.Route
	shape wire.ErrorShape
}

// A routeTable lists the endpoints of each path. Several APIs may share one.
type routeTable map[string][]endpoint

func (t routeTable) add(api wire.API, protect func(wire.Handler) wire.Handler) {
	for _, route := range api.Routes {
		route.Handle = protect(route.Handle)
		t[route.Path] = append(t[route.Path], endpoint{route, api.Shape})
	}
	if api.Subtree != "" {
		t[api.Subtree] = []endpoint{{wire.Route{Handle: notFound}, api.Shape}}
	}
}

// choose returns the endpoint for a request: one that asks for it, or else one that takes its
// method, or else one that refuses the method.
func choose(endpoints []endpoint, r *http.Request) endpoint {
	var chosen endpoint
	for _, e := range endpoints {
		switch {
		case e.Method != "" && !slices.Contains(e.methods(), r.Method):
		case e.When == nil:
			chosen = e
		case e.When(r):
			return e
		}
	}
	if chosen.Handle == nil {
		chosen = endpoint{wire.Route{Handle: wrongMethod(endpoints)}, endpoints[0].shape}
	}
	return chosen
}

func (e endpoint) methods() []string {
	if e.Method == http.MethodGet {
		return []string{http.MethodGet, http.MethodHead}
	}
	return []string{e.Method}
}

// wrongMethod does what [http.ServeMux] would, but refuses in JSON.
func wrongMethod(endpoints []endpoint) wire.Handler {
	var methods []string
	for _, e := range endpoints {
		if e.When == nil {
			methods = append(methods, e.methods()...)
		}
	}
	allowed := strings.Join(methods, ", ")
	return func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Allow", allowed)
		message := fmt.Sprintf("%s takes %s, not %s", wire.Quote(r.URL.Path), allowed, wire.Quote(r.Method))
		wire.WriteJSON(w, http.StatusMethodNotAllowed, endpoints[0].shape(&chat.Error{Kind: chat.Invalid, Message: message}))
		return nil
	}
}

func notFound(_ http.ResponseWriter, r *http.Request) error {
	return &chat.Error{Kind: chat.NotFound, Message: "there is no route " + wire.Quote(r.URL.Path)}
}
