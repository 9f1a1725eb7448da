package llama

// #include "shim.h"
import "C"

import "unsafe"

// Copy gives sequence to a share in the cells that from holds at positions [start, end), beside
// those that it has. Whatever the range, to's recurrent state becomes from's latest.
func (c *Context) Copy(from, to, start, end int) {
	C.llama_memory_seq_cp(c.memory, C.llama_seq_id(from), C.llama_seq_id(to), C.llama_pos(start), C.llama_pos(end))
}

// Truncate keeps a sequence's first length tokens. A recurrent state can only be cut to nothing;
// for any other length the sequence stays as it is.
func (c *Context) Truncate(sequence, length int) {
	C.llama_memory_seq_rm(c.memory, C.llama_seq_id(sequence), C.llama_pos(length), -1)
}

// Save returns a copy of a sequence's state: all of it, or with partial set only that of its
// recurrent or sliding-window layers.
func (c *Context) Save(sequence int, partial bool) ([]byte, error) {
	log := markLog()
	id, flags := C.llama_seq_id(sequence), stateFlags(partial)
	state := make([]byte, C.llama_state_seq_get_size_ext(c.ctx, id, flags))
	size := C.llama_state_seq_get_data_ext(c.ctx, statePointer(state), C.size_t(len(state)), id, flags)
	if size == 0 {
		return nil, log.failure("llama.cpp cannot save a sequence")
	}
	return state[:size], nil
}

// Restore replaces a sequence's state, or its partial state, with a saved one, in fresh cells.
// llama.cpp checks the layout but not the content.
func (c *Context) Restore(sequence int, state []byte, partial bool) error {
	log := markLog()
	if C.llama_state_seq_set_data_ext(c.ctx, statePointer(state), C.size_t(len(state)), C.llama_seq_id(sequence), stateFlags(partial)) == 0 {
		return log.failure("llama.cpp cannot restore a sequence")
	}
	return nil
}

func statePointer(state []byte) *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(state)) }

func stateFlags(partial bool) C.llama_state_seq_flags {
	if partial {
		return C.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY
	}
	return C.LLAMA_STATE_SEQ_FLAGS_NONE
}
