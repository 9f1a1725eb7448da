package engine

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"tcserve/llama"
)

// workerPatience is how long a worker may take to greet us, and its machine to answer at all.
const workerPatience = 20 * time.Second

var workerDialer = net.Dialer{
	Timeout:         workerPatience,
	KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: workerPatience / 4, Interval: workerPatience / 4, Count: 3},
}

func addWorker(address string) error {
	added := make(chan error, 1)
	go func() { added <- llama.AddWorker(address) }()
	select {
	case err := <-added:
		if errors.Is(err, llama.ErrNoRPC) {
			return fmt.Errorf("%w (Homebrew's has none); in tcserve's source folder, `make install FROM_SOURCE=1` compiles one that has", err)
		} else if err != nil {
			return err
		}
		return watchWorker(address)
	case <-time.After(workerPatience):
		return fmt.Errorf("the worker %s did not answer in %s; it serves one client at a time", address, workerPatience)
	}
}

// watchWorker ends the process when a worker is lost. llama.cpp cannot go on without it, but notices
// only at the next request, and waits for ever if the worker's machine has vanished. The watch is a
// silent connection, which waits in the worker's queue behind llama.cpp's own.
func watchWorker(address string) error {
	watch, err := workerDialer.Dial("tcp", address)
	if err != nil {
		return err
	}
	go func() {
		_, err := watch.Read(make([]byte, 1))
		slog.Error("an RPC worker was lost, and the model with it", "worker", address, "cause", err)
		os.Exit(1)
	}()
	return nil
}
