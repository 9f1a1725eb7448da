// Package llama binds the parts of llama.cpp that tcserve calls. It is the only cgo, and holds
// no policy. It needs llama.cpp 0.7 or later, and the flags that `make env` prints.
//
// A [Model] is safe for concurrent use. A [Context] belongs to one goroutine, which should be
// locked to its thread because OpenMP keeps a team of workers for each calling thread.
package llama

/*
#cgo CXXFLAGS: -std=c++17
#cgo LDFLAGS: -lllama -lggml -lggml-base
#include "shim.h"
*/
import "C"

import (
	"fmt"
	"strings"
	"sync"
	"unsafe"
)

var initialize = sync.OnceFunc(func() { C.tcs_init() })

// Version returns the versions of the llama.cpp and ggml libraries in use.
func Version() string {
	return fmt.Sprintf("%s (ggml %s %s)", C.GoString(C.llama_version()), C.GoString(C.ggml_version()), C.GoString(C.ggml_commit()))
}

// A Device is a processor that ggml can compute on.
type Device struct {
	Backend     string // Such as CPU or Vulkan; Metal calls itself MTL.
	Description string
	Features    []string // Such as AVX2.
	Memory      int64    // On Metal, the recommended working set; on the CPU, all of RAM.
	Integrated  bool
}

// CPU returns the CPU, if its backend could be loaded.
func CPU() (Device, bool) { return deviceOfType(C.GGML_BACKEND_DEVICE_TYPE_CPU) }

// GPU returns the first GPU, discrete or else integrated.
func GPU() (Device, bool) {
	if gpu, ok := deviceOfType(C.GGML_BACKEND_DEVICE_TYPE_GPU); ok {
		return gpu, true
	}
	return deviceOfType(C.GGML_BACKEND_DEVICE_TYPE_IGPU)
}

func deviceOfType(kind C.enum_ggml_backend_dev_type) (Device, bool) {
	initialize()
	device := C.ggml_backend_dev_by_type(kind)
	if device == nil {
		return Device{}, false
	}
	var free, total C.size_t
	C.ggml_backend_dev_memory(device, &free, &total)
	d := Device{
		Backend:     C.GoString(C.ggml_backend_reg_name(C.ggml_backend_dev_backend_reg(device))),
		Description: strings.TrimSpace(C.GoString(C.ggml_backend_dev_description(device))),
		Memory:      int64(total),
		Integrated:  kind == C.GGML_BACKEND_DEVICE_TYPE_IGPU,
	}
	for f := C.tcs_features(device); f != nil && f.name != nil; f = (*C.struct_ggml_backend_feature)(unsafe.Add(unsafe.Pointer(f), unsafe.Sizeof(*f))) {
		d.Features = append(d.Features, C.GoString(f.name))
	}
	return d, true
}
