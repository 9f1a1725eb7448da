package workspace

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestShell(t *testing.T) {
	r := newRig(t, "a", "text")
	r.is(r.do("run_shell", "command", "cat a; echo oops >&2; exit 3"), "textoops\nError: exit status 3")
	r.has(r.do("run_shell", "command", "cat"), "printed nothing")
	r.has(r.do("run_shell", "command", ": >/dev/tty"), "Error")
	long := r.do("run_shell", "command", "seq 100000")
	for _, part := range []string{"1\n2\n", "bytes left out", "100000\nFor the rest"} {
		r.has(long, part)
	}
	r.has(r.do("run_shell", "command", "sleep 600 &"), "background has been killed")
	r.is(r.do("run_shell", "command", "echo a | cat & wait"), "a\n")
	r.timeout = 10 * time.Millisecond
	r.has(r.do("run_shell", "command", "sleep 600"), "timed out")
}

func TestCommandsGetNoSecrets(t *testing.T) {
	r := newRig(t)
	r.KeptEnv = []string{"GH_TOKEN"}
	for want, names := range map[string]string{
		"[]":  "TCSERVE_API_KEY HF_TOKEN OPENAI_API_KEY AWS_SECRET_ACCESS_KEY PGPASSWORD MYSQL_PWD npm_config__authToken",
		"[x]": "GH_TOKEN SSH_AUTH_SOCK MAX_TOKENS TOKENIZERS_PARALLELISM GIT_CONFIG_KEY_0 KEYBOARD",
	} {
		for name := range strings.FieldsSeq(names) {
			t.Setenv(name, "x")
			r.is(r.do("run_shell", "command", "printf %s "+name+"[$"+name+"]"), name+want)
		}
	}
}

func TestOutputIsCollectedFromAPipeThatStaysOpen(t *testing.T) {
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	defer writer.Close()
	for range 100 {
		var out strings.Builder
		finish := collect(reader, &out)
		_, err = writer.WriteString("last words")
		must(t, err)
		if finish(); out.String() != "last words" { // From the second round on, the deadline has long passed.
			t.Fatalf("got %q", out.String())
		}
	}
}

// Each child holds a pipe open, so reading it ends only once all are dead.
func TestShellLeavesNoChild(t *testing.T) {
	commands := map[string]string{
		"finished":  "sleep 600 & echo >&3",
		"stubborn":  "trap '' TERM HUP; (sleep 600 &); echo >&3; sleep 600",
		"own group": "set -m; (sleep 600 &); sleep 600 & echo >&3; wait",
	}
	if _, err := exec.LookPath("setsid"); err == nil {
		commands["own session"] = "setsid sh -c 'echo >&3; sleep 600' & wait"
		commands["own session, orphan"] = "setsid sh -c '(sleep 600 &); echo >&3; sleep 600' & wait"
		commands["own session, forking"] = "setsid sh -c 'echo >&3; for i in $(seq 200); do sleep 600 & done; wait' & wait"
	}
	for name, command := range commands {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			path := filepath.Join(r.root, "pipe")
			must(t, syscall.Mkfifo(path, 0o600))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go r.runShell(ctx, "exec 3>pipe; "+command, io.Discard) //nolint:errcheck // Most are cancelled.
			pipe, err := os.Open(path)
			must(t, err)
			defer pipe.Close()
			_, err = pipe.Read(make([]byte, 1))
			must(t, err)
			if name != "finished" {
				cancel()
			}
			_ = pipe.SetReadDeadline(time.Now().Add(time.Minute)) // Where it is not supported, the test times out.
			_, err = io.ReadAll(pipe)
			must(t, err)
		})
	}
}
