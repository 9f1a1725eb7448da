package llama

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
)

// A logMark is a place among the errors that llama.cpp has logged. A call returns only a status,
// and its cause is the first error after a mark made before it; vaguer ones follow from each caller.
type logMark struct {
	line string
	next atomic.Pointer[logMark]
}

var lastError atomic.Pointer[logMark]

func markLog() *logMark { return lastError.Load() }

var functionPrefix = regexp.MustCompile(`^\w+_\w+: `)

// holds reports whether an error since the mark holds some text.
func (m *logMark) holds(text string) bool {
	for e := m.next.Load(); e != nil; e = e.next.Load() {
		if strings.Contains(e.line, text) {
			return true
		}
	}
	return false
}

// failure returns an error that says what failed and, if llama.cpp logged it, why.
func (m *logMark) failure(what string) error { return m.explain(errors.New(what)) }

func (m *logMark) explain(err error) error {
	cause := m.next.Load()
	if cause == nil {
		return err
	}
	return fmt.Errorf("%w: %s", err, functionPrefix.ReplaceAllString(cause.line, ""))
}

//export tcserveLog
func tcserveLog(level C.int, text *C.char) {
	line := strings.TrimSpace(C.GoString(text))
	if line == "" {
		return
	}
	if level == C.GGML_LOG_LEVEL_ERROR {
		e := &logMark{line: line}
		lastError.Swap(e).next.Store(e)
	}
	slog.Debug("llama.cpp", "line", line)
}

// tcserveAbort ends the process where ggml would, but at once: ggml first forks a debugger and waits for it.
//
//export tcserveAbort
func tcserveAbort(message *C.char) {
	slog.Error("llama.cpp cannot go on", "cause", C.GoString(message))
	os.Exit(1)
}
