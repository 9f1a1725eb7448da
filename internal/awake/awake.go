// Package awake keeps a Mac from idle sleep while there is work in hand. Elsewhere it does nothing.
//
// The display may still sleep, and closing the lid still sleeps the machine. Nothing outlives the process.
package awake

import (
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"time"
)

// linger lets an agent's requests, which come seconds apart, share one caffeinate process.
const linger = 30 * time.Second

var machine = keeper{begin: caffeinate}

// Hold keeps the machine awake until shortly after every hold has been released. Releasing twice is harmless.
func Hold() (release func()) {
	if runtime.GOOS != "darwin" {
		return func() {}
	}
	return machine.hold()
}

// caffeinate holds a power assertion, which ends with this process even if that is killed.
func caffeinate() (end func()) {
	command := exec.Command("/usr/bin/caffeinate", "-i", "-w", strconv.Itoa(os.Getpid()))
	if err := command.Start(); err != nil {
		slog.Warn("cannot keep the machine awake", "error", err)
		return func() {}
	}
	return func() {
		_ = command.Process.Kill() // It fails only if the process has already ended.
		_ = command.Wait()
	}
}

// keeper shares one assertion between overlapping holds.
type keeper struct {
	begin func() (end func())

	mu    sync.Mutex
	holds int // With the released ones that still linger.
	end   func()
}

func (k *keeper) hold() (release func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.holds++; k.holds == 1 {
		k.end = k.begin()
	}
	return sync.OnceFunc(func() { time.AfterFunc(linger, k.drop) })
}

func (k *keeper) drop() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.holds--; k.holds == 0 {
		k.end()
	}
}
