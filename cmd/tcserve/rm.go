package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"tcserve/internal/models"
)

func newRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rm MODEL...",
		Short: "Delete a model that tcserve downloaded",
		Args:  someModels,
		ValidArgsFunction: func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return modelCompletions(typed, func(m models.Model) bool { return m.Source == models.Tcserve }), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, references []string) error {
			for _, reference := range references {
				bar := newDownloadBar(command.ErrOrStderr())
				freed, err := models.Remove(command.Context(), reference, bar.show)
				if bar.close(); err != nil {
					return err
				}
				outcome := "which freed " + size(freed)
				if freed == 0 {
					outcome = "but not its data, which another download in the cache uses"
				}
				fmt.Fprintf(command.OutOrStdout(), "Removed %s, %s.\n", reference, outcome)
			}
			return nil
		},
	}
}
