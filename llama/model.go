package llama

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"errors"
	"runtime/cgo"
	"unsafe"
)

// ErrRejected means that llama.cpp did not take a file as a model.
var ErrRejected = errors.New("llama.cpp cannot load it")

// A Model is a loaded GGUF file.
type Model struct {
	model *C.struct_llama_model
	vocab *C.struct_llama_vocab
}

// ModelOptions say how to load a model.
type ModelOptions struct {
	GPULayers int  // Negative means all.
	VocabOnly bool // Load the vocabulary and metadata, but no weights.
	// Progress, if set, is told what part of the weights is done. Returning false abandons the load.
	Progress func(done float64) bool
}

// Load reads a model. The caller must close it.
func Load(path string, o ModelOptions) (*Model, error) {
	if err := initialize(); err != nil {
		return nil, err
	}
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	params := C.llama_model_default_params()
	params.n_gpu_layers = C.int32_t(o.GPULayers)
	params.vocab_only = C.bool(o.VocabOnly)

	handle := cgo.NewHandle(o)
	defer handle.Delete()

	log := markLog()
	model := C.tcs_load(name, params, C.uintptr_t(handle))
	if model == nil {
		return nil, log.explain(ErrRejected)
	}
	return &Model{model: model, vocab: C.llama_model_get_vocab(model)}, nil
}

//export tcserveProgress
func tcserveProgress(handle C.uintptr_t, done C.float) C.bool {
	o, _ := cgo.Handle(handle).Value().(ModelOptions)
	return C.bool(o.Progress == nil || o.Progress(float64(done)))
}

// Close frees the model, after its contexts have been closed.
func (m *Model) Close() { C.llama_model_free(m.model) }

// Metadata returns a scalar of the GGUF's metadata as text, or "" if it has none.
func (m *Model) Metadata(key string) string {
	name := C.CString(key)
	defer C.free(unsafe.Pointer(name))
	size := C.llama_model_meta_val_str(m.model, name, nil, 0)
	if size <= 0 {
		return ""
	}
	value := make([]byte, size+1)
	C.llama_model_meta_val_str(m.model, name, (*C.char)(unsafe.Pointer(&value[0])), C.size_t(len(value)))
	return string(value[:size])
}

// Size returns the bytes of the weights.
func (m *Model) Size() int64 { return int64(C.llama_model_size(m.model)) }

// Layers returns the number of layers, without the output layer.
func (m *Model) Layers() int { return int(C.llama_model_n_layer(m.model)) }

// Width returns the length of the vector that passes between layers.
func (m *Model) Width() int { return int(C.llama_model_n_embd(m.model)) }

// Heads returns the number of attention heads in a layer.
func (m *Model) Heads() int { return int(C.llama_model_n_head(m.model)) }

// TrainedWindow returns the length of context that the model was trained for.
func (m *Model) TrainedWindow() int { return int(C.llama_model_n_ctx_train(m.model)) }

// SlidingWindow returns the reach of the model's sliding-window layers, or 0 if it has none.
func (m *Model) SlidingWindow() int { return int(C.llama_model_n_swa(m.model)) }

// HasRecurrentState reports whether any layer is recurrent.
func (m *Model) HasRecurrentState() bool {
	return bool(C.llama_model_is_recurrent(m.model) || C.llama_model_is_hybrid(m.model))
}

// Generates reports whether the model writes text one token after another, on its own.
func (m *Model) Generates() bool {
	return bool(C.llama_model_has_decoder(m.model) && !C.llama_model_has_encoder(m.model) && !C.llama_model_is_diffusion(m.model))
}
