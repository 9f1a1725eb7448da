package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// A choice is the value of a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func choiceFlag(command *cobra.Command, value *string, name, initial string, allowed []string, usage string) {
	*value = initial
	command.Flags().Var(choice{value, allowed}, name, usage+": "+strings.Join(allowed, ", "))
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}

func (c choice) Type() string { return "choice" }

func (c choice) String() string { return *c.value }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("choose one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}
