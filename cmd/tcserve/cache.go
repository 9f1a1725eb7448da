package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"tcserve/engine/disk"
)

// cacheDirFlag is the prompt cache's folder. It is empty for a user who has no home.
type cacheDirFlag string

func (f *cacheDirFlag) register(command *cobra.Command) {
	dir, err := os.UserCacheDir()
	if err == nil {
		dir = filepath.Join(dir, "tcserve", "prompts")
	}
	command.Flags().StringVar((*string)(f), "cache-dir", dir, "the `folder` of the prompt cache")
}

func newCacheCommand() *cobra.Command {
	var dir cacheDirFlag
	show := &cobra.Command{
		Use:   "cache",
		Short: "Show the prompt cache on disk",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			summary, err := disk.Summarize(string(dir))
			if err != nil {
				return err
			}
			content := "empty"
			if summary.Entries > 0 {
				content = fmt.Sprintf("%s, entries: %d, models: %d, last used %s",
					size(summary.Bytes), summary.Entries, summary.Models, humanize.Time(summary.LastUse))
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s: %s\n", dir, content)
			return err
		},
	}
	remove := &cobra.Command{
		Use:   "clear",
		Short: "Delete the prompt cache on disk",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, args []string) error {
			if err := disk.Clear(string(dir)); err != nil {
				return err
			}
			return show.RunE(command, args)
		},
	}
	dir.register(show)
	dir.register(remove)
	show.AddCommand(remove)
	return show
}
