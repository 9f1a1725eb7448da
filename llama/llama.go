// Package llama binds the parts of llama.cpp that tcserve calls. It is the only cgo, and holds
// no policy. It needs llama.cpp 0.7 or later, and the flags that `make env` prints.
//
// A [Model] is safe for concurrent use. A [Context] belongs to one goroutine, which must be
// locked to its thread because OpenMP keeps a team of workers for each calling thread.
package llama

/*
#cgo CXXFLAGS: -std=c++17
#cgo linux LDFLAGS: -lllama -lggml -lggml-base -ldl
#include "shim.h"
*/
import "C"

import "sync"

var initialize = sync.OnceValue(func() error {
	err := checkLibraries()
	if err == nil {
		lastError.Store(&logMark{})
		C.tcs_init()
	}
	return err
})
