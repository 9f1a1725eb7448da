package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tcserve/internal/models"
)

func newPullCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pull ORG/REPO[:QUANT]...",
		Short: "Download a model from Hugging Face",
		Long: `Download a GGUF model from Hugging Face into its standard cache. A download that was stopped
resumes, and a model that is already there is checked and updated. The default quant is Q4_K_M.

HF_TOKEN opens gated and private repositories, HF_ENDPOINT names a mirror, and HF_HOME moves the cache.`,
		Example:           "  tcserve pull unsloth/Qwen3.5-9B-GGUF:Q8_0",
		Args:              someModels,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, references []string) error {
			for _, reference := range references {
				bar := newDownloadBar(command.ErrOrStderr())
				m, err := models.Pull(command.Context(), reference, bar.show)
				if bar.close(); err != nil {
					return err
				}
				fmt.Fprintf(command.OutOrStdout(), "%s (%s) is at %s\nTo serve it:\n  %s\n", m.Name, size(m.Bytes), m.Path, serveLine(m.Reference))
			}
			return nil
		},
	}
}

func someModels(command *cobra.Command, references []string) error {
	if len(references) == 0 {
		return fmt.Errorf("name a model: tcserve %s", command.Use)
	}
	return nil
}

// resolveModel finds the model that a value of --model names, and downloads it if need be.
func resolveModel(ctx context.Context, reference string) (models.Model, error) {
	bar := newDownloadBar(os.Stderr)
	defer bar.close()
	return models.Resolve(ctx, reference, bar.show)
}

func serveLine(reference string) string { return "tcserve --model " + models.Quote(reference) }
