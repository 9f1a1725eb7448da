// Command bench compares tcserve with llama-server on the same library and model: over a day of agent
// work, in tokens a second, or route by route. docs/building.md describes its modes.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"tcserve/internal/testmodel"
)

var modes = []string{"paced", "replay", "live", "throughput", "interfaces"}

type options struct {
	mode, model         string
	tcserve, dir        string
	ourFlags, bestFlags string
	seed                uint64
	scale, speed        float64
	pause               time.Duration
	scenes, repeats     int
	cacheMiB            int
	threads, window     int
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := command().ExecuteContext(ctx)
	if stop(); err != nil {
		os.Exit(1)
	}
}

func command() *cobra.Command {
	var o options
	cmd := &cobra.Command{Use: "bench", Short: "Compare tcserve with llama-server", Args: cobra.NoArgs, SilenceUsage: true}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), cmd.OutOrStdout()) }
	f := cmd.Flags()
	f.StringVar(&o.mode, "mode", "", strings.Join(modes, ", ")+" (default: paced on Linux without --model, else live)")
	f.StringVar(&o.model, "model", "", "a GGUF file (default: SmolLM2-360M for live and throughput, else the tiny hybrid)")
	f.Uint64Var(&o.seed, "seed", 1, "chooses the day's text")
	f.Float64Var(&o.scale, "scale", 1, "multiplies every length and pause; lowered if the model's window is too small")
	f.IntVar(&o.scenes, "scenes", 0, "play only so many scenes; the day proper has "+strconv.Itoa(coreScenes))
	f.DurationVar(&o.pause, "pause", 90*time.Second, "how long the user reads between scenes")
	f.Float64Var(&o.speed, "speed", 20, "how many times faster than an M4 a paced run goes")
	f.IntVar(&o.cacheMiB, "cache-ram", 1024, "MiB of a 27B's states that tcserve may keep in memory when paced")
	f.IntVar(&o.repeats, "repeats", 7, "rounds of each trial of throughput or an interface")
	f.IntVar(&o.threads, "threads", 0, "threads of each server (default: its own choice, or 1 for paced and interfaces)")
	f.IntVar(&o.window, "ctx-size", 32768, "context size of each server")
	f.StringVar(&o.bestFlags, "best-flags", "--spec-default --checkpoint-min-step 256 --ctx-checkpoints 64 --parallel 1", "llama-server's flags in its second run; empty skips it")
	f.StringVar(&o.ourFlags, "tcserve-flags", "", "more flags for tcserve")
	f.StringVar(&o.tcserve, "tcserve", "bin/tcserve", "the program to measure")
	f.StringVar(&o.dir, "dir", ".build", "where each run gets a folder for its logs")
	return cmd
}

func (o options) scripted() bool { return o.mode == "paced" || o.mode == "replay" }

// settle checks the options and fills in the defaults that depend on others.
func (o *options) settle() (err error) {
	if o.mode == "" && o.model == "" && runtime.GOOS == "linux" {
		o.mode = "paced"
	}
	o.mode = cmp.Or(o.mode, "live")
	switch {
	case !slices.Contains(modes, o.mode):
		return fmt.Errorf("--mode is one of %s, not %q", strings.Join(modes, ", "), o.mode)
	case o.scripted() && runtime.GOOS != "linux":
		return errors.New("replays need Linux; use --mode live")
	case o.scale <= 0 || o.speed <= 0 || o.repeats <= 0 || o.scenes < 0:
		return errors.New("--scale, --speed, --repeats and --scenes must be above zero")
	case os.Getenv("LLAMA_PREFIX") == "":
		return errors.New("LLAMA_PREFIX is not set; use make bench")
	}
	if _, err := exec.LookPath(o.tcserve); err != nil {
		return err
	}
	if o.mode == "paced" || o.mode == "interfaces" {
		o.threads = cmp.Or(o.threads, 1)
	}
	if o.mode != "paced" {
		o.speed = 0
	}
	if o.model == "" {
		shape := testmodel.SmolLM360M
		if o.scripted() || o.mode == "interfaces" {
			shape = testmodel.Hybrid
		}
		if o.model, err = testmodel.Make(testmodel.Spec{Shape: shape}); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(o.dir, 0o755); err != nil {
		return err
	}
	o.dir, err = os.MkdirTemp(o.dir, "bench-")
	return err
}

// servers returns llama-server with its defaults first, and tcserve last.
func (o options) servers() []*server {
	add := func(name, program string, flags ...[]string) *server {
		command := []string{program, "--model", o.model, "--ctx-size", strconv.Itoa(o.window)}
		if o.threads > 0 {
			command = append(command, "--threads", strconv.Itoa(o.threads))
		}
		return &server{name: name, command: append(command, slices.Concat(flags...)...), files: filepath.Join(o.dir, name)}
	}
	var theirFlags, ourFlags []string
	if o.mode == "paced" { // But for tcserve's memory, these are the servers' defaults.
		theirFlags = shrunk("--cache-ram", 8192)
		ourFlags = append(shrunk("--cache-ram", o.cacheMiB), shrunk("--cache-disk", 10240)...)
	}
	llamaServer := llamaProgram("llama-server")
	servers := []*server{add("llama-server", llamaServer, theirFlags)}
	if o.bestFlags != "" {
		servers = append(servers, add("best-flags", llamaServer, theirFlags, strings.Fields(o.bestFlags)))
	}
	ours := add("tcserve", o.tcserve, ourFlags, strings.Fields(o.ourFlags), []string{"--cache-dir", o.cacheDir()})
	ours.idles = true
	return append(servers, ours)
}

func llamaProgram(name string) string { return filepath.Join(os.Getenv("LLAMA_PREFIX"), "bin", name) }

func (o options) cacheDir() string { return filepath.Join(o.dir, "cache") }

func (o options) run(ctx context.Context, w io.Writer) error {
	if err := o.settle(); err != nil {
		return err
	}
	defer os.RemoveAll(o.cacheDir())
	servers := o.servers()
	model, err := servers[0].probe(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "Mode %s on %s, llama.cpp %s, %s/%s. Logs are in %s.\n",
		o.mode, filepath.Base(o.model), model.Build, runtime.GOOS, runtime.GOARCH, o.dir)
	switch theirs, ours := servers[0], servers[len(servers)-1]; o.mode {
	case "throughput":
		return o.throughput(ctx, w, theirs, ours)
	case "interfaces":
		return o.interfaces(ctx, w, theirs, ours)
	}
	return o.playDay(ctx, w, servers, o.newAgent(w, model))
}
