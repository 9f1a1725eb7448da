package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tcserve/internal/hub/hubtest"
)

const (
	repo    = "Org/Repo"
	name    = "sub/a model #1.gguf"
	content = "0123456789"
)

func quiet(Activity, File, int64) {}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want an error with %q", err, part)
	}
}

func newClient(t *testing.T) *Client {
	t.Helper()
	c, err := NewClient()
	must(t, err)
	c.pause = 0
	return c
}

// A rig is a hub with one file, and a client that has listed it.
type rig struct {
	*hubtest.Hub
	*Client
	file File
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{Hub: hubtest.Start(t)}
	r.Client = newClient(t)
	r.publish(t, hubtest.Files{name: content})
	return r
}

// publish makes a commit, whose last file becomes the rig's.
func (r *rig) publish(t *testing.T, files hubtest.Files) {
	t.Helper()
	r.Publish(repo, files)
	listed, err := r.List(t.Context(), repo)
	must(t, err)
	r.file = listed[len(listed)-1]
}

func (r *rig) download(ctx context.Context) error { return r.Download(ctx, []File{r.file}, quiet) }

// interrupt leaves half of the file downloaded.
func (r *rig) interrupt(t *testing.T) {
	t.Helper()
	r.Intercept(name, hubtest.Stall)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := r.Download(ctx, []File{r.file}, func(_ Activity, _ File, done int64) {
		if done == int64(len(content)/2) {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	r.Downloads()
}

// checkWhole checks the file, and the ranges that were asked for.
func (r *rig) checkWhole(t *testing.T, ranges ...string) {
	t.Helper()
	if got, err := os.ReadFile(r.cache.Path(r.file)); string(got) != content || exists(r.cache.partial(r.file)) {
		t.Errorf("got %q, %v, or a partial file is left", got, err)
	}
	var got []string
	for _, download := range r.Downloads() {
		got = append(got, download.Range)
	}
	if !slices.Equal(got, ranges) {
		t.Errorf("asked for %q, want %q", got, ranges)
	}
}

// tree returns what a folder holds: a link's target, or a file's content.
func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, _ := os.ReadFile(path)
		if target, err := os.Readlink(path); err == nil {
			text = []byte("-> " + target)
		}
		files[strings.TrimPrefix(path, dir+"/")] = string(text)
		return nil
	}))
	return files
}

func TestLayout(t *testing.T) {
	hubtest.Start(t).Publish(repo, hubtest.Files{name: content, "config.json": "{}"})
	c := newClient(t)
	files, err := c.List(t.Context(), strings.ToLower(repo))
	must(t, err)
	must(t, c.Download(t.Context(), files, quiet))

	const large, small = "84d89877f0d4041efb6bf91a16f0248f2fd573e6af05c19f96bedb9f882f7882", "9e26dfeeb6e641a33dae4961196235bdb965b21b"
	commit, got := files[0].Commit, tree(t, filepath.Join(os.Getenv("HOME"), ".cache/huggingface/hub"))
	delete(got, "models--Org--Repo/.tcserve/"+large)
	delete(got, "models--Org--Repo/.tcserve/"+small)
	if diff := cmp.Diff(map[string]string{
		".locks/models--Org--Repo/" + large + ".lock":            "",
		".locks/models--Org--Repo/" + small + ".lock":            "",
		"models--Org--Repo/blobs/" + large:                       content,
		"models--Org--Repo/blobs/" + small:                       "{}",
		"models--Org--Repo/refs/main":                            commit,
		"models--Org--Repo/snapshots/" + commit + "/" + name:     "-> ../../../blobs/" + large,
		"models--Org--Repo/snapshots/" + commit + "/config.json": "-> ../../blobs/" + small,
	}, got); diff != "" {
		t.Error(diff)
	}
}

func status(code int) hubtest.Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ string) { w.WriteHeader(code) }
}

// body ignores a range, and sends the file with a change.
func body(change func(string) string) hubtest.Fault {
	return func(w http.ResponseWriter, _ *http.Request, content string) { fmt.Fprint(w, change(content)) }
}

func TestRecovery(t *testing.T) {
	const rest = "bytes=5-"
	for title, test := range map[string]struct {
		faults []hubtest.Fault
		ranges []string
	}{
		"broken connection": {[]hubtest.Fault{hubtest.Break}, []string{"", rest}},
		"busy server":       {[]hubtest.Fault{status(503), status(429)}, []string{"", "", ""}},
		"no ranges":         {[]hubtest.Fault{hubtest.Break, body(strings.Clone)}, []string{"", rest}},
		"short body":        {[]hubtest.Fault{body(func(s string) string { return s[:5] })}, []string{"", rest}},
		"long body":         {[]hubtest.Fault{body(func(s string) string { return s + "more" })}, []string{""}},
	} {
		t.Run(title, func(t *testing.T) {
			r := newRig(t)
			r.Intercept(name, test.faults...)
			must(t, r.download(t.Context()))
			r.checkWhole(t, test.ranges...)
		})
	}
}

func TestFailureLeavesNothingToUse(t *testing.T) {
	for message, faults := range map[string][]hubtest.Fault{
		"checksum is wrong":            {hubtest.Corrupt},
		"the download was discarded":   {hubtest.Break, hubtest.Corrupt},
		"the same command will resume": slices.Repeat([]hubtest.Fault{hubtest.Break}, downloadAttempts),
		"500 Internal Server Error":    slices.Repeat([]hubtest.Fault{status(500)}, downloadAttempts),
		"403 Forbidden":                {status(403)},
	} {
		t.Run(message, func(t *testing.T) {
			r := newRig(t)
			r.Intercept(name, faults...)
			wantError(t, r.download(t.Context()), message)
			if exists(r.cache.blob(r.file)) || exists(r.cache.Path(r.file)) || slices.ContainsFunc(r.cache.Entries(), func(e Entry) bool { return e.Whole }) {
				t.Errorf("the cache holds %v", tree(t, string(r.cache)))
			}
			must(t, r.download(t.Context()))
		})
	}
}

func TestSilenceEndsAnAttempt(t *testing.T) {
	r := newRig(t)
	r.patience = time.Millisecond
	r.Intercept(name, slices.Repeat([]hubtest.Fault{hubtest.Stall}, 100)...)
	wantError(t, r.download(t.Context()), "nothing arrived for 1ms")
}

func TestResume(t *testing.T) {
	for left, ranges := range map[string][]string{
		"01234":       {"bytes=5-"},
		"0x234":       {"bytes=5-", ""},
		content:       nil,
		content + "x": {""},
	} {
		t.Run(left, func(t *testing.T) {
			r := newRig(t)
			r.interrupt(t)
			if got := r.cache.Entries(); len(got) != 1 || got[0].Whole || got[0].Bytes != 5 {
				t.Fatalf("the cache lists %+v", got)
			}
			must(t, os.WriteFile(r.cache.partial(r.file), []byte(left), 0o666))
			must(t, r.download(t.Context()))
			r.checkWhole(t, ranges...)
		})
	}
}

// overwrite changes the blob and its time, which a coarse clock might not.
func (r *rig) overwrite(t *testing.T, text string) {
	t.Helper()
	must(t, os.WriteFile(r.cache.blob(r.file), []byte(text), 0o666))
	must(t, os.Chtimes(r.cache.blob(r.file), time.Time{}, time.Unix(1e9, 0)))
}

func TestDamageIsFoundAndRepaired(t *testing.T) {
	for _, damaged := range []string{"", "01234", "012345678x"} {
		r := newRig(t)
		must(t, r.download(t.Context()))
		must(t, r.cache.Check(t.Context(), r.cache.Entries()[0], func(Activity, File, int64) { t.Error("an untouched file was read") }))
		r.overwrite(t, damaged)
		wantError(t, r.cache.Check(t.Context(), r.cache.Entries()[0], quiet), "checksum is wrong")
		must(t, r.download(t.Context()))
		r.checkWhole(t, "", "")
	}
}

func TestTheLongestNameIsRepaired(t *testing.T) {
	r := newRig(t)
	r.publish(t, hubtest.Files{strings.Repeat("n", 255): content})
	must(t, r.download(t.Context()))
	r.overwrite(t, "damaged")
	must(t, r.download(t.Context()))
	r.checkWhole(t, "", "")

	path := r.cache.Path(r.file)
	must(t, errors.Join(os.Remove(path), os.WriteFile(path, []byte("no link"), 0o666)))
	must(t, r.download(t.Context()))
	r.checkWhole(t)
}

func TestOneDownloadServesAll(t *testing.T) {
	r := newRig(t)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			if err := r.download(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	r.publish(t, hubtest.Files{name: content, "README.md": "A later commit."})
	must(t, r.download(t.Context()))
	r.checkWhole(t, "")
}

func TestWaitsForTheLock(t *testing.T) {
	r := newRig(t)
	lock, err := r.cache.lock(r.file)
	must(t, errors.Join(err, lock.Lock()))
	must(t, r.Download(t.Context(), []File{r.file}, func(activity Activity, _ File, _ int64) {
		if (activity == Waiting) != lock.Locked() {
			t.Errorf("%s, with the lock held: %t", activity, lock.Locked())
		}
		must(t, lock.Close())
	}))
	r.checkWhole(t, "")
}

func TestRefusedBeforeAnyDownload(t *testing.T) {
	for message, edit := range map[string]func(*File){
		"needs 64 TiB of disk space": func(f *File) { f.Bytes = maxFileBytes },
		"is gated":                   func(f *File) { f.hash = strings.Repeat("*", 64) },
		"lists no checksum":          func(f *File) { f.hash = "../../../escape" },
	} {
		r := newRig(t)
		second := r.file
		edit(&second)
		wantError(t, r.Download(t.Context(), []File{r.file, second}, quiet), message)
		if got := r.Downloads(); len(got) > 0 {
			t.Errorf("%s: downloaded %v", message, got)
		}
	}
}
