package testmodel

import (
	_ "embed"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"

	"tcserve/internal/corpus"
)

// TagTemplate writes calls, results and thoughts as Qwen3.5's template does, with fewer instructions.
//
//go:embed tags.jinja
var TagTemplate string

func (s Spec) withQwenDefaults() Spec {
	if s.Markers == nil {
		s.Markers = &Markers{
			Control: []string{"<|im_start|>"},
			Tags:    []string{"<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>", "<think>", "</think>"},
			End:     []string{"<|im_end|>", "<|endoftext|>"},
		}
	}
	if s.Template == "" {
		s.Template = TagTemplate
		path, _ := corpus.Find("templates/templates/qwen3.5.jinja")
		if text, err := os.ReadFile(path); err == nil {
			s.Template = string(text)
		}
	}
	return s
}

// A design is an architecture and its sizes.
type design struct {
	llamaConfig
	architecture          string
	headSize              int
	stateHeads, stateSize int     // Of the recurrent layers.
	keenness              float64 // The spread of attention scores, where queries have a norm.
	vocabulary            int     // Unused tokens fill up to this, so that the output layer has its true cost.
}

const attentionInterval = 4 // One layer in so many of a hybrid has attention.

func designOf(shape Shape) design {
	d := design{
		llamaConfig: llamaConfig{
			Window: 262144, Width: 64, Layers: 4, FeedForward: 128, Heads: 2, KVHeads: 1, RopeBase: 1e7, Epsilon: 1e-6,
		},
		architecture: "qwen35", headSize: 64, stateHeads: 2, stateSize: 32, keenness: 1,
	}
	switch shape {
	case Hybrid800M:
		d.Width, d.Layers, d.FeedForward, d.Heads, d.KVHeads = 1024, 24, 3584, 8, 2
		d.headSize, d.stateHeads, d.stateSize, d.vocabulary = 256, 16, 128, 248320
	case KeenHybrid:
		d.keenness = 4
	case Attention:
		d.architecture, d.Window, d.Layers, d.headSize = "llama", 32768, 2, 32
	case Sliding: // Five local layers, then a global one.
		d.architecture, d.Window, d.Layers, d.headSize = "gemma3", 32768, 6, 32
	}
	return d
}

func (d design) particulars() metadata {
	meta := metadata{"attention.key_length": d.headSize, "attention.value_length": d.headSize}
	switch d.architecture {
	case "gemma3":
		meta["attention.sliding_window"] = SlidingWindow
	case "qwen35":
		meta["rope.dimension_count"], meta["rope.dimension_sections"] = 64, []int{11, 11, 10, 0}
		meta["ssm.conv_kernel"], meta["full_attention_interval"] = 4, attentionInterval
		meta["ssm.state_size"], meta["ssm.inner_size"] = d.stateSize, d.stateHeads*d.stateSize
		meta["ssm.group_count"], meta["ssm.time_step_rank"] = d.stateHeads, d.stateHeads
	}
	return meta.under(d.architecture)
}

func (s Spec) writeRandom(w io.Writer) error {
	d := designOf(s.Shape)
	words, err := smolLMVocabulary(SmolLM135M)
	if err != nil {
		return err
	}
	if err := words.adopt(s.Markers, d.vocabulary); err != nil {
		return err
	}
	n := network{design: d, random: rand.New(rand.NewPCG(0, 0))}
	n.matrix("token_embd", len(words.tokens), d.Width)
	n.norm("output_norm", d.Width)
	for i := range d.Layers {
		n.layer(i)
	}
	about := metadata{"general.name": string(s.Shape) + "-random", "tokenizer.chat_template": s.Template}
	return writeGGUF(w, n.tensors, d.metadata(d.architecture), d.particulars(), words.metadata(s.Markers), about, s.Metadata)
}

// A network collects the tensors of a design.
type network struct {
	design
	random  *rand.Rand
	prefix  string
	tensors []tensor
}

func (n *network) layer(i int) {
	n.prefix = fmt.Sprintf("blk.%d.", i)
	n.norm("attn_norm", n.Width)
	switch n.architecture {
	case "llama":
		n.attention(1)
		n.norm("ffn_norm", n.Width)
	case "gemma3":
		n.attention(1)
		n.norm("post_attention_norm", n.Width)
		n.norm("ffn_norm", n.Width)
		n.norm("post_ffw_norm", n.Width)
	case "qwen35":
		if (i+1)%attentionInterval == 0 {
			n.attention(2) // Each query comes with a gate.
		} else {
			n.recurrence()
		}
		n.norm("post_attention_norm", n.Width)
	}
	n.matrix("ffn_gate", n.FeedForward, n.Width)
	n.matrix("ffn_up", n.FeedForward, n.Width)
	n.matrix("ffn_down", n.Width, n.FeedForward)
}

func (n *network) attention(queryParts int) {
	n.matrix("attn_q", queryParts*n.Heads*n.headSize, n.Width)
	n.matrix("attn_k", n.KVHeads*n.headSize, n.Width)
	n.matrix("attn_v", n.KVHeads*n.headSize, n.Width)
	n.matrix("attn_output", n.Width, n.Heads*n.headSize)
	if n.architecture != "llama" {
		n.add("attn_q_norm.weight", 1, n.headSize, func() float64 { return n.keenness })
		n.norm("attn_k_norm", n.headSize)
	}
}

func (n *network) recurrence() {
	inner := n.stateHeads * n.stateSize
	n.matrix("attn_qkv", 3*inner, n.Width)
	n.matrix("attn_gate", inner, n.Width)
	n.matrix("ssm_conv1d", 3*inner, 4)
	n.matrix("ssm_alpha", n.stateHeads, n.Width)
	n.matrix("ssm_beta", n.stateHeads, n.Width)
	n.matrix("ssm_out", n.Width, inner)
	n.norm("ssm_norm", n.stateSize)
	n.add("ssm_dt.bias", 1, n.stateHeads, func() float64 { return 0 })
	// Decay is slow, so that a wrongly restored state still shows in the logits many tokens later.
	n.add("ssm_a", 1, n.stateHeads, func() float64 { return -0.002 })
}

func (n *network) matrix(name string, rows, columns int) {
	spread := 1 / math.Sqrt(float64(columns))
	n.add(name+".weight", rows, columns, func() float64 { return n.random.NormFloat64() * spread })
}

func (n *network) norm(name string, size int) {
	n.add(name+".weight", 1, size, func() float64 { return 1 })
}

func (n *network) add(name string, rows, columns int, next func() float64) {
	n.tensors = append(n.tensors, tensor{n.prefix + name, rows, columns, func(values []float32) error {
		for i := range values {
			values[i] = float32(next())
		}
		return nil
	}})
}
