package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/engine"
	"tcserve/engine/pool"
	"tcserve/internal/models"
)

// servedModels finds or fetches the models that the flags name. All but the first, which is about
// to be loaded, are checked now, so that a broken one shows at start-up.
func (f *serveFlags) servedModels(ctx context.Context) ([]pool.Model, error) {
	o, err := f.options()
	if err != nil {
		return nil, err
	}
	o.Disk, o.OtherModels = f.disk(), len(f.references)-1

	var served []pool.Model
	for i, reference := range f.references {
		file, err := resolveModel(ctx, reference)
		if err != nil {
			return nil, err
		}
		model := file
		if i < len(f.aliases) && f.aliases[i] != "" {
			model.Name = f.aliases[i]
		}
		if slices.ContainsFunc(served, func(m pool.Model) bool { return strings.EqualFold(m.Listing.Name, model.Name) }) {
			return nil, fmt.Errorf("two models are named %s; tell them apart with --alias", model.Name)
		}
		listing := chat.Model{Name: model.Name, Bytes: model.Bytes}
		if i > 0 {
			if listing, err = engine.Describe(forModel(o, model)); err != nil {
				return nil, explain(model, err)
			}
		}
		served = append(served, pool.Model{
			Listing: listing,
			Given:   reference,
			Answers: file.Answers,
			Open:    opener(model, o),
		})
	}
	return served, nil
}

// opener returns what loads a model. Its first load prints a summary, and later ones a line of the log.
func opener(model models.Model, o engine.Options) func(context.Context, func(float64) error) (pool.Engine, error) {
	first := true
	return func(ctx context.Context, reserve func(float64) error) (pool.Engine, error) {
		o.Reserve = reserve
		e, err := openEngine(ctx, model, o)
		switch {
		case err != nil:
			return nil, err
		case first:
			printSummary(os.Stderr, e.Info())
		default:
			slog.Info("loaded", "model", model.Name)
		}
		first = false
		return e, nil
	}
}
