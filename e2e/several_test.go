package e2e

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"

	"tcserve/internal/testmodel"
)

// startTwo serves the hybrid model as "first", and then a plain one from a file named as Qwen's are.
func startTwo(t *testing.T, flags ...string) *server {
	t.Helper()
	second := filepath.Join(t.TempDir(), "Qwen3.5-27B-Q4_K_M.gguf")
	must(t, os.Symlink(testmodel.Path(t, testmodel.Spec{Shape: testmodel.Attention}), second))
	return start(t, hybridModel, append([]string{"--alias", "first", "--model", second}, flags...)...)
}

func (s *server) answeredBy(t *testing.T, name string) string {
	t.Helper()
	return s.complete(t, fields{"model": name, "max_tokens": 1}).Model
}

func TestNamePicksTheModel(t *testing.T) {
	s := startTwo(t)
	if strings.Contains(s.log(), "model    Qwen3.5") {
		t.Errorf("the second model was loaded before it was asked for:\n%s", s.log())
	}
	for name, want := range map[string]string{"first": "first", "claude-haiku-4-5": "first", "qwen3.5:27b": "Qwen3.5-27B-Q4_K_M"} {
		if got := s.answeredBy(t, name); got != want {
			t.Errorf("%s reached %s", name, got)
		}
	}
	_, err := s.client.Chat.Completions.New(t.Context(), fields{"model": "qwen3.5:9b"}.params())
	if refusal, ok := errors.AsType[*openai.Error](err); !ok || refusal.StatusCode != http.StatusNotFound || !strings.Contains(refusal.Message, "first, Qwen3.5-27B") {
		t.Errorf("got %v", err)
	}
	if strings.Contains(s.log(), "unloaded") {
		t.Errorf("both fit, yet:\n%s", s.log())
	}
}

func TestModelLeavesOnlyAfterItsRequest(t *testing.T) {
	s := startTwo(t, "--cache-ram", "10000000") // So that each fills the machine.
	running := s.open(t, fields{"model": "first", "grammar": "root ::= [a-z ]{1000000}", "temperature": 2, "max_tokens": 300})
	running.Next()
	if got := s.answeredBy(t, "qwen3.5:27b"); got != "Qwen3.5-27B-Q4_K_M" {
		t.Errorf("%s answered", got)
	}
	for running.Next() {
	}
	must(t, running.Err())
	if !regexp.MustCompile(`(?s)model=first outcome=length.*unloaded model=first.*make room`).MatchString(s.awaitLog(t, 0, `(?s).*model=Qwen3.5`)) {
		t.Errorf("got:\n%s", s.log())
	}
}

func TestIdleModelComesBackWithItsCache(t *testing.T) {
	s := start(t, hybridModel, "--idle-unload", "100ms").say(t, "Yes.")
	long := fields{"messages": list(message("system", strings.Repeat("Be brief. ", 200)), message("user", "Well?"))}
	s.whole(t, long)
	s.awaitLog(t, 0, `(?s)outcome=stop.*unloaded.*idle`)
	if got := s.whole(t, long); got.Text != "Yes." || got.Usage.Cached < 600 {
		t.Errorf("got %+v:\n%s", got, s.log())
	}
}

func TestQuantizedCacheLeavesRoomForMore(t *testing.T) {
	model := testmodel.Spec{Shape: testmodel.SmolLM135M}
	contextSize := regexp.MustCompile(`context \d+ MiB`)
	plain := start(t, model)
	quantized := start(t, model, "--cache-type-k", "q8_0", "--cache-type-v", "q8_0", "--flash-attn", "on")
	if before, after := contextSize.FindString(plain.log()), contextSize.FindString(quantized.log()); after == "" || after >= before {
		t.Errorf("it went from %s to %s", before, after)
	}
	for range 2 { // The second is restored from the cache.
		if got := quantized.whole(t, capital); !strings.Contains(got.Text, "Paris") {
			t.Errorf("got %+v", got)
		}
	}
}
