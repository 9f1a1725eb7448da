package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"tcserve/internal/agent"
	"tcserve/internal/agent/connect"
	"tcserve/internal/agent/gate"
	"tcserve/internal/agent/mcptools"
	"tcserve/internal/agent/program"
	"tcserve/internal/agent/terminal"
	"tcserve/internal/agent/terminal/printable"
	"tcserve/internal/agent/workspace"
	"tcserve/internal/models"
	"tcserve/internal/textfile"
)

const apiKeyUsage = "the server's `key`; other users can read a flag, but not $TCSERVE_API_KEY"

type agentFlags struct {
	server      connect.Options
	prompt      string
	once        bool
	plan, code  bool
	noThink     bool
	maxSteps    int
	temperature float64
	allow       []string
	keptEnv     []string
	mcpConfig   string
	timeouts    mcptools.Timeouts
}

func newAgentCommand() *cobra.Command {
	var f agentFlags
	command := &cobra.Command{
		Use:   "agent [flags] [-- SERVER FLAGS]",
		Short: "Give a model work in this directory, from the terminal",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && command.ArgsLenAtDash() != 0 {
				return fmt.Errorf("unexpected argument %q; a prompt goes after -p", args[0])
			}
			return nil
		},
		Run: func(command *cobra.Command, serverFlags []string) {
			f.server.ServerFlags, f.once = serverFlags, command.Flags().Changed("prompt")
			if err := f.run(command.Context()); err != nil {
				fmt.Fprintln(os.Stderr, "tcserve:", printable.Prose(strings.Join(strings.Fields(err.Error()), " ")))
				os.Exit(agentExitStatus(err))
			}
		},
	}
	f.register(command)
	return command
}

// newWorkerCommand is what runs the programs of code mode.
func newWorkerCommand() *cobra.Command {
	return &cobra.Command{Use: program.WorkerCommand, Hidden: true, RunE: func(*cobra.Command, []string) error { return program.Work() }}
}

func (f *agentFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.server.URL, "url", "", "the `URL` of any OpenAI-compatible server (default "+connect.DefaultURL+")")
	flags.StringVarP(&f.server.Model, "model", "m", "", "one of the server's models, or a `name` or file to start a server with")
	flags.StringVar(&f.server.Key, "api-key", "", apiKeyUsage)
	flags.StringVarP(&f.prompt, "prompt", "p", "", "run this one `text` and exit; - reads it from standard input")
	flags.BoolVar(&f.plan, "plan", false, "have the model plan every call first")
	flags.BoolVar(&f.code, "code", false, "have the model call tools from a program")
	flags.BoolVar(&f.noThink, "no-think", false, "turn thinking off")
	flags.IntVar(&f.maxSteps, "max-steps", agent.DefaultMaxSteps, "the `number` of replies that a turn may take")
	flags.Float64Var(&f.temperature, "temperature", 0.2, "the sampling temperature")
	flags.StringSliceVar(&f.allow, "allow", nil, "`risks` to take without asking: write, shell, mcp, outside, secrets or all")
	flags.StringSliceVar(&f.keptEnv, "keep-env", nil, "`variables` that commands get although they look like secrets")
	flags.DurationVar(&f.timeouts.Call, "timeout", 2*time.Minute, "the `time` that a command or an MCP call may take")
	flags.StringVar(&f.mcpConfig, "mcp-config", "", "a JSON `file` with mcpServers")
	flags.DurationVar(&f.timeouts.Start, "mcp-timeout", 30*time.Second, "the `time` that an MCP server may take to start")
	command.MarkFlagsMutuallyExclusive("plan", "code")
}

func agentExitStatus(err error) int {
	switch {
	case errors.Is(err, terminal.ErrInterrupted):
		return 130
	case errors.Is(err, terminal.ErrRefused):
		return 3
	case errors.Is(err, agent.ErrUnfinished):
		return 2
	}
	return 1
}

// settle checks the flags, and fills in what comes from elsewhere.
func (f *agentFlags) settle() (err error) {
	takeFirstModel(&f.server)
	if f.prompt == "-" {
		if f.prompt, err = textfile.Decode(os.Stdin); err != nil {
			return err
		}
	}
	switch {
	case f.once && strings.TrimSpace(f.prompt) == "":
		return errors.New("the prompt is empty")
	case f.maxSteps < 1 || f.timeouts.Call <= 0 || f.timeouts.Start <= 0:
		return errors.New("--max-steps, --timeout and --mcp-timeout must be positive")
	}
	return nil
}

// takeFirstModel reads TCSERVE_MODEL as a client should, since it may list all of a server's models.
func takeFirstModel(o *connect.Options) {
	if o.Model != "" && o.Model == os.Getenv(variableOf("model")) {
		o.Model, _, _ = strings.Cut(o.Model, ",")
		o.Alias, _, _ = strings.Cut(os.Getenv(variableOf("alias")), ",")
	}
}

func (f *agentFlags) mcpServers() ([]mcptools.Server, error) {
	if f.mcpConfig == "" {
		return nil, nil
	}
	return mcptools.Load(f.mcpConfig)
}

// options has all of the agent's options that need no server.
func (f *agentFlags) options(screen *terminal.Terminal) (agent.Options, error) {
	allowed, err := gate.ParseRisks(f.allow)
	if err != nil {
		return agent.Options{}, err
	}
	files, err := workspace.New(".", f.timeouts.Call)
	if err != nil {
		return agent.Options{}, err
	}
	files.KeptEnv = f.keptEnv
	o := agent.Options{
		System: files.Prompt(), Tools: files.Tools(), Forget: files.Forget, MaxSteps: f.maxSteps,
		Approve: gate.New(allowed, screen.Asker()).Approve, Observe: screen.Observe,
	}
	if f.plan {
		o.Mode = agent.Plan
	} else if f.code {
		o.Mode = agent.Code
	}
	return o, nil
}

func (f *agentFlags) connect(ctx context.Context, screen *terminal.Terminal) (connection *connect.Connection, err error) {
	f.server.Resolve = func(ctx context.Context, reference string) (models.Model, error) {
		defer screen.Aside()()
		return resolveModel(ctx, reference)
	}
	err = screen.While(ctx, "waiting for the model", func(ctx context.Context) (err error) {
		connection, err = connect.Open(ctx, f.server)
		return err
	})
	return connection, err
}

func (f *agentFlags) run(ctx context.Context) error {
	screen := terminal.New()
	options, badOptions := f.options(screen)
	servers, badServers := f.mcpServers()
	if err := errors.Join(f.settle(), badOptions, badServers); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	connection, err := f.connect(ctx, screen)
	if err != nil {
		return err
	}
	defer connection.Close()
	client := connection.Client.With("temperature", f.temperature)
	if f.noThink {
		client = client.WithThinking(false)
	}
	options.Client, options.Model = client, connection.Model

	var closeServers func()
	err = screen.While(ctx, "starting MCP servers", func(ctx context.Context) error {
		var failures []error
		options.Tools, closeServers, failures = mcptools.Connect(ctx, servers, options.Tools, f.timeouts)
		for _, failure := range failures {
			screen.Notice(failure.Error())
		}
		return ctx.Err()
	})
	defer closeServers()
	if err != nil {
		return err
	}

	if !f.once {
		if len(f.allow) > 0 { // It may come from a variable that was set long ago.
			screen.Notice("Allowed without asking: " + strings.Join(f.allow, ", ") + ".")
		}
		return screen.Converse(ctx, agent.New(options), connection)
	}
	return screen.ScriptTurn(ctx, agent.New(options), f.prompt)
}
