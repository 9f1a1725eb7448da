package trial

import (
	"fmt"
	"slices"
	"strings"
)

// Choices are the values to compare, as a user gave them.
type Choices struct{ Modes, Formats, Thinking, Agents []string }

// Variants returns every combination, with the modes changing fastest.
func (c Choices) Variants() ([]Variant, error) {
	variants := []Variant{{Mode: Default, Agent: Loop}}
	for _, d := range []struct {
		flag          string
		chosen, known []string
		set           func(*Variant, string)
	}{
		{"--agent", c.Agents, []string{Loop, Plan, Code}, func(v *Variant, s string) { v.Agent = s }},
		{"--thinking", c.Thinking, []string{On, Off}, func(v *Variant, s string) { v.Thinking = s }},
		{"--format", c.Formats, []string{Native, Prompted}, func(v *Variant, s string) { v.Format = s }},
		{"--mode", c.Modes, []string{string(Unconstrained), string(Guarded), string(Default), string(Strict)}, func(v *Variant, s string) { v.Mode = Mode(s) }},
	} {
		if slices.Contains(d.chosen, "all") {
			d.chosen = d.known
		}
		var crossed []Variant
		for _, v := range variants {
			for _, value := range d.chosen {
				if !slices.Contains(d.known, value) {
					return nil, fmt.Errorf("%s takes %s or all, not %q", d.flag, strings.Join(d.known, ", "), value)
				}
				if d.set(&v, value); v.Agent != Loop { // Plans and programs have no call format.
					v.Format = ""
				}
				if !slices.Contains(crossed, v) {
					crossed = append(crossed, v)
				}
			}
		}
		if crossed != nil {
			variants = crossed
		}
	}
	return variants, nil
}
