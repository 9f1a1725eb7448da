package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"tcserve/internal/agent/connect"
	"tcserve/internal/agent/llm"
	"tcserve/internal/launch"
)

type launchFlags struct {
	server connect.Options
	print  bool
}

func newLaunchCommand() *cobra.Command {
	var f launchFlags
	names := strings.Join(launch.Names(), "|")
	command := &cobra.Command{
		Use:       "launch " + names + " [flags] [-- CLIENT ARGUMENTS]",
		Short:     "Start Claude Code, Codex, Gemini CLI, OpenCode or Qwen Code on the running server",
		ValidArgs: launch.Names(),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a client: tcserve launch " + names)
			}
			plan, err := f.plan(command.Context(), args[0], args[1:])
			if err != nil {
				return err
			}
			for _, note := range plan.Notes {
				command.PrintErrln("tcserve:", note)
			}
			if !f.print {
				return plan.Exec()
			}
			_, err = fmt.Fprint(command.OutOrStdout(), plan)
			return err
		},
	}
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; the client's own flags go after --", err)
	})
	flags := command.Flags()
	flags.StringVar(&f.server.URL, "url", connect.DefaultURL, "the server's `URL`")
	flags.StringVarP(&f.server.Model, "model", "m", "", "the `name` of one of the server's models (default: its first)")
	flags.StringVar(&f.server.Key, "api-key", "", apiKeyUsage)
	flags.BoolVar(&f.print, "print", false, "show the settings, and start nothing")
	return command
}

func (f *launchFlags) plan(ctx context.Context, name string, args []string) (*launch.Plan, error) {
	client, badName := launch.Find(name)
	url, badURL := connect.ParseURL(f.server.URL)
	host, noHome := launch.ThisHost()
	if err := cmp.Or(badName, badURL, noHome); err != nil {
		return nil, err
	}
	takeFirstModel(&f.server)
	connection, err := connect.Attach(ctx, f.server)
	if errors.Is(err, llm.ErrUnreachable) {
		return nil, fmt.Errorf("no server answers at %s; start one with tcserve --model MODEL, or give its --url", url)
	} else if err != nil {
		return nil, err
	}
	server := launch.Server{OpenAI: url, Key: f.server.Key, Window: connection.Model.Window}
	if !connection.IsDefault {
		server.Model = connection.Model.Name
	}
	return client.Plan(server, host, args)
}
