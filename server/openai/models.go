package openai

import (
	"net/http"
	"slices"
	"time"

	"tcserve/chat"
	"tcserve/server/wire"
)

// started stands in for a model's creation time, which a GGUF does not record.
var started = time.Now()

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
	return model{ID: m.Name, Object: "model", Created: started.Unix(), OwnedBy: "tcserve", ContextLength: m.Window, MaxModelLen: m.Window}
}

func (h handlers) listModels(w http.ResponseWriter, _ *http.Request) error {
	list := modelList{Object: "list"}
	for _, m := range h.backend.Models() {
		list.Data = append(list.Data, newModel(m))
	}
	wire.WriteJSON(w, http.StatusOK, list)
	return nil
}

// getModel answers an unknown name with the first model, which is the one that it reaches.
func (h handlers) getModel(w http.ResponseWriter, r *http.Request) error {
	models := h.backend.Models()
	if len(models) == 0 {
		return &chat.Error{Kind: chat.NotFound, Message: "no model is loaded"}
	}
	at := slices.IndexFunc(models, func(m chat.Model) bool { return m.Name == r.PathValue("name") })
	wire.WriteJSON(w, http.StatusOK, newModel(models[max(at, 0)]))
	return nil
}
