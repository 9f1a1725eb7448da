package models

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/ollama/ollama/types/model"

	"tcserve/internal/textfile"
)

var digestPattern = regexp.MustCompile(`^sha256[:-]([0-9a-f]{64})$`)

// An ollamaStore is a folder of Ollama's models. Its own package for these is not used, because that
// creates folders as it reads, and knows only the current user's store.
type ollamaStore string

type manifest struct {
	Digest    string     `json:"digest"` // Set if this only refers to a manifest among the blobs.
	Runner    string     `json:"runner"`
	Manifests []manifest `json:"manifests"` // One for each runner.
	Config    layer      `json:"config"`
	Layers    []layer    `json:"layers"`
}

type layer struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int64  `json:"size"`
}

func ollamaModels() []Model {
	// The last is where Ollama's service keeps them on Linux.
	stores := []string{inHome(".ollama", "models"), "/usr/share/ollama/.ollama/models"}
	if dir := os.Getenv("OLLAMA_MODELS"); dir != "" {
		stores = []string{dir}
	}
	var models []Model
	seen := map[string]bool{}
	for _, store := range stores {
		for _, file := range slices.Concat(glob(store, "manifests-v2/*/*/*/*"), glob(store, "manifests/*/*/*/*")) {
			_, name, _ := strings.Cut(strings.Replace(file, "/ollama.com/", "/"+model.DefaultName().Host+"/", 1), "/")
			parsed := model.ParseNameFromFilepath(strings.Replace(name, "%3A", ":", 1))
			if m, ok := ollamaStore(store).read(file, parsed); ok && !seen[name] {
				models, seen[name] = append(models, m), true
			}
		}
	}
	return models
}

// read returns the model in a manifest, unless it has no GGUF, as with cloud and MLX models.
func (s ollamaStore) read(file string, name model.Name) (m Model, ok bool) {
	var about manifest
	if !name.IsValid() || !readJSON(filepath.Join(string(s), file), &about) {
		return Model{}, false
	}
	about = s.forLlamaCPP(about)
	var config model.ConfigV2
	readJSON(s.blob(about.Config.Digest), &config)
	m = Model{Name: name.DisplayShortest(), Reference: name.DisplayShortest(), Source: Ollama, parameters: config.ModelType}
	_, m.quant = splitQuant(config.FileType)
	if origin, err := parseRemote(m.Name); err == nil && origin.explicit {
		m.repo, m.stem = origin.repo, origin.selector
	}
	for _, l := range about.Layers {
		switch l.MediaType {
		case "application/vnd.ollama.image.model":
			if m.Path != "" {
				m.Flaw = errors.New("its parts lack the names that llama.cpp looks for")
			} else if info, err := os.Stat(s.blob(l.Digest)); err != nil || info.Size() != l.Size {
				m.Flaw = errors.New("its file is missing or cut short")
			}
			m.Path, m.Bytes = s.blob(l.Digest), m.Bytes+l.Size
		case "application/vnd.ollama.image.adapter":
			m.Flaw = errors.New("it needs a LoRA adapter, which tcserve does not apply")
		}
	}
	return m, m.Path != ""
}

// forLlamaCPP returns the manifest that suits llama.cpp best, where there is a choice.
func (s ollamaStore) forLlamaCPP(list manifest) manifest {
	for _, runner := range []string{"llamacpp", "ggml"} {
		for _, child := range list.Manifests {
			if child.Runner == runner && (len(child.Layers) > 0 || readJSON(s.blob(child.Digest), &child)) {
				return child
			}
		}
	}
	return list
}

// blob returns nothing for a digest that is malformed.
func (s ollamaStore) blob(digest string) string {
	match := digestPattern.FindStringSubmatch(digest)
	if match == nil {
		return ""
	}
	return filepath.Join(string(s), "blobs", "sha256-"+match[1])
}

// readJSON reports whether it could decode another program's file.
func readJSON(path string, v any) bool {
	text, err := textfile.Read(path)
	return err == nil && json.Unmarshal([]byte(text), v) == nil
}
