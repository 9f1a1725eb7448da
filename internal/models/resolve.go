package models

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"tcserve/internal/hub"
)

// Resolve returns the model that a reference means. That is a file, or else a model on disk, or else
// one on Hugging Face, which it downloads.
func Resolve(ctx context.Context, reference string, progress hub.Progress) (Model, error) {
	m, err := resolve(ctx, reference, progress)
	switch {
	case err != nil:
		return Model{}, err
	case m.Flaw == nil:
		m.Reference = reference
		return m, nil
	}
	err = fmt.Errorf("%s cannot be loaded: %w", reference, m.Flaw)
	switch {
	case m.Source == Ollama:
		err = fmt.Errorf("%w; %s", err, equivalent(m))
	case m.repo != "":
		err = fmt.Errorf("%w; run: tcserve pull %s", err, Quote(m.Reference))
	}
	return Model{}, err
}

func resolve(ctx context.Context, reference string, progress hub.Progress) (Model, error) {
	if reference == "" {
		return Model{}, errors.New("the model's name is empty")
	}
	if rest, ok := strings.CutPrefix(reference, "~/"); ok { // No shell expands this in --model=~/x, or in a variable.
		reference = inHome(rest)
	}
	found := atPath(reference)
	if len(found) == 0 {
		found = find(filter(Local(), Model.sound), reference)
	}
	switch len(found) {
	case 0:
		return resolveAbsent(ctx, reference, progress)
	case 1:
		return found[0], found[0].check(ctx, progress)
	}
	return Model{}, ambiguous(reference, found)
}

// resolveAbsent downloads a model that is not whole on disk, or says why it will not.
func resolveAbsent(ctx context.Context, reference string, progress hub.Progress) (Model, error) {
	wanted, err := parseRemote(reference)
	flawed := find(Local(), reference)
	switch {
	case len(flawed) > 0 && (err != nil || flawed[0].repo == ""):
		return flawed[0], nil
	case err != nil:
		return Model{}, unknown(reference, wanted, err)
	case !wanted.explicit && len(flawed) == 0 && wanted.selector == "" && isFolder(path.Dir(wanted.repo)):
		return Model{}, fmt.Errorf("%s: no such file; if you mean the repository on Hugging Face, write hf.co/%[1]s", reference)
	}
	m, err := pull(ctx, wanted, progress)
	if err != nil && !wanted.explicit {
		err = fmt.Errorf("%s is not a file or a model on disk, and was not downloaded: %w", reference, err)
	}
	return m, err
}

// atPath returns the model in a file, or those in a folder.
func atPath(path string) []Model {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil
	case info.IsDir():
		return inFolder(path)
	}
	return []Model{asOllamas(openFile(path))}
}

// asOllamas returns what Ollama knows about a file, if it is one of its blobs.
func asOllamas(m Model) Model {
	if digestPattern.MatchString(m.Name) {
		for _, known := range ollamaModels() {
			if path.Base(known.Path) == m.Name && known.sound() {
				known.Path = m.Path
				return known
			}
		}
	}
	return m
}

// find returns the models that a reference fits best.
func find(models []Model, reference string) []Model {
	if wanted, err := parseRemote(reference); err == nil {
		if found := listedAs(models, wanted.String()); len(found) == 1 {
			return found
		}
		for _, store := range [][]Source{{Tcserve, HuggingFace}, {LMStudio}, {Ollama}} { // Each may have a copy.
			held := filter(models, func(m Model) bool { return wanted.holds(m) && slices.Contains(store, m.Source) })
			if found := matching(held, wanted.selector); len(found) > 0 {
				return found
			}
		}
	}
	for _, fits := range []func(Model) bool{
		func(m Model) bool { return strings.EqualFold(m.Name, reference) },
		func(m Model) bool { return strings.EqualFold(m.Name, reference+":"+latest) },
		func(m Model) bool { return m.Answers(reference) },
	} {
		if found := filter(models, fits); len(found) > 0 {
			return slices.CompactFunc(found, func(a, b Model) bool { return a.Path == b.Path || a.repo != "" && a.sameAs(b) })
		}
	}
	return nil
}

// listedAs returns the models that a listing shows under a name, which outrank any that it merely fits.
func listedAs(models []Model, reference string) []Model {
	return filter(models, func(m Model) bool { return strings.EqualFold(m.Reference, reference) })
}

// check makes sure that a download has not been damaged since it arrived.
func (m Model) check(ctx context.Context, progress hub.Progress) error {
	for _, entry := range m.entries {
		if err := hub.DefaultCache().Check(ctx, entry, progress); err != nil {
			return fmt.Errorf("%w; to replace it, run: tcserve pull %s", err, Quote(m.Reference))
		}
	}
	return nil
}

func ambiguous(reference string, found []Model) error {
	return fmt.Errorf("%s could mean several models: name one of %s", reference, list(found, func(m Model) string { return m.Reference }))
}

// unknown explains a reference that is not on disk, and that parseRemote refused.
func unknown(reference string, wanted remote, refusal error) error {
	switch {
	case wanted.explicit:
		return fmt.Errorf("%s: %w", reference, refusal)
	case strings.Contains(reference, "://"):
		return fmt.Errorf("%s is not on Hugging Face: download it yourself, and give its path", reference)
	case isFolder(reference):
		return fmt.Errorf("%s is a folder with no GGUF model in it", reference)
	case strings.Contains(reference, "/") || strings.HasSuffix(strings.ToLower(reference), extension):
		_, err := os.Stat(reference)
		return fmt.Errorf("%s: %w; a model on Hugging Face is written org/repo[:quant]", reference, errors.Unwrap(err))
	}
	return fmt.Errorf("%s is not a file, or a model that `tcserve list` shows; %s", reference, equivalent(Model{Name: reference}))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
