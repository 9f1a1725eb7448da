package testmodel

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"tcserve/internal/hub/hubtest"
)

func emptyCache(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
}

func TestQ8(t *testing.T) {
	values := make([]float32, 2*q8Block)
	copy(values, []float32{-254, 100, 3})
	want := make([]byte, 2*(2+q8Block))
	copy(want, []byte{0x00, 0x40, 0x81, 50, 2}) // A scale of 2, then -127.
	if got := appendQ8(nil, values); !bytes.Equal(got, want) {
		t.Errorf("got % x", got)
	}
}

func TestInterleave(t *testing.T) {
	var got []int
	for row := range 8 {
		got = append(got, interleave(row, 4))
	}
	if want := []int{0, 2, 1, 3, 4, 6, 5, 7}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestConcurrentCallersWriteOnce(t *testing.T) {
	emptyCache(t)
	var writes atomic.Int32
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			path, err := cached("file", func(w io.Writer) error {
				writes.Add(1)
				_, err := io.WriteString(w, "whole")
				return err
			})
			if text, readErr := os.ReadFile(path); string(text) != "whole" {
				t.Errorf("got %q, %v", text, errors.Join(err, readErr))
			}
		})
	}
	if callers.Wait(); writes.Load() != 1 {
		t.Errorf("%d writes", writes.Load())
	}
}

func TestCorruptDownloadIsNeverUsed(t *testing.T) {
	index := `{"model.norm.weight": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]}}`
	files := hubtest.Files{
		"config.json":           `{}`,
		"tokenizer_config.json": `{"bos_token": "a", "eos_token": "a"}`,
		"tokenizer.json":        `{"model": {"vocab": {"a": 0}}}`,
		"model.safetensors":     string(appendString(nil, index)) + "\x80\x3f\x00\x40", // 1 and 2.
	}
	for broken := range files {
		t.Run(broken, func(t *testing.T) {
			hub := hubtest.Start(t)
			hub.Publish("HuggingFaceTB/"+string(SmolLM135M), files)
			hub.Intercept(broken, hubtest.Corrupt)
			if _, err := Make(Spec{Shape: SmolLM135M}); err == nil || !strings.Contains(err.Error(), broken+": its checksum is wrong") {
				t.Fatalf("got %v", err)
			}
			model, err := os.ReadFile(Path(t, Spec{Shape: SmolLM135M}))
			if want := padded(appendFloat(appendFloat(nil, 1), 2)); !bytes.HasSuffix(model, want) {
				t.Errorf("the model does not end with its weights: % x, %v", model, err)
			}
			hub.Close()
			Path(t, Spec{Shape: SmolLM135M, Template: "Another model from the same files needs no network."})
		})
	}
}

func TestAdoptedVocabulary(t *testing.T) {
	v := &vocabulary{tokens: []string{"<old>", "<end>", "a"}, kinds: []int{tokenControl, tokenControl, tokenNormal}}
	if err := v.adopt(&Markers{Tags: []string{"<tag>"}, End: []string{"<end>"}, BOS: "<s>"}, 0); err != nil {
		t.Fatal(err)
	}
	for token, kind := range map[string]int{"<end>": tokenControl, "<s>": tokenControl, "<tag>": tokenTag, "Ā": tokenNormal, "Ġ": tokenNormal, "[PAD0]": tokenUnused} {
		if id := slices.Index(v.tokens, token); id < 0 || v.kinds[id] != kind {
			t.Errorf("%s is missing, or not of kind %d", token, kind)
		}
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(v.tokens))); len(distinct) != len(v.tokens) || slices.Contains(distinct, "<old>") {
		t.Error("a token repeats, or one of SmolLM2's markers is left")
	}
}
