// Package testmodel makes the GGUF files that tests, the demo and the benchmark load: SmolLM with its
// real weights, and small random models of each kind of memory that llama.cpp has.
//
// Files are kept in the user's cache directory. One that exists there is whole, and any number of
// processes may ask for the same one at once. HF_ENDPOINT names a mirror of huggingface.co.
package testmodel

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// revision is part of every file's name. Raise it when the same Spec starts to give other bytes.
const revision = 1

// A Shape is an architecture at one size.
type Shape string

// The shapes with real weights.
const (
	SmolLM135M Shape = "SmolLM2-135M-Instruct"
	SmolLM360M Shape = "SmolLM2-360M-Instruct"
	SmolLM1B7  Shape = "SmolLM2-1.7B-Instruct"
	SmolLM3B   Shape = "SmolLM3-3B" // It thinks and knows tools, and is too large for tests.
)

// The shapes with random weights.
const (
	Hybrid     Shape = "qwen35-tiny"    // Qwen3.5's recurrent and attention layers.
	Hybrid800M Shape = "qwen35-0.8b"    // The same, with the costs of Qwen3.5-0.8B.
	KeenHybrid Shape = "qwen35-keen"    // The tiny one, attending to few tokens, so that wrong cells show in its logits.
	Attention  Shape = "attention-tiny" // Llama.
	Sliding    Shape = "sliding-tiny"   // Gemma 3, with a window of [SlidingWindow] tokens.
)

// SlidingWindow is how many tokens the local layers of [Sliding] see.
const SlidingWindow = 64

// A Spec describes a model.
type Spec struct {
	Shape Shape

	// Template is the chat template. The default is a real model's own. For a random model it is
	// Qwen3.5's where the corpus is at hand, and [TagTemplate] elsewhere.
	Template string

	// Markers are a random model's tokens beside text. The default is Qwen3.5's.
	Markers *Markers

	// Metadata adds or replaces GGUF keys. An int is written as uint32, and a float64 as float32.
	Metadata map[string]any
}

// Markers lists the special tokens of a model family.
type Markers struct {
	Control []string
	Tags    []string // User-defined tokens, such as <think>.
	End     []string // One to three control tokens that end a turn. The first is EOS.
	BOS     string   // Optional.
	AddBOS  bool
}

// Path is [Make] for a test.
func Path(t testing.TB, spec Spec) string {
	t.Helper()
	path, err := Make(spec)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Make returns the path of the model, which it writes unless it is in the cache. The file must not be changed.
func Make(spec Spec) (string, error) {
	write := spec.writeSmolLM
	switch spec.Shape {
	case SmolLM135M, SmolLM360M, SmolLM1B7, SmolLM3B:
		if spec.Markers != nil {
			return "", fmt.Errorf("%s has markers of its own", spec.Shape)
		}
	case Hybrid, Hybrid800M, KeenHybrid, Attention, Sliding:
		spec = spec.withQwenDefaults()
		write = spec.writeRandom
	default:
		return "", fmt.Errorf("there is no test model named %q", spec.Shape)
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%d %q %#v %#v", revision, spec.Template, spec.Markers, spec.Metadata))
	path, err := cached(fmt.Sprintf("%x/%s.gguf", key[:6], spec.Shape), write)
	if err != nil {
		return "", fmt.Errorf("making %s: %w", spec.Shape, err)
	}
	return path, nil
}

// cached returns the path of a file in the cache, calling write first if it is missing.
func cached(name string, write func(io.Writer) error) (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "tcserve-build", "models", name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	lock, err := os.Create(path + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, writeWhole(path, write)
}

// writeWhole gives a file its name only once all of it is on disk.
func writeWhole(path string, write func(io.Writer) error) error {
	file, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	buffered := bufio.NewWriterSize(file, 1<<20)
	if err := errors.Join(write(buffered), buffered.Flush(), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
