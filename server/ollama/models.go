package ollama

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"

	"tcserve/chat"
	"tcserve/server/wire"
)

// version is that of the Ollama whose API this is. Applications refuse one that is too old.
const version = "0.40.4"

// stayYears is how Ollama shows a model that has no time set for unloading: it expires in the far future.
const stayYears = 100

func showVersion(*http.Request) (any, error) { return map[string]string{"version": version}, nil }

func (h handlers) listModels(*http.Request) (any, error) {
	models := wire.ListModels(h.backend.Models(), func(m chat.Model) api.ListModelResponse {
		return api.ListModelResponse{
			Name: m.Name, Model: m.Name, ModifiedAt: wire.Started, Size: m.Bytes, Digest: digest(m),
			Details: details(m), Capabilities: capabilities(m),
		}
	})
	return encode(api.ListResponse{Models: models}), nil
}

func (h handlers) listRunning(*http.Request) (any, error) {
	loaded := slices.DeleteFunc(slices.Clone(h.backend.Models()), func(m chat.Model) bool { return !m.Loaded })
	models := wire.ListModels(loaded, func(m chat.Model) api.ProcessModelResponse {
		return api.ProcessModelResponse{
			Name: m.Name, Model: m.Name, Size: m.Bytes, Digest: digest(m),
			Details: details(m), ExpiresAt: wire.Started.AddDate(stayYears, 0, 0), ContextLength: m.Window,
		}
	})
	return encode(api.ProcessResponse{Models: models}), nil
}

// showModel gives the window that is served, not the one that the model was trained for.
func (h handlers) showModel(r *http.Request) (any, error) {
	var name string
	err := wire.Decode(r.Body, func(body wire.Field) {
		body.Ignore("verbose", "system", "template", "options")
		name = body.FirstOf("model", "name").Text()
	})
	if err != nil {
		return nil, err
	}
	m, err := h.backend.Find(name)
	return encode(api.ShowResponse{
		Parameters: fmt.Sprintf("num_ctx %d", m.Window), Details: details(m), Capabilities: capabilities(m), ModifiedAt: wire.Started,
		ModelInfo: map[string]any{"general.architecture": m.Architecture, m.Architecture + ".context_length": m.Window},
	}), err
}

// digest tells models apart without reading gigabytes. It is not the hash of the file.
func digest(m chat.Model) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, m.Name, m.Bytes)))
}

func details(m chat.Model) api.ModelDetails {
	return api.ModelDetails{Format: "gguf", Family: m.Architecture, Families: []string{m.Architecture}, ContextLength: m.Window}
}

func capabilities(m chat.Model) []model.Capability {
	list := []model.Capability{model.CapabilityCompletion, model.CapabilityTools}
	if m.Thinks {
		list = append(list, model.CapabilityThinking)
	}
	return list
}
