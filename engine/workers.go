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
		}
		return err
	case <-time.After(workerPatience):
		return fmt.Errorf("the worker %s did not answer in %s; it serves one client at a time", address, workerPatience)
	}
}

// watchWorkers ends the process when a worker is lost. llama.cpp cannot go on without one, but it
// notices only at the next request, and waits for ever if the worker's machine has vanished.
//
// Each watch is a silent connection that waits in the worker's queue behind llama.cpp's own. So it
// must start after a model is loaded, and stop before the next one is.
func watchWorkers(addresses []string) (stop func(), err error) {
	var watches []net.Conn
	stop = func() {
		for _, watch := range watches {
			watch.Close()
		}
	}
	for _, address := range addresses {
		watch, err := workerDialer.Dial("tcp", address)
		if err != nil {
			return stop, err
		}
		watches = append(watches, watch)
		go func() {
			if _, err := watch.Read(make([]byte, 1)); !errors.Is(err, net.ErrClosed) {
				slog.Error("an RPC worker was lost, and the model with it", "worker", address, "cause", err)
				os.Exit(1)
			}
		}()
	}
	return stop, nil
}
