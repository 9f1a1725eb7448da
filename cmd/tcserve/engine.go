package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"tcserve/engine"
	"tcserve/internal/models"
	"tcserve/llama"
)

const (
	mib = 1 << 20

	minWindow  = 128 // Below this not even a template's own text fits.
	maxSlots   = 64  // Each costs a hybrid model a whole recurrent state.
	maxThreads = 512 // ggml aborts beyond it.
	maxWorkers = 14  // ggml aborts beyond 16 devices, and this machine may bring two.
)

// engineFlags are the flags of every command that runs a model. They have llama-server's names.
type engineFlags struct {
	modelFlags
	attention                         llama.Attention
	window, threads, gpuLayers, slots int
	cacheMiB                          int32
	workers                           []string
}

func (f *engineFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	f.modelFlags.register(command)

	flags.IntVarP(&f.window, "ctx-size", "c", 0, "the window in `tokens` (default: up to 65536, as the model and memory allow)")
	flags.IntVarP(&f.threads, "threads", "t", 0, "the `number` of CPU threads (default: one for each core)")
	flags.IntVar(&f.gpuLayers, "n-gpu-layers", -1, "the `number` of layers on the GPU; -1 for all")
	flags.IntVar(&f.slots, "parallel", 4, "the `number` of requests that run at once")
	choiceFlag(command, &f.attention.KeyType, "cache-type-k", "f16", llama.CacheTypes(), "the `type` of attention keys")
	choiceFlag(command, &f.attention.ValueType, "cache-type-v", "f16", llama.CacheTypes(), "the `type` of attention values")
	choiceFlag(command, &f.attention.Flash, "flash-attn", "auto", llama.FlashModes(), "the `mode` of flash attention")
	flags.StringSliceVar(&f.workers, "rpc", nil, "the `host:port,...` of ggml-rpc-server processes to spread the model over")
	flags.Int32Var(&f.cacheMiB, "cache-ram", -1, "memory for a model's prompt cache in `MiB`; -1 for what is left, up to 8192")
}

func (f *engineFlags) check() error {
	switch {
	case len(f.references) == 0:
		return errNoModel
	case f.window != 0 && f.window < minWindow:
		return fmt.Errorf("--ctx-size must be at least %d", minWindow)
	case f.slots < 1 || f.slots > maxSlots:
		return fmt.Errorf("--parallel must be from 1 to %d", maxSlots)
	case f.threads > maxThreads:
		return fmt.Errorf("--threads must be at most %d", maxThreads)
	case f.attention.Flash == "off" && strings.Contains(f.attention.ValueType, "q"):
		return errors.New("a quantized --cache-type-v needs flash attention")
	case len(f.workers) > maxWorkers:
		return fmt.Errorf("--rpc takes at most %d workers", maxWorkers)
	}
	for i, address := range f.workers {
		if slices.Contains(f.workers[:i], address) {
			return fmt.Errorf("--rpc names %s twice", address)
		}
		if _, err := net.ResolveTCPAddr("tcp4", address); err != nil {
			return fmt.Errorf("--rpc: %w", err)
		}
	}
	return nil
}

// options returns what holds for any model. It connects to the workers.
func (f *engineFlags) options() (o engine.Options, err error) {
	o = engine.Options{
		Window: f.window, Slots: f.slots, Attention: f.attention, CacheBytes: int64(f.cacheMiB) * mib, Intercept: intercept,
		Threads: max(f.threads, 0), // llama-server's -1 also means the default.
	}
	if o.ModelOptions, err = f.overrides(); err == nil {
		o.Hardware, err = engine.FindHardware(f.gpuLayers, f.workers)
	}
	return o, err
}

// open loads the one model that the flags name, with no cache on disk.
func (f *engineFlags) open(ctx context.Context) (*engine.Engine, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	model, err := f.only(ctx)
	if err != nil {
		return nil, err
	}
	o, err := f.options()
	if err != nil {
		return nil, err
	}
	return openEngine(ctx, model, o)
}

func forModel(o engine.Options, model models.Model) engine.Options {
	o.Path, o.Name, o.Bytes = model.Path, model.Name, model.Bytes
	return o
}

// openEngine loads a model, and shows a terminal how far it has come.
func openEngine(ctx context.Context, model models.Model, o engine.Options) (*engine.Engine, error) {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		const eraseLine = "\r\x1b[K"
		o.Progress = func(done float64) { fmt.Fprintf(os.Stderr, "%sloading  %3.0f%%", eraseLine, 100*done) }
		defer fmt.Fprint(os.Stderr, eraseLine)
	}
	e, err := engine.Open(ctx, forModel(o, model))
	return e, explain(model, err)
}
