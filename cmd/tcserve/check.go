package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"tcserve/engine"
	"tcserve/internal/agent/terminal/printable"
	"tcserve/internal/check"
)

func newCheckCommand() *cobra.Command {
	var flags engineFlags
	var verbose bool
	command := &cobra.Command{
		Use:   "check --model MODEL",
		Short: "Prove this installation on a model, and print a table for a bug report",
		Args:  noModelArgument,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := flags.check(); err != nil {
				return err
			}
			if slog.SetLogLoggerLevel(slog.LevelWarn); verbose {
				slog.SetLogLoggerLevel(slog.LevelDebug)
			}
			flags.cacheMiB = cmp.Or(flags.cacheMiB, -1) // The cache is checked too, so it cannot be off.

			out := command.OutOrStdout()
			printSetting(out, command.Root().Version, &flags) // First, since loading may be what fails.
			e, err := flags.open(command.Context())
			if err != nil {
				return err
			}
			defer e.Close()
			return printChecks(command.Context(), out, e)
		},
	}
	flags.register(command)
	command.Flags().BoolVarP(&verbose, "verbose", "v", false, "also show each request, and llama.cpp's log")
	return command
}

func printSetting(out io.Writer, version string, flags *engineFlags) {
	var system unix.Utsname
	_ = unix.Uname(&system) // It fails only on a bad pointer.
	labelled(out, "tcserve", "%s, %s", version, runtime.Version())
	labelled(out, "system", "%s %s, %s", unix.ByteSliceToString(system.Sysname[:]), unix.ByteSliceToString(system.Release[:]), runtime.GOARCH)
	labelled(out, "cpu", "%s, cores: %d", cmp.Or(cpuid.CPU.BrandName, "unknown"), runtime.NumCPU())
	labelled(out, "flags", "--n-gpu-layers %d --flash-attn %s --cache-type-k %s --cache-type-v %s",
		flags.gpuLayers, flags.attention.Flash, flags.attention.KeyType, flags.attention.ValueType)
}

func printChecks(ctx context.Context, out io.Writer, e *engine.Engine) error {
	model := e.Models()[0]
	printSummary(out, e.Info())
	labelled(out, "file", "%s, %s", model.Architecture, size(model.Bytes))
	fmt.Fprintln(out)

	counts := map[check.Verdict]int{}
	for r := range check.Run(ctx, e, model) {
		counts[r.Verdict]++
		detail := printable.Prose(strings.Join(strings.Fields(r.Detail), " "))
		fmt.Fprintf(out, "%-18s%-8s%4.0f s  %s\n", r.Name, r.Verdict, r.Took.Seconds(), detail)
	}
	switch {
	case counts[check.Fail] > 0:
		return fmt.Errorf("%d of the checks failed; put this table in a bug report", counts[check.Fail])
	case counts[check.Weak] > 0:
		fmt.Fprintln(out, "\nNothing failed. A weak result is the model's own doing, and a larger model should pass.")
	default:
		fmt.Fprintln(out, "\nNothing failed.")
	}
	return nil
}
