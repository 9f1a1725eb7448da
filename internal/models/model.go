// Package models turns the name of a model into GGUF files on disk: the user's own, those in Hugging
// Face's cache, and those of Ollama and LM Studio.
//
// What is on disk is found without the network. Only the hub's cache is ever written to, and a model
// that is incomplete or known to be damaged is never returned for loading.
package models

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tcserve/internal/hub"
)

// A Source is whoever put a model on disk. A file that the user names has none.
type Source string

// The sources.
const (
	Tcserve     Source = "tcserve"
	HuggingFace Source = "Hugging Face cache"
	LMStudio    Source = "LM Studio"
	Ollama      Source = "Ollama"
)

// A Model is a GGUF file, or the parts of a split one.
type Model struct {
	// Name is shown to users and clients. It is a file's name without .gguf and any part number, or the
	// name as Ollama spells it.
	Name      string
	Path      string // The file to load: a split model's first.
	Bytes     int64  // Of all parts.
	Source    Source
	Reference string // A name that finds it again.
	Flaw      error  // Why it cannot be loaded. Only [Local] returns models that have one.

	repo       string      // The repository that it comes from, if that is known.
	stem       string      // Name, after the folders that it has in its repository.
	quant      string      // As in Q4_K_M, if that is known.
	parameters string      // As in 9.7B, if Ollama says.
	entries    []hub.Entry // Its files in the hub's cache.
}

// Answers reports whether the model name in a request means this model. In any case of letters,
// that is its name with or without .gguf or the quant, its reference, or Ollama's spelling of it.
func (m Model) Answers(name string) bool {
	if m.isNamed(name) {
		return true
	}
	if wanted, err := parseRemote(name); err == nil && wanted.holds(m) {
		return len(matching([]Model{m}, wanted.selector)) == 1
	}
	return m.spelling().covers(name)
}

// isNamed is [Model.Answers] for the names that leave no room for a guess.
func (m Model) isNamed(name string) bool {
	bare := strings.TrimSuffix(strings.ToLower(name), ":"+latest)
	names := []string{m.Name, m.Name + extension, withoutQuant(m.Name), m.Reference, m.Path, filepath.Base(m.Path)}
	return slices.ContainsFunc(names, func(own string) bool {
		return own != "" && (strings.EqualFold(own, name) || strings.EqualFold(own, bare))
	})
}

func (m Model) sound() bool { return m.Flaw == nil }

// Explain adds what to do about the error from loading a model, if that model is Ollama's.
func (m Model) Explain(loadError error) error {
	if loadError == nil || m.Source != Ollama {
		return loadError
	}
	return fmt.Errorf("%w. Ollama lays out some models in a way that llama.cpp rejects; %s", loadError, equivalent(m))
}

var plainWord = regexp.MustCompile(`^[\w./:@+=,-]+$`)

// Quote returns a reference as one word of a shell command.
func Quote(reference string) string {
	if plainWord.MatchString(reference) {
		return reference
	}
	return "'" + strings.ReplaceAll(reference, "'", `'\''`) + "'"
}
