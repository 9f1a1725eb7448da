package models

import (
	"fmt"
	"slices"
	"strings"
)

const (
	latest = "latest"
	// maxListed keeps a message readable. Large repositories have about 25 quants.
	maxListed = 40
)

// defaultQuants are tried in order when none is named: four bits as in Ollama, and else the nearest above.
var defaultQuants = []string{
	"Q4_K_M", "Q4_K_XL", "Q4_K_S", "Q4_K", "IQ4_XS", "IQ4_NL", "Q4_0", "MXFP4", "MXFP4_MOE",
	"Q4_1", "Q5_K_M", "Q5_K_XL", "Q5_K_S", "Q5_K", "Q5_0", "Q5_1", "Q6_K", "Q6_K_XL", "Q8_0", "Q8_K_XL",
}

// matching returns the models of one repository that a selector fits best. That is a file's name, a
// quant, or nothing for the default.
func matching(models []Model, selector string) []Model {
	if selector == "" {
		for _, quant := range defaultQuants {
			if found := matching(models, quant); len(found) > 0 {
				return found
			}
		}
		return models
	}
	name, _ := parseGGUFName(selector)
	for _, fits := range []func(Model) bool{
		func(m Model) bool { return m.stem == name.stem }, // Two names may differ only in case.
		func(m Model) bool { return strings.EqualFold(m.stem, selector) || strings.EqualFold(m.stem, name.stem) },
		func(m Model) bool { return strings.EqualFold(m.Name, name.stem) },
		func(m Model) bool { return strings.EqualFold(m.quant, selector) },
		func(m Model) bool { return plainQuant(m.quant) == plainQuant(selector) && !isDynamic(selector) },
	} {
		if found := filter(models, fits); len(found) > 0 {
			return preferUnsplit(found)
		}
	}
	return nil
}

func isDynamic(quant string) bool { return strings.HasPrefix(strings.ToUpper(quant), dynamic) }

// preferUnsplit settles on one model where a repository offers it both whole and in parts.
func preferUnsplit(models []Model) []Model {
	if slices.ContainsFunc(models, func(m Model) bool { return m.stem != models[0].stem }) {
		return models
	}
	return []Model{slices.MinFunc(models, func(a, b Model) int { return len(a.entries) - len(b.entries) })}
}

// choose returns the one model in a repository that a reference means.
func choose(models []Model, wanted remote) (Model, error) {
	found := matching(models, wanted.selector)
	selectors := func(some []Model) string { return list(some, func(m Model) string { return selectorOf(m, models) }) }
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(models) == 0:
		return Model{}, fmt.Errorf("%s has no GGUF model, which is the format that tcserve loads: %s", wanted.repo, conversionOf(wanted.repo))
	case len(found) == 0:
		return Model{}, fmt.Errorf("%s has no %q: after the colon, put one of %s", wanted.repo, wanted.selector, selectors(models))
	}
	return Model{}, fmt.Errorf("%s could mean several files: after %s: put one of %s", wanted, wanted.repo, selectors(found))
}

// selectorOf returns the shortest selector that tells a model from the others in its repository.
func selectorOf(m Model, all []Model) string {
	shared := func(other Model) bool { return other.stem != m.stem && strings.EqualFold(other.quant, m.quant) }
	if m.quant == "" || slices.ContainsFunc(all, shared) {
		return m.stem
	}
	return m.quant
}

// list names models in a message.
func list(models []Model, name func(Model) string) string {
	var names []string
	for _, m := range models[:min(len(models), maxListed)] {
		names = append(names, Quote(name(m)))
	}
	if names = slices.Compact(names); len(models) > maxListed {
		names = append(names, fmt.Sprintf("and %d more", len(models)-maxListed))
	}
	return strings.Join(names, ", ")
}

func filter(models []Model, keep func(Model) bool) []Model {
	return slices.DeleteFunc(slices.Clone(models), func(m Model) bool { return !keep(m) })
}
