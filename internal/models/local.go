package models

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tcserve/internal/hub"
	"tcserve/internal/textfile"
)

// Local returns the models on disk: those in the hub's cache, then LM Studio's, then Ollama's.
func Local() []Model {
	return slices.Concat(newest(cachedModels()), lmStudioModels(), ollamaModels())
}

// cachedModels returns each commit's copy of each model in the hub's cache.
func cachedModels() []Model {
	cache := hub.DefaultCache()
	var models []Model
	for entries := cache.Entries(); len(entries) > 0; {
		end := slices.IndexFunc(entries, func(e hub.Entry) bool { return e.Repo != entries[0].Repo || e.Commit != entries[0].Commit })
		if end < 0 {
			end = len(entries)
		}
		models, entries = append(models, group(entries[:end], cache.Path)...), entries[end:]
	}
	for i, m := range models {
		models[i].Source = HuggingFace
		if slices.ContainsFunc(m.entries, func(e hub.Entry) bool { return e.Fetched }) {
			models[i].Source = Tcserve
		}
	}
	return withReferences(models)
}

// newest keeps the first sound copy of each model, or the first copy if none is sound.
func newest(copies []Model) []Model {
	var models []Model
	places := map[identity]int{}
	for _, m := range copies {
		if at, seen := places[m.identity()]; !seen {
			places[m.identity()] = len(models)
			models = append(models, m)
		} else if !models[at].sound() && m.sound() {
			models[at] = m
		}
	}
	return models
}

// An identity is what the copies of a model share.
type identity struct{ repo, stem string }

func (m Model) identity() identity { return identity{strings.ToLower(m.repo), m.stem} }

func (m Model) sameAs(other Model) bool { return m.identity() == other.identity() }

// withReferences gives each model a reference that tells it from the others in its repository.
func withReferences(models []Model) []Model {
	repoAndQuant := func(m Model) string { return strings.ToLower(m.repo + ":" + m.quant) }
	alike := map[string][]Model{}
	for _, m := range models {
		alike[repoAndQuant(m)] = append(alike[repoAndQuant(m)], m)
	}
	for i, m := range models {
		models[i].Reference = remote{repo: m.repo, selector: selectorOf(m, alike[repoAndQuant(m)])}.String()
	}
	return models
}

// lmStudioModels reads LM Studio's folder, which holds org/repo/file.gguf.
func lmStudioModels() []Model {
	var models []Model
	dir := lmStudioFolder()
	for _, repo := range glob(dir, "*/*") {
		found := inFolder(filepath.Join(dir, repo))
		for i := range found {
			found[i].Source, found[i].repo = LMStudio, repo
		}
		if hub.ValidRepo(repo) {
			found = withReferences(found)
		}
		models = append(models, found...)
	}
	return models
}

// lmStudioFolder follows LM Studio's pointer to its home, and the setting there. Old versions had
// their home under .cache.
func lmStudioFolder() string {
	pointer, _ := textfile.Read(inHome(".lmstudio-home-pointer"))
	homes := []string{strings.TrimSpace(pointer), inHome(".lmstudio"), inHome(".cache", "lm-studio")}
	at := slices.IndexFunc(homes, isFolder)
	if at < 0 {
		return ""
	}
	var settings struct {
		Folder string `json:"downloadsFolder"`
	}
	readJSON(filepath.Join(homes[at], "settings.json"), &settings)
	return cmp.Or(settings.Folder, filepath.Join(homes[at], "models"))
}

func inHome(path ...string) string {
	return filepath.Join(os.Getenv("HOME")+"/", filepath.Join(path...))
}

// Largest returns the largest sound model that can chat and that fits in some bytes of memory.
func Largest(models []Model, memory int64) (Model, bool) {
	fitting := filter(models, func(m Model) bool {
		return m.sound() && m.Bytes+workingBytes <= memory && !strings.Contains(strings.ToLower(m.Name), "embed")
	})
	if len(fitting) == 0 {
		return Model{}, false
	}
	return slices.MaxFunc(fitting, func(a, b Model) int { return cmp.Compare(a.Bytes, b.Bytes) }), true
}
