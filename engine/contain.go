package engine

import (
	"context"
	"runtime"

	"tcserve/chat"
	"tcserve/engine/scheduler"
)

var errShuttingDown = &chat.Error{Kind: chat.Unavailable, Message: scheduler.ErrClosed.Error()}

// preparing has a place for each request that is being rendered or tokenized. Each may take
// hundreds of MiB for a moment, and more at once would be no faster.
var preparing = make(chan struct{}, max(runtime.GOMAXPROCS(0), 4))

// contained is [chat.Contain] for work that has a result.
func contained[T any](work func() (T, error)) (result T, err error) {
	err = chat.Contain(func() (err error) {
		result, err = work()
		return err
	})
	return result, err
}

// inTurn is contained, once there is a place in preparing.
func inTurn[T any](ctx context.Context, work func() (T, error)) (result T, err error) {
	select {
	case preparing <- struct{}{}:
		defer func() { <-preparing }()
		return contained(work)
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

// inBackground does work that nobody waits for, and that may fail without harm.
func inBackground(work func()) {
	go chat.Contain(func() error { work(); return nil }) //nolint:errcheck,unparam // Contain logs a bug.
}
