package e2e

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience only turns a hang into a failure.
const patience = 3 * time.Minute

// scratch holds the binary and each server's files.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "tcserve-e2e"); err != nil {
		panic(err)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TCSERVE_") {
			os.Unsetenv(name) // A developer's own settings would reach every server.
		}
	}
	defer os.RemoveAll(scratch)
	defer stopSharedServers()
	m.Run()
}

var binary = sync.OnceValues(func() (string, error) {
	// go test caches a result until a file that the test looked at changes.
	_ = filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		_, err = os.Stat(path)
		return err
	})
	path := filepath.Join(scratch, "tcserve")
	if out, err := exec.Command("go", "build", "-tags", "scripted", "-o", path, "../cmd/tcserve").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building tcserve, which needs the variables of make env: %w\n%s", err, out)
	}
	return path, nil
})

// A process is a run of the binary.
type process struct {
	command    *exec.Cmd
	scriptPath string
	exited     chan struct{}

	mu     sync.Mutex
	output strings.Builder
}

func launch(t *testing.T, flags ...string) *process {
	t.Helper()
	path, err := binary()
	must(t, err)
	dir, err := os.MkdirTemp(scratch, "") //nolint:usetesting // A shared server outlives its first test.
	must(t, err)
	command := exec.Command(path, append([]string{"--port", "0", "--threads", "1", "--cache-dir", filepath.Join(dir, "cache")}, flags...)...)
	scriptPath := filepath.Join(dir, "script.json")
	command.Env = append(os.Environ(), "TCSERVE_SCRIPT="+scriptPath)
	p := spawn(t, command)
	p.scriptPath = scriptPath
	return p
}

// spawn starts a program, and collects what it prints.
func spawn(t *testing.T, command *exec.Cmd) *process {
	t.Helper()
	p := &process{command: command, exited: make(chan struct{})}
	command.Stdout, command.Stderr = p, p
	must(t, command.Start())
	go func() {
		defer close(p.exited)
		_ = command.Wait() // exitCode has the result.
	}()
	return p
}

// unusedAddress is for a program that cannot pick a free port itself.
func unusedAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (p *process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(b)
}

func (p *process) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// awaitLog returns the first match of a pattern in the log after an offset.
func (p *process) awaitLog(t *testing.T, from int, pattern string) (match string) {
	t.Helper()
	re := regexp.MustCompile(pattern)
	p.await(t, "a line with "+pattern, func() bool {
		match = re.FindString(p.log()[from:])
		return match != ""
	})
	return match
}

func (p *process) await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.After(patience); !happened(); {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-p.exited:
			if !happened() {
				t.Fatalf("tcserve exited before %s:\n%s", what, p.log())
			}
		case <-deadline:
			t.Fatalf("still waiting for %s:\n%s", what, p.log())
		}
	}
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) exitCode(t *testing.T) int {
	t.Helper()
	p.await(t, "its exit", p.hasExited)
	return p.command.ProcessState.ExitCode()
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // It may have exited.
	<-p.exited
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
