package main

import (
	"context"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"tcserve/internal/self"
	"tcserve/internal/service"
)

func newServiceCommand() *cobra.Command {
	var flags serveFlags
	install := &cobra.Command{
		Use:   "install --model MODEL [server flags]",
		Short: "Start a server with these flags now, at each login and after a failure",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return installService(command, &flags) },
	}
	flags.register(install)
	uninstall := &cobra.Command{
		Use:   "uninstall",
		Short: "Stop the service and remove it",
		Args:  cobra.NoArgs,
		RunE:  uninstallService,
	}
	command := &cobra.Command{
		Use:   "service",
		Short: "Keep a server running, with launchd or systemd",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() }, // Or a misspelt subcommand would succeed.
	}
	command.AddCommand(install, uninstall)
	return command
}

func installService(command *cobra.Command, flags *serveFlags) error {
	s, err := service.For(runtime.GOOS)
	if err != nil {
		return err
	}
	holdsPort, err := s.Holds(flags.port)
	if err != nil {
		return err
	}
	if err := rehearse(command.Context(), *flags, holdsPort); err != nil {
		return err
	}
	program, err := self.Path()
	if err != nil {
		return err
	}
	job, err := service.NewJob(program, command.Flags(), os.Environ())
	if err != nil {
		return err
	}
	job.Port = flags.port
	if err := s.Install(job); err != nil {
		return err
	}
	_, err = fmt.Fprintf(command.OutOrStdout(), "Installed and started %s\nFollow its log with: %s\n%s\n", s.File, s.Log, s.Advice)
	return err
}

// rehearse does what a server does before it loads weights, so that a download or a mistake shows
// here and not in a log that nobody is reading.
func rehearse(ctx context.Context, flags serveFlags, holdsPort bool) error {
	if err := flags.check(); err != nil {
		return err
	}
	if holdsPort {
		flags.port = 0 // The service that is being replaced listens there, so only the host can be tried.
	}
	listener, err := flags.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	flags.workers = nil // A worker takes one client, which may be the service that is being replaced.
	if _, err := flags.servedModels(ctx); err != nil {
		return err
	}
	flags.references = flags.references[:1] // The others have been read.
	_, err = flags.planner(ctx)
	return err
}

func uninstallService(command *cobra.Command, _ []string) error {
	s, err := service.For(runtime.GOOS)
	if err != nil {
		return err
	}
	found, err := s.Uninstall()
	if err != nil {
		return err
	}
	outcome := "No service is installed."
	if found {
		outcome = "Stopped and removed " + s.File
	}
	_, err = fmt.Fprintln(command.OutOrStdout(), outcome)
	return err
}
