package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func newInspectCommand() *cobra.Command {
	var model modelFlags
	command := &cobra.Command{
		Use:   "inspect",
		Short: "Print the call format, thinking switch and quirks of a model's template",
		Args:  noModelArgument,
		RunE: func(cmd *cobra.Command, _ []string) error {
			planner, err := model.planner(cmd.Context())
			if err != nil {
				return err
			}
			found := planner.Describe()
			if found.Prompted {
				found.Format += " (tcserve's own: the template has no known call format)"
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "format    %s\nthinking  %s\nswitch    %s\nquirks    %s\n",
				found.Format, cmp.Or(found.Thinking, "none"), cmp.Or(found.Switch, "none"),
				cmp.Or(strings.Join(found.Quirks, "\n          "), "none"))
			return err
		},
	}
	model.register(command)
	return command
}
