package main

import (
	"context"
	"math/rand/v2"
	"slices"
)

// A measure takes one figure, on text from the writer.
type measure func(context.Context, writer) (float64, error)

// alternate returns each measure's figures over some rounds, after one round that warms up. In a round
// they run back to back on the same text, and take turns to go first, so that drift in the machine's
// speed falls on all alike.
func (o options) alternate(ctx context.Context, rounds int, measures ...measure) ([][]float64, error) {
	figures := make([][]float64, len(measures))
	for round := range rounds + 1 {
		for turn := range measures {
			i := (round + turn) % len(measures)
			figure, err := measures[i](ctx, writer{rand.New(rand.NewPCG(o.seed, uint64(round))), 1})
			if err != nil {
				return nil, err
			}
			if round > 0 {
				figures[i] = append(figures[i], figure)
			}
		}
	}
	return figures, nil
}

func sortedRatios(over, under []float64) []float64 {
	ratios := make([]float64, len(over))
	for i := range ratios {
		ratios[i] = over[i] / under[i]
	}
	slices.Sort(ratios)
	return ratios
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
