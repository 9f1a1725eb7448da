// Package openai speaks OpenAI's Chat Completions and Completions APIs, with the extensions that
// clients of llama-server and vLLM rely on.
//
// It only translates. A field that would change the reply is either honoured or refused by
// name, never dropped; whether a request makes sense for the model is the backend's to say.
package openai

import (
	"net/http"

	"tcserve/chat"
	"tcserve/server/wire"
)

// New returns the API over a backend. Like llama-server, it also answers without the /v1.
func New(backend chat.Backend) wire.API {
	h := handlers{backend, make(chan struct{}, maxTokenRequests)}
	api := wire.API{Shape: errorBody}
	for _, prefix := range []string{"/v1", ""} {
		api.Routes = append(api.Routes,
			wire.Route{Method: http.MethodPost, Path: prefix + "/chat/completions", Handle: h.complete},
			wire.Route{Method: http.MethodPost, Path: prefix + "/completions", Handle: h.completeText},
			wire.Route{Method: http.MethodPost, Path: prefix + "/tokenize", Handle: h.inTurn(wire.Answer(h.tokenize))},
			wire.Route{Method: http.MethodPost, Path: prefix + "/detokenize", Handle: h.inTurn(wire.Answer(h.detokenize))},
			wire.Route{Method: http.MethodGet, Path: prefix + "/models", Handle: wire.Answer(h.listModels)},
			wire.Route{Method: http.MethodGet, Path: prefix + "/models/{name...}", Handle: wire.ShowModel(backend, newModel)},
		)
	}
	return api
}

type handlers struct {
	backend       chat.Backend
	tokenRequests chan struct{} // Holds one item for each that is being answered.
}

func (h handlers) complete(w http.ResponseWriter, r *http.Request) error {
	var how delivery
	turn, err := wire.Prepare(r, h.backend, how.reading(readRequest))
	if err != nil {
		return err
	}
	head := newHead("chatcmpl-", turn.Model())
	if how.stream {
		return wire.Stream(w, r, turn, wire.ServerSentEvents, &chunker{head: head, includeUsage: how.includeUsage})
	}
	return wire.Fold(w, r, turn, errorBody, wire.FromReply(func(reply *chat.Reply) any {
		return newCompletion(head, reply, how.logprobs)
	}))
}

type apiError struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    *string `json:"code"`
}

var errorCodes = map[chat.ErrorKind]string{
	chat.Overflow:     "context_length_exceeded",
	chat.TooLarge:     "request_too_large",
	chat.Unauthorized: "invalid_api_key",
	chat.Forbidden:    "forbidden",
	chat.NotFound:     "not_found",
	chat.Unavailable:  "unavailable",
}

func errorBody(e *chat.Error) any {
	code := errorCodes[e.Kind]
	if e.Kind == chat.NotFound && e.Field == "model" {
		code = "model_not_found"
	}
	body := apiError{Message: e.Message, Type: "invalid_request_error", Param: wire.OrNull(e.Field), Code: wire.OrNull(code)}
	if e.Kind == chat.Internal || e.Kind == chat.Unavailable {
		body.Type = "server_error"
	}
	return map[string]apiError{"error": body}
}
