package llama

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"unsafe"
)

// ErrNoRoom means that a batch did not fit the free cells. Nothing of it was computed.
var ErrNoRoom = errors.New("no room in the context")

// A Context holds the state of a few sequences, which share one pool of attention cells.
type Context struct {
	ctx       *C.struct_llama_context
	memory    C.llama_memory_t
	batch     *C.struct_llama_batch_ext
	vocabSize int
}

// ContextOptions give the sizes of a context.
type ContextOptions struct {
	Cells     int // Tokens that all sequences may hold together.
	Sequences int
	Batch     int // Tokens in one batch.
	Outputs   int // Rows of logits in one batch.
	Threads   int
	Attention Attention
}

// NewContext makes an empty context. The caller must close it.
func (m *Model) NewContext(o ContextOptions) (*Context, error) {
	params := C.llama_context_default_params()
	params.n_ctx = C.uint32_t(o.Cells)
	params.n_seq_max = C.uint32_t(o.Sequences)
	params.n_batch, params.n_ubatch = C.uint32_t(o.Batch), C.uint32_t(o.Batch)
	params.n_outputs_max, params.n_outputs_max_per_seq = C.uint32_t(o.Outputs), C.uint32_t(o.Outputs)
	params.n_threads, params.n_threads_batch = C.int32_t(o.Threads), C.int32_t(o.Threads)
	params.kv_unified, params.swa_full, params.no_perf = true, false, true
	o.Attention.apply(&params)

	log := markLog()
	ctx := C.tcs_new_context(m.model, params)
	if ctx == nil {
		return nil, log.failure("llama.cpp cannot make a context")
	}
	memory := C.llama_get_memory(ctx)
	if memory == nil {
		C.llama_free(ctx)
		return nil, errors.New("the model does not generate text; it may be an embedding model")
	}
	return &Context{ctx: ctx, memory: memory, batch: C.llama_batch_ext_init(ctx), vocabSize: int(C.llama_vocab_n_tokens(m.vocab))}, nil
}

// Rest ends the workers of the calling thread until its next batch. GNU OpenMP counts all threads'
// workers, idle ones too, and when they outnumber the cores every model decodes a third slower.
func (*Context) Rest() { C.tcs_rest() }

// Close frees the context.
func (c *Context) Close() {
	c.Rest()
	C.llama_batch_ext_free(c.batch)
	C.llama_free(c.ctx)
}

// A Span is a run of one sequence's tokens in a batch.
type Span struct {
	Sequence int
	Position int // Of the first token.
	Tokens   []int32
	Outputs  int // How many of the last tokens get logits.
}

// Process computes a batch and waits for the result. Its rows are the spans' tokens, in order.
// After an error other than [ErrNoRoom] the context's state is unknown.
func (c *Context) Process(spans []Span) error {
	log := markLog()
	C.llama_batch_ext_clear(c.batch)
	for _, s := range spans {
		row := C.tcs_add(c.batch, C.llama_seq_id(s.Sequence), C.llama_pos(s.Position),
			(*C.llama_token)(unsafe.SliceData(s.Tokens)), C.int32_t(len(s.Tokens)), C.int32_t(s.Outputs))
		if row < 0 {
			return log.failure(fmt.Sprintf("llama.cpp refused a batch with status %d", row))
		}
	}
	switch status := C.tcs_process(c.ctx, c.batch); {
	// Metal learns of a failure, such as running out of memory, only once the pass has returned
	// success, and then only logs it.
	case status == 0 && log.holds("command buffer"):
		return log.failure("the GPU failed")
	case status == 0:
		return nil
	case status == 1:
		return ErrNoRoom
	default:
		return log.failure(fmt.Sprintf("llama.cpp failed to decode, with status %d", status))
	}
}

// Logits returns an output row of the last batch. The slice is llama.cpp's own buffer: it may be
// written to, and lasts until the next batch.
func (c *Context) Logits(row int) []float32 {
	return unsafe.Slice((*float32)(C.llama_get_logits_ith(c.ctx, C.int32_t(row))), c.vocabSize)
}
