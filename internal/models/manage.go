package models

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tcserve/internal/hub"
)

// Pull brings a model on Hugging Face into the cache, or checks and updates the copy that is there.
func Pull(ctx context.Context, reference string, progress hub.Progress) (Model, error) {
	wanted, err := parseRemote(reference)
	switch {
	case err == nil:
		return pull(ctx, wanted, progress)
	case wanted.explicit || strings.Contains(reference, "/"):
		return Model{}, fmt.Errorf("cannot pull %s: %w", reference, err)
	}
	return Model{}, fmt.Errorf("tcserve pulls from Hugging Face, where %s is not a name; %s", reference, equivalent(Model{Name: reference}))
}

func pull(ctx context.Context, wanted remote, progress hub.Progress) (Model, error) {
	client, err := hub.NewClient()
	if err != nil {
		return Model{}, err
	}
	files, err := client.List(ctx, wanted.repo)
	if err != nil {
		return Model{}, err
	}
	var entries []hub.Entry
	for _, file := range files {
		entries = append(entries, hub.Entry{File: file, Whole: true})
	}
	offered := group(entries, hub.DefaultCache().Path)
	m, err := choose(offered, wanted)
	if err != nil {
		return Model{}, err
	}
	if m.Flaw != nil {
		return Model{}, fmt.Errorf("%s cannot be loaded: %w from the repository", wanted, m.Flaw)
	}
	known := slices.Concat(offered, filter(cachedModels(), wanted.holds)) // The disk may have it under a former name.
	m.Source, m.Reference = Tcserve, remote{repo: m.repo, selector: selectorOf(m, known)}.String()
	files = nil
	for _, entry := range m.entries {
		files = append(files, entry.File)
	}
	return m, client.Download(ctx, files, progress)
}

// Remove deletes every version of a model that tcserve fetched, and returns the bytes freed.
func Remove(ctx context.Context, reference string, progress hub.Progress) (freed int64, err error) {
	copies := filter(cachedModels(), func(m Model) bool { return m.Source == Tcserve })
	m, err := toRemove(newest(copies), reference)
	if err != nil {
		return 0, err
	}
	versions := filter(copies, m.sameAs)
	for _, version := range versions {
		for _, entry := range version.entries {
			n, err := hub.DefaultCache().Remove(ctx, entry, progress)
			if freed += n; err != nil {
				return freed, err
			}
		}
	}
	remains := func(version Model) bool { return version.sound() && len(atPath(version.Path)) > 0 }
	if freed == 0 && slices.ContainsFunc(versions, remains) {
		return 0, fmt.Errorf("%s has been copied or fetched again since tcserve downloaded it, so tcserve leaves it alone: use `hf cache rm`", reference)
	}
	return freed, nil
}

// toRemove returns the one fetched model that a reference means. Unlike loading, it guesses neither
// a quant nor a size.
func toRemove(fetched []Model, reference string) (Model, error) {
	local := Local()
	found := find(local, reference)
	if listed := listedAs(local, reference); len(listed) == 1 {
		found = listed
	} else if wanted, err := parseRemote(reference); err != nil {
		found = filter(found, func(m Model) bool { return m.isNamed(reference) })
	} else if held := filter(fetched, wanted.holds); wanted.selector == "" && len(held) > 0 {
		found = held
	}
	switch {
	case len(found) == 0:
		return Model{}, fmt.Errorf("tcserve has no download named %s: give a name that `tcserve list` shows", reference)
	case len(found) > 1:
		return Model{}, ambiguous(reference, found)
	}
	m := found[0]
	advice := "use `hf cache rm`"
	switch {
	case m.Source == Ollama:
		advice = "run: ollama rm " + Quote(m.Name)
	case m.Source == LMStudio:
		advice = "delete it in LM Studio"
	case slices.ContainsFunc(fetched, m.sameAs):
		return m, nil
	}
	return Model{}, fmt.Errorf("tcserve did not download %s, so it leaves it alone: %s", reference, advice)
}
