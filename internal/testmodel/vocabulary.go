package testmodel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
)

// GGUF's kinds of token.
const (
	tokenNormal  = 1
	tokenControl = 3
	tokenTag     = 4
	tokenUnused  = 5
)

// A vocabulary is a byte-level BPE tokenizer.
type vocabulary struct {
	tokens   []string
	kinds    []int
	merges   []string
	splitter string // llama.cpp's name for the rule that cuts text into words.
}

// A merge is two tokens with a space between them. Newer files write it as a pair.
type merge string

func (m *merge) UnmarshalJSON(text []byte) error {
	var pair [2]string
	if json.Unmarshal(text, &pair) != nil {
		return json.Unmarshal(text, (*string)(m))
	}
	*m = merge(pair[0] + " " + pair[1])
	return nil
}

func smolLMVocabulary(model Shape) (*vocabulary, error) {
	var file struct {
		Added []struct {
			Content string `json:"content"`
			Special bool   `json:"special"`
		} `json:"added_tokens"`
		Model struct {
			IDs    map[string]int `json:"vocab"`
			Merges []merge        `json:"merges"`
		} `json:"model"`
	}
	if err := downloadJSON(model, "tokenizer.json", &file); err != nil {
		return nil, err
	}
	size := len(file.Model.IDs)
	v := &vocabulary{tokens: make([]string, size), kinds: slices.Repeat([]int{tokenNormal}, size), splitter: releases[model].splitter}
	for _, m := range file.Model.Merges {
		v.merges = append(v.merges, string(m))
	}
	for token, id := range file.Model.IDs {
		if id < 0 || id >= size {
			return nil, fmt.Errorf("tokenizer.json has %d tokens, and one with the id %d", size, id)
		}
		v.tokens[id] = token
	}
	for _, added := range file.Added {
		if added.Special {
			v.add(tokenControl, added.Content)
		} else {
			v.add(tokenTag, added.Content)
		}
	}
	return v, nil
}

// add gives tokens a kind, appending those that are new.
func (v *vocabulary) add(kind int, tokens ...string) {
	for _, token := range tokens {
		if id := slices.Index(v.tokens, token); id >= 0 {
			v.kinds[id] = kind
		} else {
			v.tokens, v.kinds = append(v.tokens, token), append(v.kinds, kind)
		}
	}
}

// adopt turns SmolLM2's vocabulary into another family's, of at least size tokens.
func (v *vocabulary) adopt(m *Markers, size int) error {
	if len(m.End) == 0 || len(m.End) > len(endKeys) {
		return errors.New("a model needs one to three End tokens")
	}
	for id, kind := range v.kinds {
		if kind == tokenControl {
			v.tokens[id], v.kinds[id] = unusedToken(id), tokenUnused
		}
	}
	v.add(tokenNormal, byteTokens()...) // SmolLM2 lacks 21 of them.
	v.add(tokenControl, slices.Concat(m.Control, m.End)...)
	if m.BOS != "" {
		v.add(tokenControl, m.BOS)
	}
	v.add(tokenTag, m.Tags...)
	for id := len(v.tokens); id < size || id%64 != 0; id++ {
		v.tokens, v.kinds = append(v.tokens, unusedToken(id)), append(v.kinds, tokenUnused)
	}
	return nil
}

func unusedToken(id int) string { return fmt.Sprintf("[PAD%d]", id) }

// byteTokens spells the 256 bytes as GPT-2 does: visible ones as themselves, and the rest from U+0100 on.
func byteTokens() []string {
	var tokens []string
	spare := rune(256)
	for b := range rune(256) {
		if b <= ' ' || b > '~' && b <= 0xA0 || b == 0xAD {
			b, spare = spare, spare+1
		}
		tokens = append(tokens, string(b))
	}
	return tokens
}

var endKeys = []string{"eos_token_id", "eot_token_id", "eom_token_id"}

func (v *vocabulary) metadata(m *Markers) metadata {
	meta := metadata{
		"model": "gpt2", "pre": v.splitter, "tokens": v.tokens, "token_type": v.kinds, "merges": v.merges,
		"add_bos_token": m.AddBOS,
	}
	for i, token := range m.End {
		meta[endKeys[i]] = slices.Index(v.tokens, token)
	}
	if m.BOS != "" {
		meta["bos_token_id"] = slices.Index(v.tokens, m.BOS)
	}
	return meta.under("tokenizer.ggml")
}
