package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
	"tcserve/internal/textfile"
)

func newGrammarCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "grammar SCHEMA.json",
		Short: "Print a JSON Schema as GBNF that llama.cpp loads",
		Long: `Print a JSON Schema as GBNF that llama.cpp loads.

The grammar goes to standard output. Standard error lists the keywords that no
grammar enforces, and what was weakened because plain GBNF cannot say it.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := textfile.Read(args[0])
			if err != nil {
				return err
			}
			if err := printGrammar(cmd.OutOrStdout(), cmd.ErrOrStderr(), text); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return nil
		},
	}
}

func printGrammar(out, warnings io.Writer, text string) error {
	doc, err := chat.ParseJSON(text)
	if err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	s, err := schema.Compile(doc, schema.Options{Strict: true})
	if err != nil {
		return err
	}
	value := s.Value(schema.JSON)
	if _, err := grammar.IsEmpty(value); err != nil {
		return err
	}
	gbnf, weakened := grammar.Export(value)
	for _, note := range s.Unenforced() {
		fmt.Fprintln(warnings, "not enforced:", note)
	}
	for _, change := range weakened {
		fmt.Fprintln(warnings, "weakened:", change)
	}
	_, err = io.WriteString(out, gbnf)
	return err
}
