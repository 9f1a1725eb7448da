package wire

import (
	"context"
	"errors"
	"slices"
	"time"

	"tcserve/chat"
)

// Started stands in for a model's creation time, which a GGUF does not record.
var Started = time.Now().UTC().Truncate(time.Second)

// FindModel returns the model that a name reaches: the first, if the name is unknown.
func FindModel(backend chat.Backend, name string) (chat.Model, error) {
	models := backend.Models()
	if len(models) == 0 {
		return chat.Model{}, &chat.Error{Kind: chat.Unavailable, Message: "no model is loaded yet"}
	}
	return models[max(0, slices.IndexFunc(models, func(m chat.Model) bool { return m.Name == name }))], nil
}

// ListModels returns the backend's models, each in an API's own form.
func ListModels[T any](backend chat.Backend, form func(chat.Model) T) []T {
	list := []T{}
	for _, m := range backend.Models() {
		list = append(list, form(m))
	}
	return list
}

// CountTokens returns the length of a request's prompt, even of one that is too long to run.
func CountTokens(ctx context.Context, backend chat.Backend, request *chat.Request) (int, error) {
	turn, err := backend.Prepare(ctx, request)
	if err == nil {
		return turn.PromptTokens(), nil
	}
	if refusal, ok := errors.AsType[*chat.Error](err); ok && refusal.Kind == chat.Overflow {
		return refusal.Tokens, nil
	}
	return 0, err
}
