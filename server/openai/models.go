package openai

import (
	"net/http"

	"tcserve/chat"
	"tcserve/server/wire"
)

// A model gives its window twice, because OpenAI has no field for it and clients look for
// OpenRouter's name or vLLM's.
type model struct {
	ID            string `json:"id"`
	Object        string `json:"object"`
	Created       int64  `json:"created"`
	OwnedBy       string `json:"owned_by"`
	ContextLength int    `json:"context_length"`
	MaxModelLen   int    `json:"max_model_len"`
}

type modelList struct {
	Object string  `json:"object"`
	Data   []model `json:"data"`
}

func newModel(m chat.Model) model {
	return model{ID: m.Name, Object: "model", Created: wire.Started.Unix(), OwnedBy: "tcserve", ContextLength: m.Window, MaxModelLen: m.Window}
}

func (h handlers) listModels(*http.Request) (any, error) {
	return modelList{Object: "list", Data: wire.ListModels(h.backend.Models(), newModel)}, nil
}
