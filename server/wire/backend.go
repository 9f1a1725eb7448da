package wire

import (
	"errors"
	"net/http"
	"time"

	"tcserve/chat"
)

// Started stands in for a model's creation time, which a GGUF does not record.
var Started = time.Now().UTC().Truncate(time.Second)

// ListModels returns the backend's models, each in an API's own form.
func ListModels[T any](backend chat.Backend, form func(chat.Model) T) []T {
	list := []T{}
	for _, m := range backend.Models() {
		list = append(list, form(m))
	}
	return list
}

// ShowModel returns the handler that answers with the model that the path's {name} reaches.
func ShowModel[T any](backend chat.Backend, form func(chat.Model) T) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		m, err := backend.Find(r.PathValue("name"))
		if err == nil {
			WriteJSON(w, http.StatusOK, form(m))
		}
		return err
	}
}

// CountTokens returns the length of the prompt that a request would have, even if it is too
// long to run. Translate is given a history that refuses no media.
func CountTokens(r *http.Request, backend chat.Backend, translate func(body Field, history History) *chat.Request) (int, error) {
	request, err := DecodeRequest(r.Body, func(body Field) *chat.Request { return translate(body, History{counting: true}) })
	if err != nil {
		return 0, err
	}
	turn, err := backend.Prepare(r.Context(), request)
	if err == nil {
		return turn.PromptTokens(), nil
	}
	if refusal, ok := errors.AsType[*chat.Error](err); ok && refusal.Kind == chat.Overflow {
		return refusal.Tokens, nil
	}
	return 0, err
}
