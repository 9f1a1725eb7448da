package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tcserve/internal/hub/hubtest"
	"tcserve/internal/testmodel"
)

const tinyRepo, tinyFile = "someone/Tiny-GGUF", "Tiny-1B-Q4_K_M.gguf"

// startHub returns a hub that has the hybrid model, and that model's bytes.
func startHub(t *testing.T) (*hubtest.Hub, string) {
	t.Helper()
	_, err := binary() // It and the model are made under the real home folder.
	must(t, err)
	model, err := os.ReadFile(testmodel.Path(t, hybridModel))
	must(t, err)
	hub := hubtest.Start(t)
	hub.Publish(tinyRepo, hubtest.Files{tinyFile: string(model), "Tiny-1B-Q8_0.gguf": "another quant", "mmproj-F16.gguf": "a projector"})
	return hub, string(model)
}

// checkCommand checks that a command succeeds, and a part of its output.
func checkCommand(t *testing.T, part string, args ...string) {
	t.Helper()
	path, err := binary()
	must(t, err)
	p := spawn(t, exec.Command(path, args...))
	t.Cleanup(p.kill)
	if code := p.exitCode(t); code != 0 || !strings.Contains(p.log(), part) {
		t.Fatalf("tcserve %q: exit code %d, want 0 and %q in:\n%s", args, code, part, p.log())
	}
}

func serveByName(t *testing.T, reference string) *process {
	t.Helper()
	p := launch(t, "--model", reference)
	t.Cleanup(p.kill)
	return p
}

func TestKilledDownloadResumesAndThenStartsOffline(t *testing.T) {
	hub, model := startHub(t)
	hub.Intercept(tinyFile, hubtest.Stall)
	killed, half := serveByName(t, tinyRepo), len(model)/2
	killed.await(t, "half of the model", func() bool {
		partials, _ := filepath.Glob(filepath.Join(os.Getenv("HOME"), ".cache/huggingface/hub/*/blobs/*.incomplete"))
		return slices.ContainsFunc(partials, func(path string) bool {
			info, err := os.Stat(path)
			return err == nil && info.Size() == int64(half)
		})
	})
	killed.kill()
	checkCommand(t, "its download is unfinished", "list")

	checkCommand(t, "tcserve --model "+tinyRepo+":Q4_K_M", "pull", tinyRepo)
	want := []hubtest.Download{{Name: tinyFile}, {Name: tinyFile, Range: fmt.Sprintf("bytes=%d-", half)}}
	if got := hub.Downloads(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	hub.Close()
	checkCommand(t, tinyRepo+":Q4_K_M")
	connect(t, serveByName(t, tinyRepo+":q4_k_m")).checkServing(t)
	checkCommand(t, "Removed", "rm", tinyRepo)
	checkCommand(t, "no models on disk", "list")
}

func TestCorruptDownloadIsNeverServed(t *testing.T) {
	hub, _ := startHub(t)
	hub.Intercept(tinyFile, hubtest.Corrupt)
	p := serveByName(t, tinyRepo)
	if code := p.exitCode(t); code != 1 || !strings.Contains(p.log(), "checksum is wrong") {
		t.Fatalf("exit code %d after:\n%s", code, p.log())
	}
	checkCommand(t, "no models on disk", "list")
	connect(t, serveByName(t, tinyRepo)).checkServing(t)
}

func TestRejectedOllamaModelNamesAnEquivalent(t *testing.T) {
	rejected := testmodel.Path(t, testmodel.Spec{Shape: testmodel.Hybrid, Metadata: map[string]any{"qwen35.rope.dimension_sections": []int{11, 11, 10}}})
	info, err := os.Stat(rejected)
	must(t, err)
	startHub(t)
	store, digest := os.Getenv("OLLAMA_MODELS"), strings.Repeat("a", 64)
	manifests := filepath.Join(store, "manifests/registry.ollama.ai/library/qwen3.5")
	must(t, os.MkdirAll(manifests, 0o700))
	must(t, os.Mkdir(filepath.Join(store, "blobs"), 0o700))
	must(t, os.Symlink(rejected, filepath.Join(store, "blobs", "sha256-"+digest)))
	manifest := fmt.Appendf(nil, `{"layers": [{"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:%s", "size": %d}]}`, digest, info.Size())
	must(t, os.WriteFile(filepath.Join(manifests, "27b"), manifest, 0o600))

	p := serveByName(t, "qwen3.5:27b")
	if code, log := p.exitCode(t), p.log(); code != 1 || !strings.Contains(log, "rope.dimension_sections") || !strings.Contains(log, "tcserve pull unsloth/Qwen3.5-27B-GGUF") {
		t.Errorf("exit code %d after:\n%s", code, log)
	}
}
