package engine

import (
	"fmt"
	"log/slog"
	"runtime/debug"

	"tcserve/chat"
	"tcserve/engine/scheduler"
)

var (
	errShuttingDown = &chat.Error{Kind: chat.Unavailable, Message: scheduler.ErrClosed.Error()}
	errOverloaded   = &chat.Error{Kind: chat.Unavailable, Message: fmt.Sprintf("%d requests are already running or waiting", maxRequests)}
)

// tokenizerFault carries a failure of llama.cpp's tokenizer, which is too rare for every caller
// to check, up to contain.
type tokenizerFault struct{ error }

// contain turns a panic in one request's work into its error, so that the process goes on.
func contain(work func()) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case tokenizerFault:
			err = fault.error
		default:
			slog.Error("a request failed", "panic", fault, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal fault: %v", fault)
		}
	}()
	work()
	return nil
}

// contained is contain for work that has a result.
func contained[T any](work func() (T, error)) (result T, err error) {
	if fault := contain(func() { result, err = work() }); fault != nil {
		err = fault
	}
	return result, err
}

// inBackground does work that nobody waits for, and that may fail without harm.
func inBackground(work func()) {
	go func() { _ = contain(work) }()
}
