package llama

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"
	"unsafe"
)

// ErrNoRPC means that llama.cpp was built without the backend that reaches workers.
var ErrNoRPC = errors.New("this llama.cpp has no RPC backend")

// A DeviceKind says where a device's memory is.
type DeviceKind int

// The kinds of device.
const (
	CPU           DeviceKind = iota
	IntegratedGPU            // It shares the CPU's memory.
	DiscreteGPU
	Worker // A device of an RPC server.
)

// A Device is a processor that ggml can compute on.
type Device struct {
	Kind        DeviceKind
	Backend     string   // Such as CPU, Metal or RPC.
	Description string   // Of a worker, its address.
	Features    []string // Such as AVX2.
	Memory      int64    // On Metal, the recommended working set; on the CPU, all of RAM.
}

// Devices lists what can hold a model's layers.
func Devices() ([]Device, error) {
	if err := initialize(); err != nil {
		return nil, err
	}
	var devices []Device
	for i := range C.ggml_backend_dev_count() {
		if device := C.ggml_backend_dev_get(i); C.ggml_backend_dev_type(device) != C.GGML_BACKEND_DEVICE_TYPE_ACCEL {
			devices = append(devices, describe(device))
		}
	}
	return devices, nil
}

func describe(device C.ggml_backend_dev_t) Device {
	var free, total C.size_t
	C.ggml_backend_dev_memory(device, &free, &total)
	d := Device{
		Backend:     C.GoString(C.ggml_backend_reg_name(C.ggml_backend_dev_backend_reg(device))),
		Description: strings.TrimSpace(C.GoString(C.ggml_backend_dev_description(device))),
		Memory:      int64(total),
	}
	switch kind := C.ggml_backend_dev_type(device); {
	case d.Backend == "RPC":
		d.Kind = Worker
	case d.Backend == "MTL": // It calls itself discrete.
		d.Kind, d.Backend = IntegratedGPU, "Metal"
	case kind == C.GGML_BACKEND_DEVICE_TYPE_IGPU:
		d.Kind = IntegratedGPU
	case kind == C.GGML_BACKEND_DEVICE_TYPE_GPU:
		d.Kind = DiscreteGPU
	}
	for f := C.tcs_features(device); f != nil && f.name != nil; f = (*C.struct_ggml_backend_feature)(unsafe.Add(unsafe.Pointer(f), unsafe.Sizeof(*f))) {
		d.Features = append(d.Features, C.GoString(f.name))
	}
	return d
}

// AddWorker adds the devices of an RPC server to those that models are spread over, and
// stays connected to it. It waits for as long as the server is busy with another client.
func AddWorker(address string) error {
	if err := initialize(); err != nil {
		return err
	}
	signal.Ignore(syscall.SIGPIPE) // On one of llama.cpp's own threads it would end the process without a word.
	name := C.CString(address)
	defer C.free(unsafe.Pointer(name))
	log := markLog()
	switch C.tcs_add_worker(name) {
	case 0:
		return nil
	case C.TCS_NO_RPC:
		return ErrNoRPC
	default:
		return log.failure(fmt.Sprintf("%s does not answer as a ggml-rpc-server of llama.cpp %s", address, Version()))
	}
}
