package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tcserve/internal/testmodel"
)

func TestLaunchHandsOverToTheClient(t *testing.T) {
	path, err := binary()
	must(t, err)
	client := writeFile(t, "claude", "#!/bin/sh\nshift 2\necho \"$CLAUDE_CODE_MAX_CONTEXT_TOKENS [$ANTHROPIC_API_KEY] $ANTHROPIC_MODEL $*\"\nexit 7\n")
	must(t, os.Chmod(client, 0o700))
	open, locked := hybrid(t).url, small(t).url
	model := testmodel.Path(t, hybridModel)
	several := start(t, hybridModel, "--model", model, "--alias", "first", "--alias", "second", "--ctx-size", "32768").url
	for _, c := range []struct {
		args, want string
		status     int
	}{
		{"claude --url " + several + " -- --print hello", "28672 [] local-model --print hello", 7},
		{"claude --url " + several + " --model second", "28672 [] second", 7},
		{"claude --url " + several + " --model third", "it has first, second", 1},
		{"claude --print --url " + open + "/v1", "export ANTHROPIC_BASE_URL=" + open + "\n", 0},
		{"claude -p hello", "go after --", 1},
		{"codex --url " + open, "codex is not on the path", 1},
		{"claude --url " + locked, "--api-key", 1},
		{"claude --url " + locked + " --api-key " + apiKey, "a window of 512 tokens is too small", 1},
		{"", "name a client", 1},
	} {
		command := exec.Command(path, strings.Fields("launch "+c.args)...)
		command.Env = []string{"HOME=" + t.TempDir(), "PATH=" + filepath.Dir(client), "ANTHROPIC_API_KEY=mine"}
		output, _ := command.CombinedOutput()
		if status := command.ProcessState.ExitCode(); status != c.status || !strings.Contains(string(output), c.want) {
			t.Errorf("launch %s: status %d and %q, want %d and %q", c.args, status, output, c.status, c.want)
		}
	}
}
