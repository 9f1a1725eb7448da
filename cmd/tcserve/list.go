package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"tcserve/internal/models"
)

func newListCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "list",
		Aliases:           []string{"ls"},
		Short:             "List the models on disk, with those of Ollama and LM Studio",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			local := models.Local()
			if len(local) == 0 {
				_, err := fmt.Fprintln(command.ErrOrStderr(), "There are no models on disk. Run tcserve alone to see which one suits this machine.")
				return err
			}
			return printModels(command.OutOrStdout(), local)
		},
	}
}

func printModels(out io.Writer, local []models.Model) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "MODEL\tSIZE\tFROM")
	for _, m := range local {
		from := string(m.Source)
		if m.Flaw != nil {
			from += fmt.Sprintf(" (%v)", m.Flaw)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", m.Reference, size(m.Bytes), from)
	}
	return table.Flush()
}

// completeModels offers the models on disk. When none fits, the shell offers files.
func completeModels(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return modelCompletions(typed, func(m models.Model) bool { return m.Flaw == nil }), cobra.ShellCompDirectiveDefault
}

func modelCompletions(typed string, wanted func(models.Model) bool) []cobra.Completion {
	var completions []cobra.Completion
	for _, m := range models.Local() {
		if wanted(m) && strings.HasPrefix(m.Reference, typed) {
			completions = append(completions, cobra.CompletionWithDesc(m.Reference, fmt.Sprintf("%s, %s", size(m.Bytes), m.Source)))
		}
	}
	return completions
}
