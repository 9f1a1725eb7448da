package wire

import (
	"net/http"
	"time"

	"tcserve/chat"
)

// Started stands in for a model's creation time, which a GGUF does not record.
var Started = time.Now().UTC().Truncate(time.Second)

// ListModels returns models, each in an API's own form.
func ListModels[T any](models []chat.Model, form func(chat.Model) T) []T {
	list := make([]T, len(models))
	for i, m := range models {
		list[i] = form(m)
	}
	return list
}

// ShowModel returns the handler that answers with the model that the path's {name} reaches.
func ShowModel[T any](backend chat.Backend, form func(chat.Model) T) Handler {
	return Answer(func(r *http.Request) (any, error) {
		m, err := backend.Find(r.PathValue("name"))
		return form(m), err
	})
}
