package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"tcserve/grammar"
	"tcserve/internal/textfile"
	"tcserve/server/openai"
)

func newRenderCommand() *cobra.Command {
	var model modelFlags
	var showGrammar bool
	command := &cobra.Command{
		Use:   "render < REQUEST.json",
		Short: "Print the prompt or the grammar for a Chat Completions request",
		Long: `Read a Chat Completions request on standard input and print the exact prompt that
the model would get, with no newline added.

It takes --model, or --chat-template-file alone, in which case bos_token and
eos_token are empty.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q; the request comes on standard input, and a model goes after --model", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			planner, err := model.planner(cmd.Context())
			if err != nil {
				return err
			}
			body, err := textfile.Decode(cmd.InOrStdin())
			if err != nil {
				return err
			}
			request, err := openai.DecodeRequest(strings.NewReader(body))
			if err != nil {
				return err
			}
			text, reply, err := planner.Preview(cmd.Context(), request)
			if err != nil {
				return err
			}
			if showGrammar {
				text = grammar.Print(reply)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text)
			return err
		},
	}
	model.register(command)
	command.Flags().BoolVar(&showGrammar, "grammar", false, "print the reply's grammar as GBNF instead")
	return command
}
