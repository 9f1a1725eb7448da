package main

import (
	"errors"
	"io"
	"math"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tcserve/engine"
	"tcserve/turn"
)

// modelFlags are the flags of every command that reads a model or its template.
type modelFlags struct {
	engine.ModelOptions
	templateFile string
}

func (f *modelFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.Path, "model", "m", "", "the model's GGUF `file`")
	flags.StringVar(&f.templateFile, "chat-template-file", "", "a Jinja `file` to use in place of the model's chat template")
	flags.StringVar(&f.CallFormat, "tool-call-parser", "", "the call `format`, such as hermes (default: read from the template)")
	flags.IntVar(&f.ReasoningBudget, "reasoning-budget", turn.DefaultReasoningBudget, "`tokens` of thought when a request sets no effort; 0 for none, -1 for no limit")
}

func (f *modelFlags) options() (engine.ModelOptions, error) {
	o := f.ModelOptions
	if o.ReasoningBudget < 0 {
		o.ReasoningBudget = math.MaxInt32
	}
	if f.templateFile == "" {
		return o, nil
	}
	var err error
	if o.Template, err = readText(f.templateFile); err == nil && o.Template == "" {
		err = errors.New(f.templateFile + " is empty")
	}
	return o, err
}

// planner returns a planner for the model, or for the template alone if no model is named.
func (f *modelFlags) planner() (*turn.Planner, error) {
	o, err := f.options()
	switch {
	case err != nil:
		return nil, err
	case o.Path != "":
		return engine.OpenPlanner(o)
	case o.Template != "":
		return turn.NewPlanner(turn.Config{Template: o.Template, Window: math.MaxInt32, ReasoningBudget: o.ReasoningBudget, CallFormat: o.CallFormat})
	}
	return nil, errors.New("give --model or --chat-template-file")
}

// readText reads a user's text file, in the encoding that its byte-order mark names.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	return string(text), err
}
