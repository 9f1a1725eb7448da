package llama

// #include <stdlib.h>
// #include "shim.h"
import "C"

import "unsafe"

// A Grammar is llama.cpp's own grammar sampler, which tests use as the oracle for what GBNF
// means. The server never does: it is slow, and some grammars make it abort the process.
type Grammar struct{ sampler *C.struct_llama_sampler }

// NewGrammar loads GBNF whose start rule is root. The caller must close the result.
func (m *Model) NewGrammar(gbnf string) (*Grammar, error) {
	source := C.CString(gbnf)
	defer C.free(unsafe.Pointer(source))
	log := markLog()
	sampler := C.tcs_grammar(m.vocab, source)
	if sampler == nil {
		return nil, log.failure("llama.cpp cannot load the grammar")
	}
	return &Grammar{sampler}, nil
}

// Close frees the grammar.
func (g *Grammar) Close() { C.llama_sampler_free(g.sampler) }

// Allowed returns those of tokens that may come next.
func (g *Grammar) Allowed(tokens []int32) ([]int32, error) {
	candidates := make([]C.llama_token_data, len(tokens))
	for i, t := range tokens {
		candidates[i].id = C.llama_token(t)
	}
	log := markLog()
	if !C.tcs_grammar_mask(g.sampler, unsafe.SliceData(candidates), C.size_t(len(candidates))) {
		return nil, log.failure("llama.cpp cannot apply the grammar")
	}
	var allowed []int32
	for _, c := range candidates {
		if c.logit == 0 {
			allowed = append(allowed, int32(c.id))
		}
	}
	return allowed, nil
}

// Accept moves past a token, which must be allowed.
func (g *Grammar) Accept(token int32) error {
	log := markLog()
	if !C.tcs_grammar_accept(g.sampler, C.llama_token(token)) {
		return log.failure("llama.cpp's grammar refused a token")
	}
	return nil
}
