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
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"tcserve/engine"
	"tcserve/llama"
	"tcserve/server"
)

const (
	headerTimeout = 30 * time.Second
	idleTimeout   = 5 * time.Minute
	// farewellTimeout is for telling the last clients that the server is stopping.
	farewellTimeout = 2 * time.Second
)

func newServeCommand() *cobra.Command {
	var flags serveFlags
	command := &cobra.Command{
		Use:     "tcserve --model FILE.gguf",
		Short:   "Serve a GGUF model over the OpenAI API, with tool calls that are always valid",
		Version: version + " on llama.cpp " + llama.Version(),
		Args:    cobra.NoArgs, // Or an unknown flag would be reported as an unknown command.
		RunE: func(command *cobra.Command, _ []string) error {
			if flags.verbose {
				slog.SetLogLoggerLevel(slog.LevelDebug)
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // A second signal ends the process at once.
			return serve(ctx, &flags)
		},
	}
	command.SetVersionTemplate("tcserve {{.Version}}\n")
	flags.register(command)
	return command
}

// serve takes its port before it loads the model, so that a port in use shows at once and
// early clients are told to try again.
func serve(ctx context.Context, flags *serveFlags) error {
	options, err := flags.engineOptions()
	if err != nil {
		return err
	}
	listener, err := flags.listen(ctx)
	if err != nil {
		return err
	}
	backend := &loadingBackend{}
	web := &http.Server{Handler: server.New(backend, flags.access), ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout}
	stopped := make(chan error, 1)
	go func() { stopped <- web.Serve(listener) }()

	e, err := backend.load(ctx, options)
	if e == nil {
		return errors.Join(err, web.Close())
	}
	// The cache is most of the heap, and the collector would otherwise let the heap double.
	debug.SetMemoryLimit(e.Info().Memory.Cache + engine.HeapBytes)
	printSummary(os.Stderr, e.Info(), listener.Addr())

	select {
	case <-ctx.Done():
	case err = <-stopped:
	}
	e.Close()
	farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
	defer cancel()
	_ = web.Shutdown(farewell) // A client that is too slow is cut off as the process ends.
	return err
}

// listen opens the port. Without a key, it refuses an address that other machines can reach.
func (f *serveFlags) listen(ctx context.Context) (net.Listener, error) {
	address := net.JoinHostPort(f.host, fmt.Sprint(f.port))
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("%s is already in use; choose another port with --port", address)
	case err != nil:
		return nil, err
	}
	if bound, ok := listener.Addr().(*net.TCPAddr); f.access.APIKey == "" && (!ok || !bound.IP.IsLoopback()) {
		return nil, errors.Join(fmt.Errorf("--host %q can be reached from other machines, so it needs --api-key", f.host), listener.Close())
	}
	return listener, nil
}
