package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tcserve/internal/testmodel"
)

// capital stops at the end of a sentence, where rounding would decide whether the model goes on.
var capital = fields{"messages": list(message("user", "What is the capital of France?")), "temperature": 0, "max_tokens": 7}

// startWorker starts llama.cpp's own RPC server on loopback.
func startWorker(t *testing.T) (p *process, address string) {
	t.Helper()
	path, err := exec.LookPath(filepath.Join(os.Getenv("LLAMA_PREFIX"), "bin", "ggml-rpc-server"))
	if err != nil {
		t.Skip("this llama.cpp has no ggml-rpc-server")
	}
	address = unusedAddress(t)
	_, port, _ := net.SplitHostPort(address)
	p = spawn(t, exec.Command(path, "--port", port, "--threads", "1"))
	t.Cleanup(p.kill)
	p.await(t, "the worker's port", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return p, address
}

func TestModelOnTwoWorkers(t *testing.T) {
	model := testmodel.Spec{Shape: testmodel.SmolLM135M}
	_, one := startWorker(t)
	worker, two := startWorker(t)
	s := start(t, model, "--ctx-size", "512", "--rpc", one+","+two, "--verbose")
	for _, address := range []string{one, two} {
		s.awaitLog(t, 0, regexp.QuoteMeta(address)+`\] model buffer size = +[1-9]`)
	}
	want := start(t, model, "--ctx-size", "512").whole(t, capital).Text
	for range 2 { // The second is restored from the cache.
		if got := s.whole(t, capital).Text; got != want || !strings.Contains(got, "Paris") {
			t.Errorf("got %q, and locally %q", got, want)
		}
	}

	worker.kill()
	if code := s.exitCode(t); code != 1 || !strings.Contains(s.log(), "worker="+two) {
		t.Errorf("exit code %d:\n%s", code, s.log())
	}
}

func TestLosingAWorkerMidReplyEndsTheProcess(t *testing.T) {
	worker, address := startWorker(t)
	s := start(t, hybridModel, "--rpc", address)
	running := s.begin(t)
	worker.kill()
	checkFails(t, running, "")
	if code := s.exitCode(t); code != 1 || !regexp.MustCompile(`ERROR.*RPC`).MatchString(s.log()) {
		t.Errorf("exit code %d:\n%s", code, s.log())
	}
	again := launchModel(t, hybridModel, []string{"--rpc", address})
	t.Cleanup(again.kill)
	if code := again.exitCode(t); code != 1 || !strings.Contains(again.log(), address) {
		t.Errorf("with no worker, exit code %d:\n%s", code, again.log())
	}
}

func TestWorkerWithNoLayers(t *testing.T) {
	_, address := startWorker(t)
	start(t, hybridModel, "--rpc", address, "--n-gpu-layers", "0").checkServing(t)
}

func TestWorkersOutlastAnUnload(t *testing.T) {
	_, address := startWorker(t)
	s := startTwo(t, "--rpc", address)
	for i := range 5 {
		name := []string{"Qwen3.5-27B-Q4_K_M", "first"}[i%2]
		if got := s.answeredBy(t, name); got != name {
			t.Fatalf("%s answered for %s", got, name)
		}
	}
}
