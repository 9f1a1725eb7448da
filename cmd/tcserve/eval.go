package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tcserve/internal/agent/connect"
	"tcserve/internal/agent/terminal/printable"
	"tcserve/internal/eval"
	"tcserve/internal/eval/report"
	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
)

type evalFlags struct {
	urls, models, keys []string
	suites, categories []string
	limit              int
	seed               int64
	choices            trial.Choices
	settings           trial.Settings
	jobs               int
	results, html      string
	json               bool
	variables          []string
}

func newEvalCommand() *cobra.Command {
	var f evalFlags
	command := &cobra.Command{
		Use:   "eval [flags] [-- SERVER FLAGS]",
		Short: "Measure where a model's tool calls fail, and what constraints buy",
		Example: `  tcserve eval --model FILE.gguf --mode all --html report.html
  tcserve eval --url http://127.0.0.1:11434/v1 --model NAME --suite cases.jsonl --json`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && command.ArgsLenAtDash() != 0 {
				return fmt.Errorf("unexpected argument %q; a file of cases goes after --suite", args[0])
			}
			return nil
		},
		RunE: func(command *cobra.Command, serverFlags []string) error {
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			f.variables = serverVariables(command.Root())
			switch err := f.run(ctx, serverFlags, command.OutOrStdout()); {
			case err != nil && ctx.Err() != nil:
				fmt.Fprintln(os.Stderr, "tcserve: interrupted; the same command will go on from here")
				os.Exit(130)
			case err != nil:
				return errors.New(printable.Prose(err.Error()))
			}
			return nil
		},
	}
	f.register(command)
	return command
}

func (f *evalFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.urls, "url", nil, "the `URL` of any OpenAI-compatible server; repeatable (default "+connect.DefaultURL+")")
	flags.StringArrayVarP(&f.models, "model", "m", nil, "one of the server's models, or a `name` or file to start a server with; repeatable")
	flags.StringArrayVar(&f.keys, "api-key", nil, "the server's `key`; one for each --url")

	flags.StringArrayVar(&f.suites, "suite", []string{eval.Builtin}, "a `file` of cases, or BFCL's data directory or one of its files; repeatable")
	flags.StringSliceVar(&f.categories, "category", nil, "run only the cases of these `categories`")
	flags.IntVar(&f.limit, "limit", 0, "run a sample of this `number` of cases")
	flags.Int64Var(&f.seed, "seed", 1, "the `number` that chooses the sample")

	flags.StringSliceVar(&f.choices.Modes, "mode", nil, "`modes` to compare: unconstrained, guarded, default, strict or all")
	flags.StringSliceVar(&f.choices.Formats, "format", nil, "call `formats` to compare: native, prompted or all")
	flags.StringSliceVar(&f.choices.Thinking, "thinking", nil, "`settings` to compare: on, off or all")
	flags.StringSliceVar(&f.choices.Agents, "agent", nil, "the agent's `modes` to compare: loop, plan, code or all")

	flags.Float64Var(&f.settings.Temperature, "temperature", 0, "the sampling temperature (default 0)")
	flags.IntVar(&f.settings.MaxTokens, "max-tokens", 4096, "the `number` of tokens that a reply may take, with its thought")
	flags.DurationVar(&f.settings.Timeout, "timeout", 20*time.Minute, "the `time` that a reply may take")
	flags.IntVarP(&f.jobs, "jobs", "j", 1, "the `number` of requests at once")

	flags.StringVar(&f.results, "results", "", "keep the transcripts in this `file`, and run only what it lacks")
	flags.StringVar(&f.html, "html", "", "write a report with each failure's transcript to this `file`")
	flags.BoolVar(&f.json, "json", false, "print JSON in place of the table")
	_ = command.RegisterFlagCompletionFunc("model", completeModels) // The flag exists.
}

// serverVariables leaves out those that a started server is given other values for.
func serverVariables(serve *cobra.Command) (variables []string) {
	serve.Flags().VisitAll(func(flag *pflag.Flag) {
		name := variableOf(flag.Name)
		if value := os.Getenv(name); value != "" && !slices.Contains([]string{"model", "alias", "host", "port", "api-key"}, flag.Name) {
			variables = append(variables, name+"="+value)
		}
	})
	return variables
}

func (f *evalFlags) experiment(serverFlags []string) (*eval.Experiment, error) {
	switch {
	case f.limit < 0 || !(f.settings.Temperature >= 0 && f.settings.Temperature <= 2):
		return nil, errors.New("--limit cannot be negative, and --temperature must be from 0 to 2")
	case len(f.urls) > 0 && len(serverFlags) > 0:
		return nil, errors.New("the flags after -- are for a server that eval starts, which it does not with --url")
	case f.jobs < 1 || f.settings.MaxTokens < 1 || f.settings.Timeout <= 0:
		return nil, errors.New("--jobs, --max-tokens and --timeout must be positive")
	}
	cases, badCases := eval.Load(f.suites, f.categories)
	variants, badVariants := f.choices.Variants()
	targets, badTargets := eval.Targets(f.urls, f.models, f.keys)
	if f.limit > 0 {
		cases = suite.Sample(cases, f.limit, f.seed)
	}
	for i := range targets {
		targets[i].ServerFlags, targets[i].Resolve = serverFlags, resolveModel
	}
	return &eval.Experiment{Cases: cases, Variants: variants, Targets: targets, Variables: f.variables, Settings: f.settings, Jobs: f.jobs},
		errors.Join(badCases, badVariants, badTargets)
}

func (f *evalFlags) journal(experiment *eval.Experiment) (*eval.Journal, error) {
	if f.results == "" {
		return eval.OpenTemporaryJournal(experiment)
	}
	return eval.OpenJournal(f.results)
}

func (f *evalFlags) run(ctx context.Context, serverFlags []string, out io.Writer) error {
	experiment, err := f.experiment(serverFlags)
	if err != nil {
		return err
	}
	journal, err := f.journal(experiment)
	if err != nil {
		return err
	}
	defer journal.Close()
	if err := f.checkHTML(); err != nil {
		return err
	}
	progress := newTrialBar(os.Stderr)
	runs, err := experiment.Run(ctx, journal, progress)
	if progress.close(); err != nil {
		return err
	}
	if err := f.write(report.New(experiment.Cases, runs), out); err != nil {
		return err
	}
	journal.Reported()
	return nil
}

// checkHTML finds a slip in --html before hours are spent, or a file is lost.
func (f *evalFlags) checkHTML() error {
	if f.html == "" {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(f.html)); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	page, _ := os.Stat(f.html) // It need not exist.
	if page != nil && page.IsDir() {
		return fmt.Errorf("--html: %s is a folder", f.html)
	}
	for _, input := range append([]string{f.results}, f.suites...) {
		if info, err := os.Stat(input); err == nil && os.SameFile(page, info) {
			return fmt.Errorf("--html would overwrite %s", input)
		}
	}
	return nil
}

func (f *evalFlags) write(findings *report.Report, out io.Writer) error {
	if len(findings.Runs) == 0 {
		return errors.New(strings.Join(findings.Notes(), " "))
	}
	write := findings.WriteTable
	if f.json {
		write = findings.WriteJSON
	}
	if err := write(out); err != nil || f.html == "" {
		return err
	}
	var page bytes.Buffer
	if err := findings.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(f.html, page.Bytes(), 0o666)
}
