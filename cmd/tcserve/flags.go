package main

import (
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/spf13/cobra"

	"tcserve/engine/disk"
	"tcserve/server"
)

// serveFlags are the server's flags. They have llama-server's names where it has the same thing.
type serveFlags struct {
	engineFlags
	aliases    []string
	idleUnload time.Duration

	host   string
	port   uint16
	access server.Options

	cacheDir    cacheDirFlag
	diskMiB     int32
	cacheExpiry time.Duration
	verbose     bool
}

func (f *serveFlags) register(command *cobra.Command) {
	f.engineFlags.register(command)
	flags := command.Flags()
	flags.Lookup("model").Usage += "; repeatable"

	flags.Int32Var(&f.diskMiB, "cache-disk", 10240, "disk space for the prompt cache in `MiB`; 0 writes nothing")
	flags.DurationVar(&f.cacheExpiry, "cache-expiry", 7*24*time.Hour, "the `time` for which an unused prompt stays on disk")
	f.cacheDir.register(command)

	flags.StringArrayVarP(&f.aliases, "alias", "a", nil, "a model's `name` for clients; the first is the first model's, and so on")
	flags.DurationVar(&f.idleUnload, "idle-unload", 0, "the `time` without requests after which a model is unloaded, such as 30m (default: never)")

	flags.StringVar(&f.host, "host", "127.0.0.1", "the `address` to listen on; any but loopback needs --api-key")
	flags.Uint16Var(&f.port, "port", 8080, "the `port` to listen on; 0 picks a free one")
	flags.StringVar(&f.access.APIKey, "api-key", "", "the `key` that clients must send")
	flags.StringArrayVar(&f.access.AllowedHosts, "allow-host", nil, "another host `name` that clients may use; repeatable")
	flags.StringArrayVar(&f.access.AllowedOrigins, "allow-origin", nil, "a web `origin` whose pages may call the server; repeatable")

	flags.BoolVarP(&f.verbose, "verbose", "v", false, "also show llama.cpp's log")
}

// check refuses flags with which the server could not start, and changes nothing.
func (f *serveFlags) check() error {
	switch {
	case len(f.aliases) > len(f.references):
		return errors.New("there is more than one --alias for each --model")
	case f.diskMiB < 0 || f.cacheExpiry <= 0:
		return errors.New("--cache-disk cannot be negative, and --cache-expiry must be positive")
	case f.idleUnload < 0:
		return errors.New("--idle-unload cannot be negative")
	}
	if _, err := f.address(); err != nil {
		return err
	}
	return f.engineFlags.check()
}

// address returns where to listen. Without a key, it refuses a place that other machines can reach.
func (f *serveFlags) address() (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(f.host, fmt.Sprint(f.port)))
	if err != nil {
		return nil, fmt.Errorf("--host: %w", err)
	}
	if f.access.APIKey == "" && !address.IP.IsLoopback() {
		return nil, fmt.Errorf("--host %q can be reached from other machines, so it needs --api-key", f.host)
	}
	return address, nil
}

func (f *serveFlags) disk() disk.Options {
	if f.cacheDir == "" {
		return disk.Options{}
	}
	return disk.Options{Dir: string(f.cacheDir), MaxBytes: int64(f.diskMiB) * mib, MaxAge: f.cacheExpiry}
}
