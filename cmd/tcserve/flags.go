package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tcserve/engine"
	"tcserve/server"
)

const (
	mib = 1 << 20

	minWindow  = 128 // Below this not even a template's own text fits.
	maxSlots   = 64  // Each costs a hybrid model a whole recurrent state.
	maxThreads = 512 // ggml aborts beyond it.
)

// serveFlags are the server's flags. They have llama-server's names where it has the same thing.
type serveFlags struct {
	model    modelFlags
	engine   engine.Options
	access   server.Options
	cacheDir cacheDirFlag

	host                 string
	port                 uint16
	cacheRAMMiB, diskMiB int32
	verbose              bool
}

func (f *serveFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	f.model.register(command)

	flags.StringVar(&f.host, "host", "127.0.0.1", "the `address` to listen on; any but loopback needs --api-key")
	flags.Uint16Var(&f.port, "port", 8080, "the `port` to listen on; 0 picks a free one")
	flags.StringVar(&f.access.APIKey, "api-key", "", "the `key` that clients must send")
	flags.StringArrayVar(&f.access.AllowedHosts, "allow-host", nil, "another host `name` that clients may use; repeatable")
	flags.StringArrayVar(&f.access.AllowedOrigins, "allow-origin", nil, "a web `origin` whose pages may call the server; repeatable")

	flags.IntVarP(&f.engine.Window, "ctx-size", "c", 0, "the window in `tokens` (default: up to 65536, as the model and memory allow)")
	flags.IntVarP(&f.engine.Threads, "threads", "t", 0, "the `number` of CPU threads (default: one for each core)")
	flags.IntVar(&f.engine.GPULayers, "n-gpu-layers", -1, "the `number` of layers on the GPU; -1 for all")
	flags.IntVar(&f.engine.Slots, "parallel", 4, "the `number` of requests that run at once")

	flags.Int32Var(&f.cacheRAMMiB, "cache-ram", -1, "memory for the prompt cache in `MiB`; -1 for what is left, up to 8192")
	flags.Int32Var(&f.diskMiB, "cache-disk", 10240, "disk space for the prompt cache in `MiB`; 0 writes nothing")
	flags.DurationVar(&f.engine.Disk.MaxAge, "cache-expiry", 7*24*time.Hour, "the `time` for which an unused prompt stays on disk")
	f.cacheDir.register(command)

	flags.BoolVarP(&f.verbose, "verbose", "v", false, "also show llama.cpp's log")
}

func (f *serveFlags) engineOptions() (engine.Options, error) {
	o := f.engine
	switch {
	case f.model.Path == "":
		return o, errors.New("name a model with --model FILE.gguf, or see --help")
	case o.Window != 0 && o.Window < minWindow:
		return o, fmt.Errorf("--ctx-size must be at least %d", minWindow)
	case o.Slots < 1 || o.Slots > maxSlots:
		return o, fmt.Errorf("--parallel must be from 1 to %d", maxSlots)
	case o.Threads > maxThreads:
		return o, fmt.Errorf("--threads must be at most %d", maxThreads)
	case f.diskMiB < 0 || o.Disk.MaxAge <= 0:
		return o, errors.New("--cache-disk cannot be negative, and --cache-expiry must be positive")
	}
	o.Threads = max(o.Threads, 0) // llama-server's -1 also means the default.
	o.CacheBytes, o.Intercept = int64(f.cacheRAMMiB)*mib, intercept
	if o.Disk.Dir = string(f.cacheDir); o.Disk.Dir != "" {
		o.Disk.MaxBytes = int64(f.diskMiB) * mib
	}
	var err error
	o.ModelOptions, err = f.model.options()
	return o, err
}
