package llama

// #include "shim.h"
import "C"

import (
	"maps"
	"slices"
)

// Attention says how a context stores and computes attention. The zero value is llama.cpp's default.
type Attention struct {
	KeyType, ValueType string // From [CacheTypes].
	Flash              string // From [FlashModes].
}

var (
	cacheTypes = map[string]C.enum_ggml_type{
		"f32": C.GGML_TYPE_F32, "f16": C.GGML_TYPE_F16, "bf16": C.GGML_TYPE_BF16, "q8_0": C.GGML_TYPE_Q8_0,
		"q5_1": C.GGML_TYPE_Q5_1, "q5_0": C.GGML_TYPE_Q5_0, "q4_1": C.GGML_TYPE_Q4_1, "q4_0": C.GGML_TYPE_Q4_0, "iq4_nl": C.GGML_TYPE_IQ4_NL,
	}
	flashModes = map[string]C.enum_llama_flash_attn_type{
		"auto": C.LLAMA_FLASH_ATTN_TYPE_AUTO, "on": C.LLAMA_FLASH_ATTN_TYPE_ENABLED, "off": C.LLAMA_FLASH_ATTN_TYPE_DISABLED,
	}
)

// CacheTypes lists the number formats of attention cells.
func CacheTypes() []string { return slices.Sorted(maps.Keys(cacheTypes)) }

// FlashModes lists the settings of flash attention.
func FlashModes() []string { return slices.Sorted(maps.Keys(flashModes)) }

func (a Attention) apply(params *C.struct_llama_context_params) {
	if t, ok := cacheTypes[a.KeyType]; ok {
		params.type_k = t
	}
	if t, ok := cacheTypes[a.ValueType]; ok {
		params.type_v = t
	}
	if mode, ok := flashModes[a.Flash]; ok {
		params.flash_attn_type = mode
	}
}
