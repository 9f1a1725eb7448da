package chat

import (
	"errors"
	"log/slog"
	"runtime/debug"
)

var errBug = errors.New("the server hit a bug; its log has the details")

// Contain calls work and turns its panic into an error, so that one request fails alone. A panic
// with an [*Error] is how a failure that is too rare for every caller to check travels up.
func Contain(work func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			err = cause
		default:
			slog.Error("a request panicked", "cause", cause, "stack", string(debug.Stack()))
			err = errBug
		}
	}()
	return work()
}
