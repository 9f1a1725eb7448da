// Package anthropic speaks Anthropic's Messages API, as Claude Code uses it.
//
// It only translates. It runs none of Anthropic's server tools and gives no safeguards verdict,
// and never answers as if it had.
package anthropic

import (
	"cmp"
	"net/http"
	"time"

	"tcserve/chat"
	"tcserve/server/wire"
)

// New returns the API over a backend.
func New(backend chat.Backend) wire.API {
	h := handlers{backend}
	return wire.API{Shape: errorBody, Subtree: "/v1/messages/", Routes: []wire.Route{
		{Method: http.MethodPost, Path: "/v1/messages", Handle: h.create},
		{Method: http.MethodPost, Path: "/v1/messages/count_tokens", Handle: wire.Answer(h.countTokens)},
		{Method: http.MethodGet, Path: "/v1/models", Handle: wire.Answer(h.listModels), When: hasVersion},
		{Method: http.MethodGet, Path: "/v1/models/{name...}", Handle: wire.ShowModel(backend, newModel), When: hasVersion},
	}}
}

func hasVersion(r *http.Request) bool { return r.Header.Get("Anthropic-Version") != "" }

type handlers struct{ backend chat.Backend }

func (h handlers) create(w http.ResponseWriter, r *http.Request) error {
	var streamed, thinks, bareCalls, warms bool
	turn, err := wire.Prepare(r, h.backend, func(body wire.Field) *chat.Request {
		request := readRequest(body, wire.History{})
		streamed, warms = body.Get("stream").BoolOr(false), onlyWarms(body)
		thinks = request.Thinking.Enabled == nil || *request.Thinking.Enabled
		bareCalls = len(request.Tools) > 0 && (request.ToolChoice.Mode == chat.ToolsRequired || !request.Answer.Schema.IsZero())
		return request
	})
	if err != nil {
		return err
	}
	if warms {
		turn = warmUp{turn}
	}
	head := newMessage(turn)
	if !streamed {
		return wire.Fold(w, r, turn, errorBody, wire.FromReply(head.with))
	}
	return wire.Stream(w, r, turn, wire.ServerSentEvents, &streamer{head: head, thinks: thinks, bareCalls: bareCalls})
}

func (h handlers) countTokens(r *http.Request) (any, error) {
	count, err := wire.CountTokens(r, h.backend, readRequest)
	return map[string]int{"input_tokens": count}, err
}

type model struct {
	Type           string    `json:"type"`
	ID             string    `json:"id"`
	DisplayName    string    `json:"display_name"`
	CreatedAt      time.Time `json:"created_at"`
	Lifecycle      string    `json:"lifecycle"`
	MaxInputTokens int       `json:"max_input_tokens"`
	MaxTokens      int       `json:"max_tokens"`
}

func newModel(m chat.Model) model {
	return model{Type: "model", ID: m.Name, DisplayName: m.Name, CreatedAt: wire.Started, Lifecycle: "active", MaxInputTokens: m.Window, MaxTokens: m.Window}
}

type modelList struct {
	Data    []model `json:"data"`
	HasMore bool    `json:"has_more"`
	FirstID *string `json:"first_id"`
	LastID  *string `json:"last_id"`
}

func (h handlers) listModels(*http.Request) (any, error) {
	list := modelList{Data: wire.ListModels(h.backend.Models(), newModel)}
	if n := len(list.Data); n > 0 {
		list.FirstID, list.LastID = &list.Data[0].ID, &list.Data[n-1].ID
	}
	return list, nil
}

type failure struct {
	Type  string `json:"type"`
	Error struct {
		Type    string            `json:"type"`
		Message string            `json:"message"`
		Details map[string]string `json:"details,omitzero"`
	} `json:"error"`
}

var errorTypes = map[chat.ErrorKind]string{
	chat.Internal:     "api_error",
	chat.TooLarge:     "request_too_large",
	chat.Unauthorized: "authentication_error",
	chat.Forbidden:    "permission_error",
	chat.NotFound:     "not_found_error",
	chat.Unavailable:  "overloaded_error",
}

func errorBody(e *chat.Error) any {
	body := failure{Type: "error"}
	body.Error.Type, body.Error.Message = cmp.Or(errorTypes[e.Kind], "invalid_request_error"), e.Message
	if e.Field == lostThread {
		body.Error.Details = map[string]string{"error_code": "thread_not_found"}
	}
	return body
}
