package e2e

import (
	"io/fs"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tcserve/internal/testmodel"
)

// A login runs tcserve service in a home of its own, where the service manager agrees to all and lists no job.
type login struct{ home string }

func newLogin(t *testing.T) login {
	home := t.TempDir()
	for _, name := range []string{"launchctl", "systemctl"} {
		must(t, os.WriteFile(filepath.Join(home, name), []byte("#!/bin/sh\ncase $* in print*tcserve) exit 1;; esac\n"), 0o700))
	}
	must(t, os.Symlink(testmodel.Path(t, hybridModel), filepath.Join(home, "my model.gguf")))
	return login{home}
}

func (l login) service(t *testing.T, args ...string) (string, error) {
	path, err := binary()
	must(t, err)
	command := exec.Command(path, append([]string{"service"}, args...)...)
	command.Dir = l.home
	command.Env = []string{"HOME=" + l.home, "PWD=" + l.home, "PATH=" + l.home, "HF_TOKEN=hub-token", "TCSERVE_CACHE_DIR=prompts", "TCSERVE_PORT=0"}
	output, err := command.CombinedOutput()
	return string(output), err
}

// definition returns the unit or the property list, if there is one.
func (l login) definition(t *testing.T) (text string) {
	must(t, filepath.WalkDir(l.home, func(path string, _ fs.DirEntry, err error) error {
		if kind := filepath.Ext(path); kind == ".service" || kind == ".plist" {
			content, err := os.ReadFile(path)
			text = string(content)
			return err
		}
		return err
	}))
	return text
}

func TestServiceInstallAndUninstall(t *testing.T) {
	l := newLogin(t)
	if output, err := l.service(t, "install", "-m", "my model.gguf", "--host", "0.0.0.0", "--api-key", apiKey, "-c", "512"); err != nil {
		t.Fatal(output)
	}
	definition := l.definition(t)
	for _, want := range []string{
		filepath.Join(scratch, "tcserve"), "--model=" + l.home + "/my model.gguf", "--cache-dir=" + l.home + "/prompts",
		"--ctx-size=512", "hub-token", "TCSERVE_API_KEY", apiKey,
	} {
		if !strings.Contains(definition, want) {
			t.Errorf("%q is not in:\n%s", want, definition)
		}
	}
	if strings.Contains(definition, "--api-key") {
		t.Errorf("ps would show the key:\n%s", definition)
	}
	if output, err := l.service(t, "uninstall"); err != nil || l.definition(t) != "" {
		t.Errorf("the service is still there: %s", output)
	}
}

func TestServiceMovesOnlyToAFreePort(t *testing.T) {
	l := newLogin(t)
	other := httptest.NewServer(nil)
	defer other.Close()
	_, taken, _ := net.SplitHostPort(other.Listener.Addr().String())
	if output, err := l.service(t, "install", "-m", "my model.gguf"); err != nil {
		t.Fatal(output)
	}
	before := l.definition(t)
	if output, err := l.service(t, "install", "-m", "my model.gguf", "--port", taken); err == nil || !strings.Contains(output, "in use") || l.definition(t) != before {
		t.Errorf("got %q, and the definition:\n%s", output, l.definition(t))
	}
}

func TestServiceMovesOnlyToAnAddressOfThisMachine(t *testing.T) {
	const foreign = "192.0.2.1" // Reserved for examples.
	if listener, err := net.Listen("tcp", foreign+":0"); err == nil {
		must(t, listener.Close())
		t.Skip("this system lets a program listen on any address")
	}
	l := newLogin(t)
	if output, err := l.service(t, "install", "-m", "my model.gguf"); err != nil {
		t.Fatal(output)
	}
	before := l.definition(t)
	if output, err := l.service(t, "install", "-m", "my model.gguf", "--host", foreign, "--api-key", apiKey); err == nil || !strings.Contains(output, foreign) || l.definition(t) != before {
		t.Errorf("got %q, and the definition:\n%s", output, l.definition(t))
	}
}

func TestServiceIsCheckedBeforeItIsWritten(t *testing.T) {
	l := newLogin(t)
	other := httptest.NewServer(nil)
	defer other.Close()
	_, taken, _ := net.SplitHostPort(other.Listener.Addr().String())
	for want, args := range map[string][]string{
		"--model":      {"install"},
		"absent.gguf":  {"install", "-m", "absent.gguf"},
		"absent.jinja": {"install", "-m", "my model.gguf", "--chat-template-file", "absent.jinja"},
		"--api-key":    {"install", "-m", "my model.gguf", "--host", "0.0.0.0"},
		"--parallel":   {"install", "-m", "my model.gguf", "--parallel", "0"},
		"launchctl":    {"install", "-m", "launchctl"},
		"in use":       {"install", "-m", "my model.gguf", "--port", taken},
		"begin":        {"begin"},
	} {
		if output, err := l.service(t, args...); err == nil || !strings.Contains(output, want) || l.definition(t) != "" {
			t.Errorf("%q: got %q, want a refusal that names %s, and no service", args, output, want)
		}
	}
}
