package llama

// #include "shim.h"
import "C"

import "unsafe"

// TokenInfo describes one token of a vocabulary.
type TokenInfo struct {
	Piece       string // Its bytes, or a special token's spelling.
	Control     bool
	UserDefined bool
	Unused      bool // Padding, or the token for unknown text.
	EndsTurn    bool
}

// Tokens describes the whole vocabulary, by id.
func (m *Model) Tokens() []TokenInfo {
	count := int(C.llama_vocab_n_tokens(m.vocab))
	if count == 0 {
		return nil
	}
	ends, attributes, stops := make([]C.uint32_t, count), make([]C.uint32_t, count), make([]C.bool, count)
	text := make([]byte, 16*count)
	for {
		size := int(C.tcs_pieces(m.vocab, (*C.char)(unsafe.Pointer(&text[0])), C.size_t(len(text)), &ends[0], &attributes[0], &stops[0]))
		if size <= len(text) {
			text = text[:size]
			break
		}
		text = make([]byte, size)
	}

	tokens, pieces, start := make([]TokenInfo, count), string(text), C.uint32_t(0)
	for t, end := range ends {
		tokens[t] = TokenInfo{
			Piece:       pieces[start:end],
			Control:     attributes[t]&C.LLAMA_TOKEN_ATTR_CONTROL != 0,
			UserDefined: attributes[t]&C.LLAMA_TOKEN_ATTR_USER_DEFINED != 0,
			Unused:      attributes[t]&(C.LLAMA_TOKEN_ATTR_UNUSED|C.LLAMA_TOKEN_ATTR_UNKNOWN) != 0,
			EndsTurn:    bool(stops[t]),
		}
		start = end
	}
	return tokens
}

// BOS returns the token that begins a sequence, or -1, and whether the tokenizer is meant to add it.
func (m *Model) BOS() (token int32, added bool) {
	return int32(C.llama_vocab_bos(m.vocab)), bool(C.llama_vocab_get_add_bos(m.vocab))
}

// EOS returns the token that ends a sequence, or -1.
func (m *Model) EOS() int32 { return int32(C.llama_vocab_eos(m.vocab)) }

// Tokenize wraps llama_tokenize, and adds no BOS or EOS. User-defined tokens always match their
// spelling; control tokens match only when control is set.
func (m *Model) Tokenize(text string, control bool) ([]int32, error) {
	if text == "" {
		return nil, nil
	}
	// A token per byte is nearly always enough, and a second call would do all the work again.
	tokens, log := make([]int32, len(text)+8), markLog()
	for {
		count := int(C.tcs_tokenize(m.vocab, (*C.char)(unsafe.Pointer(unsafe.StringData(text))), C.int32_t(len(text)),
			(*C.llama_token)(&tokens[0]), C.int32_t(len(tokens)), C.bool(control)))
		switch {
		case count <= C.TCS_THROWN:
			return nil, log.failure("the model's tokenizer failed")
		case count >= 0:
			return tokens[:count], nil
		}
		tokens = make([]int32, -count)
	}
}
