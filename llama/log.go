package llama

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync/atomic"
)

// firstError is the first error logged since the last call of forgetErrors. llama.cpp returns
// only a status; the cause is in its log, followed by vaguer lines from each caller.
var firstError atomic.Pointer[string]

var functionPrefix = regexp.MustCompile(`^\w+_\w+: `)

//export tcserveLog
func tcserveLog(level C.int, text *C.char) {
	line := strings.TrimSpace(C.GoString(text))
	if line == "" {
		return
	}
	if level == C.GGML_LOG_LEVEL_ERROR {
		firstError.CompareAndSwap(nil, &line)
	}
	slog.Debug("llama.cpp", "line", line)
}

func forgetErrors() { firstError.Store(nil) }

// logged reports whether the first error holds some text.
func logged(text string) bool {
	line := firstError.Load()
	return line != nil && strings.Contains(*line, text)
}

// failure returns an error that says what failed and, if llama.cpp logged it, why.
func failure(what string) error {
	cause := firstError.Swap(nil)
	if cause == nil {
		return errors.New(what)
	}
	return fmt.Errorf("%s: %s", what, functionPrefix.ReplaceAllString(*cause, ""))
}
