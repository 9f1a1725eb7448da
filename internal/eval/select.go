package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tcserve/internal/agent/connect"
	"tcserve/internal/eval/bfcl"
	"tcserve/internal/eval/suite"
	"tcserve/internal/textfile"
)

// Builtin is the name of the suite that comes with tcserve.
const Builtin = "builtin"

// Load reads suites, each of which is [Builtin], BFCL's directory or one of its files, or a user's
// file. Given categories, it returns only their cases.
func Load(suites, categories []string) ([]suite.Case, error) {
	var cases []suite.Case
	sources, present := map[string]string{}, map[string]bool{}
	for _, name := range suites {
		more, err := loadSuite(name)
		if err != nil {
			return nil, err
		}
		for _, c := range more {
			if first, ok := sources[c.ID]; ok {
				return nil, fmt.Errorf("%s and %s both have a case %q", first, name, c.ID)
			}
			sources[c.ID], present[c.Category] = name, true
			if len(categories) == 0 || slices.Contains(categories, c.Category) {
				cases = append(cases, c)
			}
		}
	}
	for _, category := range categories {
		if !present[category] {
			return nil, fmt.Errorf("no case has the category %q; there are %s", category, cmp.Or(strings.Join(slices.Sorted(maps.Keys(present)), " "), "none"))
		}
	}
	if len(cases) == 0 {
		return nil, errors.New("there are no cases")
	}
	return cases, nil
}

func loadSuite(name string) ([]suite.Case, error) {
	switch {
	case name == Builtin:
		return suite.Parse(name, suite.Builtin)
	case bfcl.Holds(name):
		return bfcl.Load(name)
	}
	text, err := textfile.Read(name)
	if err != nil {
		return nil, err
	}
	return suite.Parse(name, text)
}

// Targets pairs URLs, models and keys by position. One URL serves for all models, and one model for
// all URLs, but a key is never sent to a second server.
func Targets(urls, models, keys []string) ([]connect.Options, error) {
	switch {
	case len(urls) > 1 && len(models) > 1 && len(urls) != len(models):
		return nil, errors.New("with several --url, give one --model, or one for each")
	case len(keys) > 0 && len(keys) != max(len(urls), 1):
		return nil, errors.New(`give one --api-key for each --url, with "" for a server that needs none`)
	}
	at := func(values []string, i int) string {
		if len(values) == 0 {
			return ""
		}
		return values[min(i, len(values)-1)]
	}
	targets := make([]connect.Options, max(len(urls), len(models), 1))
	for i := range targets {
		targets[i] = connect.Options{URL: at(urls, i), Model: at(models, i), Key: at(keys, i)}
		if _, err := connect.ParseURL(targets[i].URL); err != nil {
			return nil, err
		}
	}
	return targets, nil
}
