package hub

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tcserve/internal/hub/hubtest"
)

// plant stores the rig's file under a commit as another tool would.
func (r *rig) plant(t *testing.T, commit string) {
	t.Helper()
	f := r.file
	f.Commit = commit
	if !exists(r.cache.blob(f)) {
		must(t, write(r.cache.blob(f), []byte(content)))
	}
	must(t, r.cache.link(f))
}

// removeAll offers every entry to Remove.
func (r *rig) removeAll(t *testing.T) (freed int64) {
	t.Helper()
	for _, entry := range r.cache.Entries() {
		n, err := r.cache.Remove(t.Context(), entry, quiet)
		must(t, err)
		freed += n
	}
	return freed
}

func TestRemoveLeavesNoTrace(t *testing.T) {
	for title, test := range map[string]struct {
		prepare func(*testing.T, *rig)
		freed   int64
	}{
		"whole":      {func(t *testing.T, r *rig) { must(t, r.download(t.Context())) }, 10},
		"unfinished": {func(t *testing.T, r *rig) { r.interrupt(t) }, 5},
		"damaged":    {func(t *testing.T, r *rig) { must(t, r.download(t.Context())); r.overwrite(t, "012") }, 3},
		"never linked": {func(t *testing.T, r *rig) {
			must(t, errors.Join(r.download(t.Context()), os.Remove(r.cache.Path(r.file))))
		}, 10},
		"in two commits": {func(t *testing.T, r *rig) {
			must(t, r.download(t.Context()))
			r.publish(t, hubtest.Files{name: content, "README.md": "A later commit."})
			must(t, r.download(t.Context()))
		}, 10},
	} {
		t.Run(title, func(t *testing.T) {
			r := newRig(t)
			test.prepare(t, r)
			if freed := r.removeAll(t); freed != test.freed || exists(r.cache.in(repo)) {
				t.Errorf("freed %d, and left %v", freed, tree(t, string(r.cache)))
			}
		})
	}
}

func TestRemoveKeepsWhatOthersFetched(t *testing.T) {
	other := strings.Repeat("b", 40)
	for title, prepare := range map[string]func(*testing.T, *rig){
		"before us, in the same commit": func(t *testing.T, r *rig) { r.plant(t, r.file.Commit); must(t, r.download(t.Context())) },
		"before us, in another commit":  func(t *testing.T, r *rig) { r.plant(t, other); must(t, r.download(t.Context())) },
		"after us, in another commit":   func(t *testing.T, r *rig) { must(t, r.download(t.Context())); r.plant(t, other) },
		"after we began":                func(t *testing.T, r *rig) { r.interrupt(t); r.plant(t, r.file.Commit) },
		"after deleting ours":           func(t *testing.T, r *rig) { must(t, r.download(t.Context())); r.overwrite(t, content) },
	} {
		t.Run(title, func(t *testing.T) {
			r := newRig(t)
			prepare(t, r)
			freed, left := r.removeAll(t), r.cache.Entries()
			if freed != 0 || len(left) == 0 {
				t.Fatalf("freed %d, and left %+v", freed, left)
			}
			for _, entry := range left {
				if text, _ := os.ReadFile(r.cache.Path(entry.File)); entry.Fetched || string(text) != content {
					t.Errorf("left %+v with %q", entry, text)
				}
			}
		})
	}
}

func TestRemoveKeepsOtherFiles(t *testing.T) {
	r := newRig(t)
	must(t, r.download(t.Context()))
	must(t, os.WriteFile(filepath.Join(r.cache.in(repo, "snapshots", r.file.Commit), "notes.txt"), []byte("mine"), 0o666))
	r.removeAll(t)
	want := map[string]string{"refs/main": r.file.Commit, "snapshots/" + r.file.Commit + "/notes.txt": "mine"}
	if diff := cmp.Diff(want, tree(t, r.cache.in(repo))); diff != "" {
		t.Error(diff)
	}
}

func TestRemoveRefusesARunningDownload(t *testing.T) {
	r := newRig(t)
	r.interrupt(t)
	lock, err := r.cache.lock(r.file)
	must(t, errors.Join(err, lock.Lock()))
	defer lock.Close()
	_, err = r.cache.Remove(t.Context(), r.cache.Entries()[0], quiet)
	wantError(t, err, "is being downloaded")
}
