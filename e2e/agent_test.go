package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"tcserve/internal/scripted"
	"tcserve/internal/testmodel"
)

// An agentRun is `tcserve agent` with no terminal, in a directory that has another beside it.
type agentRun struct {
	*process  // Its log is standard error.
	t         *testing.T
	dir, url  string
	stdin     string
	env       []string
	inherited []*os.File // All that the agent starts holds these open too.
	stdout    strings.Builder
}

// exchange makes a script from pairs of a cue and a reply.
func exchange(cuesAndReplies ...string) (script scripted.Script) {
	for pair := range slices.Chunk(cuesAndReplies, 2) {
		script.Replies = append(script.Replies, scripted.Reply{Cue: pair[0], Say: []string{pair[1]}})
	}
	return script
}

// agentTask is the prompt, and so the first cue.
const agentTask = "Get on with it."

func newAgentRun(t *testing.T, cuesAndReplies ...string) *agentRun {
	s := hybrid(t)
	s.follow(t, exchange(cuesAndReplies...))
	a := &agentRun{t: t, dir: filepath.Join(t.TempDir(), "work"), url: s.url + "/v1"}
	must(t, os.Mkdir(a.dir, 0o700))
	a.put("notes.txt", "apple\r\npear\r\n")
	return a
}

func (a *agentRun) put(name, content string) {
	must(a.t, os.WriteFile(filepath.Join(a.dir, name), []byte(content), 0o600))
}

// get returns nothing for a file that does not exist.
func (a *agentRun) get(name string) string {
	content, _ := os.ReadFile(filepath.Join(a.dir, name))
	return string(content)
}

func (a *agentRun) start(flags ...string) {
	path, err := binary()
	must(a.t, err)
	p := &process{exited: make(chan struct{})}
	p.command = exec.Command(path, append([]string{"agent", "--url", a.url, "--no-think"}, flags...)...)
	p.command.Dir, p.command.Env = a.dir, append(os.Environ(), a.env...)
	p.command.ExtraFiles = a.inherited
	a.stdout.Reset()
	p.command.Stdin, p.command.Stdout, p.command.Stderr = strings.NewReader(a.stdin), &a.stdout, p
	must(a.t, p.command.Start())
	go func() {
		defer close(p.exited)
		_ = p.command.Wait() // exitCode has the result.
	}()
	a.process = p
	a.t.Cleanup(p.kill)
}

func (a *agentRun) finish(status int, stdout string, inLog ...string) {
	a.t.Helper()
	if got := a.exitCode(a.t); got != status || a.stdout.String() != stdout {
		a.t.Errorf("exit status %d and output %q, want %d and %q:\n%s", got, a.stdout.String(), status, stdout, a.log())
	}
	for _, part := range inLog {
		if !strings.Contains(a.log(), part) {
			a.t.Errorf("the log lacks %q:\n%s", part, a.log())
		}
	}
	if strings.Contains(a.log(), "\x1b") {
		a.t.Errorf("a pipe got an escape sequence: %q", a.log())
	}
}

func (a *agentRun) checkFile(name, want string) {
	a.t.Helper()
	if got := a.get(name); got != want {
		a.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestAgentUsesEachTool(t *testing.T) {
	a := newAgentRun(t,
		agentTask, tags("list_directory", "path", ".")+"\n"+tags("search_files", "pattern", "pear")+"\n"+tags("read_file", "path", "notes.txt"),
		"apple\npear", tags("edit_file", "path", "notes.txt", "old_text", "pear", "new_text", "배\nplum"),
		"Edited notes.txt", tags("write_file", "path", "bin/count.sh", "content", "echo $(wc -l <notes.txt) fruits"),
		"Wrote bin/count.sh", tags("run_shell", "command", "sh bin/count.sh; printf '\\033[2J'"),
		"3 fruits", "There are **three**.")
	a.start("--allow", "write,shell", "-p", agentTask)
	a.finish(0, "There are **three**.\n", "  notes.txt\n", "notes.txt:2:pear", `\x1b[2J`)
	a.checkFile("notes.txt", "apple\r\n배\r\nplum\r\n")
}

func TestAgentGate(t *testing.T) {
	for name, c := range map[string]struct{ call, allow, lacking string }{
		"write":          {tags("write_file", "path", "made", "content", "x"), "shell", "write"},
		"shell":          {tags("run_shell", "command", "echo x >made"), "write", "shell"},
		"parent":         {tags("read_file", "path", "../private"), "write", "outside"},
		"link":           {tags("read_file", "path", "link/private"), "write", "outside"},
		"search by link": {tags("search_files", "pattern", "e", "path", "link"), "write", "outside"},
		"write by link":  {tags("write_file", "path", "link/made", "content", "x"), "write", "outside"},
		"secret":         {tags("read_file", "path", ".env"), "outside", "secrets"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgentRun(t, agentTask, c.call, "not allowed", "I may not.")
			a.put("../private", "sesame")
			a.put(".env", "sesame")
			must(t, os.Symlink("..", filepath.Join(a.dir, "link")))
			a.start("--allow", c.allow, "-p", agentTask)
			a.finish(3, "I may not.\n", "--allow "+c.lacking)
			if a.get("made")+a.get("../made") != "" || strings.Contains(a.log(), "sesame") {
				t.Errorf("the call ran:\n%s", a.log())
			}
		})
	}
}

func TestAgentDoesNotOverwriteWhatItHasNotSeen(t *testing.T) {
	a := newAgentRun(t, agentTask, tags("read_file", "path", "notes.txt")+"\n"+tags("write_file", "path", "notes.txt", "content", "x"),
		"not read all", "Oh.")
	a.start("--allow", "write", "-p", agentTask)
	a.finish(0, "Oh.\n")
	a.checkFile("notes.txt", "apple\r\npear\r\n")
}

func TestAgentStepLimit(t *testing.T) {
	a := newAgentRun(t, agentTask, tags("run_shell", "command", "printf x >>steps"))
	a.start("--allow", "shell", "--max-steps", "3", "-p", agentTask)
	a.finish(2, "", "limit of 3 steps")
	a.checkFile("steps", "xxx")
}

func TestAgentInterruptEndsTheCommandAndKeepsTheSession(t *testing.T) {
	a := newAgentRun(t, agentTask, tags("run_shell", "command", "echo x >started; sleep 600"), "Still there?", "Yes.")
	interrupt := func(flags ...string) {
		a.put("started", "")
		a.start(append(flags, "--allow", "shell", "--timeout", "1h")...)
		a.await(t, "the command", func() bool { return a.get("started") != "" })
		must(t, a.command.Process.Signal(syscall.SIGINT))
	}
	interrupt("-p", agentTask)
	a.finish(130, "", "interrupted")
	a.stdin = agentTask + "\nmodel nope\nStill there?\r\n/clear\nquit\nStill there?\n"
	interrupt()
	a.finish(0, "Yes.\n", "interrupted", `no model "nope"; it has `, "cleared")
	a.stdin = "model nope\n\n"
	a.start()
	a.finish(1, "", `no model "nope"`)
}

func TestAgentPlan(t *testing.T) {
	a := newAgentRun(t,
		agentTask, `{"steps": [{"tool": "write_file", "arguments": {"path": "a", "content": "1"}}, {"tool": "read_file", "arguments": {"path": "none"}}]}`,
		"Make a new plan", `{"steps": [{"tool": "read_file", "arguments": {"path": "notes.txt"}}, {"tool": "write_file", "later": "save the first"}]}`,
		"as JSON: save the first", `{"path": "b", "content": "apple"}`,
		"not JSON: "+agentTask, "Saved.")
	a.start("--plan", "--allow", "write", "--max-steps", "4", "-p", agentTask)
	a.finish(0, "Saved.\n", "Plan\n  1. write_file", "none does not exist")
	a.checkFile("a", "1")
	a.checkFile("b", "apple")
}

func TestAgentCode(t *testing.T) {
	a := newAgentRun(t,
		agentTask, "```python\nfor fruit in read_file('notes.txt').splitlines():\n    write_file(f\"{fruit}.txt\", fruit.upper())\nprint(len(list_directory('.')), 'files')\n```",
		"3 files", "Made two.", "not allowed", "I may not.")
	a.start("--code", "-p", agentTask)
	a.finish(3, "I may not.\n")
	a.checkFile("apple.txt", "")
	a.start("--code", "--allow", "write", "--max-steps", "2", "-p", agentTask)
	a.finish(0, "Made two.\n")
	a.checkFile("pear.txt", "PEAR")
}

func TestAgentWithARealMCPServer(t *testing.T) {
	server, err := exec.LookPath("mcp-server-filesystem")
	if err != nil {
		t.Skip("mcp-server-filesystem is not on the PATH; .ci/run installs it with npm")
	}
	a := newAgentRun(t, agentTask, tags("files_read_text_file", "path", "notes.txt"), "apple", "Fruit.", "not allowed", "I may not.")
	a.put("../mcp.json", fmt.Sprintf("\ufeff{\"mcpServers\": {\r\n\"broken\": {\"command\": \"false\"},\r\n\"files\": {\"command\": %q, \"args\": [\".\"]}}}\r\n", server))
	flags := []string{"--mcp-config", "../mcp.json", "--mcp-timeout", patience.String(), "-p", agentTask}
	a.start(flags...)
	a.finish(3, "I may not.\n", "--allow mcp")
	a.start(append(flags, "--allow", "mcp")...)
	a.finish(0, "Fruit.\n", `"broken" is left out`)
}

// nowhere is an address on which nothing can listen.
const nowhere = "http://127.0.0.1:0"

func TestAgentSaysWhyItHasNoServer(t *testing.T) {
	a := newAgentRun(t)
	a.url = nowhere
	a.start("-p", agentTask)
	a.finish(1, "", "no server answers", "--model")
	a.start("--model", "notes.txt", "-p", agentTask)
	a.finish(1, "", "notes.txt", "GGUF")
	a.start("--model", testmodel.Path(t, hybridModel), "-p", agentTask, "--", "--jinja")
	a.finish(1, "", "the server did not start: unknown flag")
}

func TestAgentsOwnServerEndsWithIt(t *testing.T) {
	// The output is more than a pipe holds, so the file is made only once the agent has the command in hand.
	const command = "seq 200000; env >started.new; mv started.new started; sleep 600"
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		a := newAgentRun(t)
		script := filepath.Join(t.TempDir(), "script.json")
		must(t, exchange(agentTask, tags("run_shell", "command", command)).Write(script))
		// These are set for a service with two models.
		a.url, a.env = nowhere, []string{"TCSERVE_SCRIPT=" + script, "TCSERVE_HOST=service.invalid", "TCSERVE_API_KEY=" + apiKey,
			"TCSERVE_MODEL=" + testmodel.Path(t, hybridModel) + ",other", "TCSERVE_ALIAS=a,b", "TCSERVE_THREADS=1"}
		ended, lifeline, err := os.Pipe()
		must(t, err)
		a.inherited = []*os.File{lifeline}
		a.start("--allow", "shell", "--timeout", "1h", "-p", agentTask, "--", "--cache-disk", "0")
		must(t, lifeline.Close())
		a.await(t, "the command", func() bool { return a.get("started") != "" })
		if strings.Contains(a.get("started"), apiKey) {
			t.Error("the command was given the key")
		}
		must(t, a.command.Process.Signal(signal))
		must(t, ended.SetReadDeadline(time.Now().Add(patience)))
		if _, err := io.ReadAll(ended); err != nil {
			t.Errorf("after %v, something is still running: %v", signal, err)
		}
		must(t, ended.Close())
	}
}
