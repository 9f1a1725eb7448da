package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"tcserve/engine"
	"tcserve/internal/models"
	"tcserve/internal/textfile"
	"tcserve/llama"
	"tcserve/turn"
)

var errNoModel = errors.New("name a model with --model, or see --help")

// modelFlags are the flags of every command that reads a model or its template.
type modelFlags struct {
	references      []string
	templateFile    string
	callFormat      string
	reasoningBudget int
}

func (f *modelFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&f.references, "model", "m", nil, "the `model`: a GGUF file, org/repo[:quant], or a name from tcserve list")
	flags.StringVar(&f.templateFile, "chat-template-file", "", "a Jinja `file` to use in place of the model's chat template")
	flags.StringVar(&f.callFormat, "tool-call-parser", "", "the call `format`, such as hermes (default: read from the template)")
	flags.IntVar(&f.reasoningBudget, "reasoning-budget", turn.DefaultReasoningBudget, "`tokens` of thought when a request sets no effort; 0 for none, -1 for no limit")
	_ = command.RegisterFlagCompletionFunc("model", completeModels) // The flag exists.
}

// overrides returns the options that hold for any model.
func (f *modelFlags) overrides() (engine.ModelOptions, error) {
	o := engine.ModelOptions{CallFormat: f.callFormat, ReasoningBudget: f.reasoningBudget}
	if o.ReasoningBudget < 0 {
		o.ReasoningBudget = math.MaxInt32
	}
	if f.templateFile == "" {
		return o, nil
	}
	var err error
	if o.Template, err = textfile.Read(f.templateFile); err == nil && o.Template == "" {
		err = errors.New(f.templateFile + " is empty")
	}
	return o, err
}

// only resolves the model of a command that takes just one.
func (f *modelFlags) only(ctx context.Context) (models.Model, error) {
	switch len(f.references) {
	case 0:
		return models.Model{}, errNoModel
	case 1:
		return resolveModel(ctx, f.references[0])
	default:
		return models.Model{}, errors.New("this command takes one --model")
	}
}

// planner returns a planner for the model, or for the template alone if no model is named.
func (f *modelFlags) planner(ctx context.Context) (*turn.Planner, error) {
	o, err := f.overrides()
	if err != nil {
		return nil, err
	}
	if len(f.references) == 0 {
		if o.Template == "" {
			return nil, errors.New("give --model or --chat-template-file")
		}
		return turn.NewPlanner(turn.Config{Template: o.Template, Window: math.MaxInt32, ReasoningBudget: o.ReasoningBudget, CallFormat: o.CallFormat})
	}
	model, err := f.only(ctx)
	if err != nil {
		return nil, err
	}
	o.Path = model.Path
	planner, err := engine.OpenPlanner(o)
	return planner, explain(model, err)
}

// explain adds what to do about a file that llama.cpp rejects, where its source is known for that.
func explain(model models.Model, err error) error {
	if errors.Is(err, llama.ErrRejected) {
		return model.Explain(err)
	}
	return err
}

// noModelArgument refuses arguments, which cobra would call unknown commands.
func noModelArgument(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q; a model goes after --model", args[0])
	}
	return nil
}
