package testmodel

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// llamaConfig is a Llama model's config.json.
type llamaConfig struct {
	Window      int     `json:"max_position_embeddings"`
	Width       int     `json:"hidden_size"`
	Layers      int     `json:"num_hidden_layers"`
	FeedForward int     `json:"intermediate_size"`
	Heads       int     `json:"num_attention_heads"`
	KVHeads     int     `json:"num_key_value_heads"`
	RopeBase    float64 `json:"rope_theta"`
	Epsilon     float64 `json:"rms_norm_eps"`
	BOS         int     `json:"bos_token_id"`
	EOS         int     `json:"eos_token_id"`
}

func (c llamaConfig) metadata(architecture string) metadata {
	meta := metadata{
		"context_length": c.Window, "embedding_length": c.Width, "block_count": c.Layers,
		"feed_forward_length": c.FeedForward, "rope.freq_base": c.RopeBase,
		"attention.head_count": c.Heads, "attention.head_count_kv": c.KVHeads,
		"attention.layer_norm_rms_epsilon": c.Epsilon,
	}.under(architecture)
	meta["general.architecture"] = architecture
	return meta
}

// A release is how a model's repository is laid out, and llama.cpp's names for its parts.
type release struct {
	architecture, splitter string
	weights                []string
	templateFile           string // Empty if tokenizer_config.json holds the template.
}

var (
	smolLM2 = release{architecture: "llama", splitter: "smollm", weights: []string{"model.safetensors"}}
	smolLM3 = release{
		architecture: "smollm3", splitter: "smaug-bpe", templateFile: "chat_template.jinja",
		weights: []string{"model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"},
	}
	releases = map[Shape]release{SmolLM135M: smolLM2, SmolLM360M: smolLM2, SmolLM1B7: smolLM2, SmolLM3B: smolLM3}
)

func (s Spec) writeSmolLM(w io.Writer) error {
	r := releases[s.Shape]
	var config llamaConfig
	if err := downloadJSON(s.Shape, "config.json", &config); err != nil {
		return err
	}
	template, err := r.template(s.Shape)
	if err != nil {
		return err
	}
	words, err := smolLMVocabulary(s.Shape)
	if err != nil {
		return err
	}
	var tensors []tensor
	for _, name := range r.weights {
		weights, err := download(s.Shape, name)
		if err != nil {
			return err
		}
		defer weights.Close()
		more, err := readSafetensors(weights, config)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		tensors = append(tensors, more...)
	}
	about := metadata{"general.name": string(s.Shape), "tokenizer.chat_template": cmp.Or(s.Template, template)}
	markers := &Markers{End: []string{words.tokens[config.EOS]}, BOS: words.tokens[config.BOS]}
	return writeGGUF(w, tensors, config.metadata(r.architecture), words.metadata(markers), about, s.Metadata)
}

func (r release) template(model Shape) (string, error) {
	if r.templateFile == "" {
		var config struct {
			Template string `json:"chat_template"`
		}
		err := downloadJSON(model, "tokenizer_config.json", &config)
		return config.Template, err
	}
	file, err := download(model, r.templateFile)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	return string(text), err
}

var ggufNames = strings.NewReplacer(
	"model.embed_tokens", "token_embd", "model.norm", "output_norm", "lm_head", "output", "model.layers", "blk",
	"input_layernorm", "attn_norm", "post_attention_layernorm", "ffn_norm",
	"self_attn.q_proj", "attn_q", "self_attn.k_proj", "attn_k", "self_attn.v_proj", "attn_v", "self_attn.o_proj", "attn_output",
	"mlp.gate_proj", "ffn_gate", "mlp.up_proj", "ffn_up", "mlp.down_proj", "ffn_down",
)

type safetensor struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// readSafetensors reads the file's index. The tensors read the rest of r as they are filled.
func readSafetensors(r io.Reader, config llamaConfig) ([]tensor, error) {
	var length [8]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil, err
	}
	var index map[string]safetensor
	if err := json.UnmarshalRead(io.LimitReader(r, int64(little.Uint64(length[:]))), &index); err != nil {
		return nil, err
	}
	delete(index, "__metadata__")
	byOffset := func(a, b string) int { return index[a].Offsets[0] - index[b].Offsets[0] }

	var tensors []tensor
	for _, name := range slices.SortedFunc(maps.Keys(index), byOffset) {
		entry := index[name]
		shape := append([]int{1}, entry.Shape...)
		if entry.Type != "BF16" || len(shape) < 2 || len(shape) > 3 {
			return nil, errors.New(name + " is not a vector or matrix of bfloat16")
		}
		t := tensor{name: ggufNames.Replace(name), rows: shape[len(shape)-2], columns: shape[len(shape)-1]}
		rotated := strings.Contains(name, ".q_proj.") || strings.Contains(name, ".k_proj.")
		t.fill = func(values []float32) error {
			raw := make([]byte, 2*t.columns)
			for row := range t.rows {
				if _, err := io.ReadFull(r, raw); err != nil {
					return err
				}
				if rotated {
					row = interleave(row, config.Width/config.Heads)
				}
				for i := range t.columns {
					values[row*t.columns+i] = math.Float32frombits(uint32(little.Uint16(raw[2*i:])) << 16)
				}
			}
			return nil
		}
		tensors = append(tensors, t)
	}
	return tensors, nil
}

// interleave says where a query or key row belongs. Transformers rotates the two halves of a head
// against each other, and llama.cpp rotates neighbours.
func interleave(row, headSize int) int {
	within, half := row%headSize, headSize/2
	return row - within + within%half*2 + within/half
}
