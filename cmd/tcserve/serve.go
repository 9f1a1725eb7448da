package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"tcserve/engine"
	"tcserve/engine/pool"
	"tcserve/internal/awake"
	"tcserve/llama"
	"tcserve/server"
)

const (
	headerTimeout  = 30 * time.Second
	maxHeaderBytes = 64 << 10 // Each connection may hold this much before its key is checked.
	idleTimeout    = 5 * time.Minute
	// farewellTimeout is for telling the last clients that the server is stopping.
	farewellTimeout = 10 * time.Second
)

func newServeCommand() *cobra.Command {
	var flags serveFlags
	command := &cobra.Command{
		Use:     "tcserve --model MODEL",
		Short:   "Serve a GGUF model to agents, with tool calls that are always valid",
		Version: version + " on llama.cpp " + llama.Version(),
		Args:    cobra.NoArgs, // Or an unknown flag would be reported as an unknown command.
		RunE: func(command *cobra.Command, _ []string) error {
			if len(os.Args) == 1 && len(flags.references) == 0 {
				hardware, err := engine.FindHardware(flags.gpuLayers, nil)
				if err != nil {
					return err
				}
				return welcome(command.OutOrStdout(), hardware.ForModel())
			}
			if flags.verbose {
				slog.SetLogLoggerLevel(slog.LevelDebug)
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // A second signal ends the process at once.
			if err := serve(ctx, &flags); ctx.Err() == nil {
				return err
			}
			return nil // Being stopped is no failure.
		},
	}
	command.SetVersionTemplate("tcserve {{.Version}}\n")
	flags.register(command)
	return command
}

// serve takes its port first, so that one in use shows before a download or a load.
func serve(ctx context.Context, flags *serveFlags) error {
	if err := flags.check(); err != nil {
		return err
	}
	listener, err := flags.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	served, err := flags.servedModels(ctx)
	if err != nil {
		return err
	}

	backend := pool.New(served, flags.idleUnload)
	web := &http.Server{
		Handler:           keepingAwake(server.New(backend, flags.access)),
		ReadHeaderTimeout: headerTimeout, MaxHeaderBytes: maxHeaderBytes, IdleTimeout: idleTimeout,
	}
	stopped := make(chan error, 1)
	go func() { stopped <- web.Serve(listener) }()

	if err = backend.Start(ctx); err == nil {
		printServing(os.Stderr, backend.Models()[1:], listener.Addr())
		select {
		case <-ctx.Done():
		case err = <-stopped:
		}
	}
	backend.Close()
	farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
	defer cancel()
	_ = web.Shutdown(farewell) // A client that is too slow is cut off as the process ends.
	return err
}

func (f *serveFlags) listen() (net.Listener, error) {
	address, err := f.address()
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use; choose another port with --port", address)
	}
	return listener, err
}

// keepingAwake keeps the machine from sleeping under a request, but not for a health check or a scrape.
func keepingAwake(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			defer awake.Hold()()
		}
		next.ServeHTTP(w, r)
	})
}
