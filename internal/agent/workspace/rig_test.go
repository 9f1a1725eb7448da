package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tcserve/chat"
	"tcserve/internal/agent/tool"
)

// A rig is a workspace in a directory called work, with room beside it for what is outside.
type rig struct {
	*Workspace
	t    testing.TB
	room int
}

// newRig makes files from pairs of a name and content. Content that starts with -> makes a link.
func newRig(t testing.TB, files ...string) *rig {
	dir := filepath.Join(t.TempDir(), "work")
	must(t, os.Mkdir(dir, 0o700))
	t.Setenv("HOME", filepath.Dir(dir))
	for _, name := range []string{"BASH_ENV", "LC_ALL", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"} { // They can make bash talk, or git ignore more.
		t.Setenv(name, "")
	}
	w, err := New(dir, time.Minute)
	must(t, err)
	r := &rig{w, t, 1000}
	for pair := range slices.Chunk(files, 2) {
		r.put(pair[0], pair[1])
	}
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) put(name, content string) {
	path := filepath.Join(r.root, name)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	if target, ok := strings.CutPrefix(content, "->"); ok {
		must(r.t, os.Symlink(target, path))
	} else {
		must(r.t, os.WriteFile(path, []byte(content), 0o600))
	}
}

func (r *rig) get(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.root, name))
	return string(content)
}

func (r *rig) prepare(name string, keysAndValues ...string) (tool.Action, error) {
	arguments := chat.NewObject()
	for pair := range slices.Chunk(keysAndValues, 2) {
		arguments = arguments.With(pair[0], chat.NewString(pair[1]))
	}
	tools := r.Tools()
	return tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })].Prepare(arguments)
}

// do runs a call as if it was approved, and returns its text, note and error as one.
func (r *rig) do(name string, keysAndValues ...string) string {
	action, err := r.prepare(name, keysAndValues...)
	var output tool.Output
	if err == nil {
		output, err = action.Run(r.t.Context(), r.room)
	}
	if output.Seen != nil {
		output.Seen()
	}
	if err != nil {
		return output.Text + "Error: " + err.Error()
	}
	return output.Text + output.Note
}

func (r *rig) has(got, want string) {
	r.t.Helper()
	if !strings.Contains(got, want) {
		r.t.Errorf("got %q, want it to hold %q", got, want)
	}
}

func (r *rig) is(got, want string) {
	r.t.Helper()
	if got != want {
		r.t.Errorf("got %q, want %q", got, want)
	}
}
