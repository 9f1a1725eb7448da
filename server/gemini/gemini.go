// Package gemini speaks Google's Gemini API, as Gemini CLI uses it.
//
// It only translates. As in Google's own service, a field may be spelled in camel case or with
// underscores, and one value may stand where a list is expected.
package gemini

import (
	"cmp"
	"net/http"
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

// New returns the API over a backend.
func New(backend chat.Backend) wire.API {
	h := handlers{backend}
	return wire.API{Shape: errorBody, Subtree: "/v1beta/", Routes: []wire.Route{
		{Method: http.MethodGet, Path: "/v1beta/models", Handle: wire.Answer(h.listModels)},
		{Method: http.MethodGet, Path: "/v1beta/models/{name...}", Handle: wire.ShowModel(backend, newModel)},
		{Method: http.MethodPost, Path: "/v1beta/models/{name...}", Handle: h.call},
		// Under /v1, the Go SDK's default, the paths are also OpenAI's.
		{Method: http.MethodGet, Path: "/v1/models", Handle: wire.Answer(h.listModels), When: hasGoogleKey},
		{Method: http.MethodGet, Path: "/v1/models/{name...}", Handle: wire.ShowModel(backend, newModel), When: hasGoogleKey},
		{Method: http.MethodPost, Path: "/v1/models/{name...}", Handle: h.call, When: namesMethod},
	}}
}

func hasGoogleKey(r *http.Request) bool {
	return r.Header.Get("X-Goog-Api-Key") != "" || r.URL.Query().Has("key")
}

func namesMethod(r *http.Request) bool { return strings.Contains(r.PathValue("name"), ":") }

type handlers struct{ backend chat.Backend }

// call serves MODEL:METHOD. A model's name may have colons of its own.
func (h handlers) call(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("name")
	colon := strings.LastIndexByte(name, ':')
	switch model, method := name[:max(colon, 0)], name[colon+1:]; method {
	case "generateContent":
		return h.generate(w, r, model, false)
	case "streamGenerateContent":
		return h.generate(w, r, model, true)
	case "countTokens":
		return h.countTokens(w, r, model)
	default:
		return &chat.Error{Kind: chat.NotFound, Message: "there is no method " + wire.Quote(method)}
	}
}

func (h handlers) generate(w http.ResponseWriter, r *http.Request, model string, streamed bool) error {
	var showThoughts bool
	turn, err := wire.Prepare(r, h.backend, func(body wire.Field) *chat.Request {
		showThoughts = get(body, "generationConfig", "thinkingConfig", "includeThoughts").BoolOr(false)
		return readRequest(model, body, wire.History{})
	})
	if err != nil {
		return err
	}
	out := newWriter(turn.Model(), showThoughts)
	switch {
	case !streamed:
		return wire.Fold(w, r, turn, errorBody, wire.FromReply(out.whole))
	case r.URL.Query().Get("alt") != "sse": // The stream is then a JSON array.
		return wire.Fold(w, r, turn, errorBody, wire.FromReply(func(reply *chat.Reply) any { return []any{out.whole(reply)} }))
	}
	return wire.Stream(w, r, turn, wire.ServerSentEvents, out)
}

func (h handlers) countTokens(w http.ResponseWriter, r *http.Request, model string) error {
	count, err := wire.CountTokens(r, h.backend, func(body wire.Field, history wire.History) *chat.Request {
		if whole := get(body, "generateContentRequest"); whole.IsSet() {
			body = whole
		}
		return readRequest(model, body, history)
	})
	if err == nil {
		wire.WriteJSON(w, http.StatusOK, map[string]int{"totalTokens": count})
	}
	return err
}

type model struct {
	Name        string   `json:"name"`
	DisplayName string   `json:"displayName"`
	InputLimit  int      `json:"inputTokenLimit"`
	OutputLimit int      `json:"outputTokenLimit"`
	Methods     []string `json:"supportedGenerationMethods"`
	Thinks      bool     `json:"thinking"`
}

func newModel(m chat.Model) model {
	return model{
		Name: "models/" + m.Name, DisplayName: m.Name, InputLimit: m.Window, OutputLimit: m.Window,
		Methods: []string{"generateContent", "countTokens"}, Thinks: m.Thinks,
	}
}

func (h handlers) listModels(*http.Request) (any, error) {
	return map[string][]model{"models": wire.ListModels(h.backend.Models(), newModel)}, nil
}

type failure struct {
	Code    int    `json:"code"`
	Status  string `json:"status"`
	Message string `json:"message"`
}

var statuses = map[chat.ErrorKind]string{
	chat.Internal:     "INTERNAL",
	chat.Unauthorized: "UNAUTHENTICATED",
	chat.Forbidden:    "PERMISSION_DENIED",
	chat.NotFound:     "NOT_FOUND",
	chat.Unavailable:  "UNAVAILABLE",
}

func errorBody(e *chat.Error) any {
	return map[string]failure{"error": {wire.Status(e), cmp.Or(statuses[e.Kind], "INVALID_ARGUMENT"), e.Message}}
}
