package terminal

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

var errStopped = errors.New("no more keys are wanted")

// A keyboard reads standard input until it is told to stop, and then leaves the keys to the next reader.
type keyboard struct{ stop <-chan struct{} }

func (k keyboard) Read(p []byte) (int, error) {
	for {
		ready := hasInput(frameInterval)
		select {
		case <-k.stop:
			return 0, errStopped
		default:
		}
		if ready {
			return os.Stdin.Read(p)
		}
	}
}

// discardInput drops what has been typed so far.
func discardInput() {
	for typed := make([]byte, 4096); hasInput(0); {
		if _, err := os.Stdin.Read(typed); err != nil {
			return
		}
	}
}

// hasInput uses select, because macOS cannot poll a terminal.
func hasInput(within time.Duration) bool {
	for {
		var stdin unix.FdSet
		stdin.Set(unix.Stdin)
		timeout := unix.NsecToTimeval(within.Nanoseconds())
		if n, err := unix.Select(unix.Stdin+1, &stdin, nil, nil, &timeout); !errors.Is(err, unix.EINTR) {
			return n != 0
		}
	}
}
