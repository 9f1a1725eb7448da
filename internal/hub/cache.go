package hub

import (
	"cmp"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// A Cache is a folder in the hub's standard layout, to which tcserve adds only its receipts:
//
//	.locks/models--org--name/HASH.lock
//	models--org--name/blobs/HASH             and HASH.incomplete on its way
//	models--org--name/snapshots/COMMIT/NAME  a link to a blob
//	models--org--name/refs/main              holds COMMIT
//	models--org--name/.tcserve/HASH          see receipt
type Cache string

// DefaultCache returns the cache that the HF_ variables name. It is empty for a user who has no home.
func DefaultCache() Cache {
	dir := cmp.Or(folder("HF_HUB_CACHE"), folder("HUGGINGFACE_HUB_CACHE"))
	if dir == "" && home() != "" {
		dir = filepath.Join(home(), "hub")
	}
	return Cache(dir)
}

func repoFolder(repo string) string { return "models--" + strings.Replace(repo, "/", "--", 1) }

func (c Cache) in(repo string, path ...string) string {
	return filepath.Join(string(c), repoFolder(repo), filepath.Join(path...))
}

// Path returns where a file is once it has been downloaded.
func (c Cache) Path(f File) string { return c.in(f.Repo, "snapshots", f.Commit, f.Name) }

func (c Cache) blob(f File) string    { return c.in(f.Repo, "blobs", f.hash) }
func (c Cache) partial(f File) string { return c.blob(f) + ".incomplete" }

// lock returns the lock that huggingface_hub also takes for a blob.
func (c Cache) lock(f File) (*flock.Flock, error) {
	dir := filepath.Join(string(c), ".locks", repoFolder(f.Repo))
	return flock.New(filepath.Join(dir, f.hash+".lock"), flock.SetPermissions(0o664)), os.MkdirAll(dir, 0o777)
}

// link points a file's name at its blob, in place of anything unusable. It does without renameio, whose
// temporary name is longer than the file's own, and so may be too long.
func (c Cache) link(f File) error {
	dir := filepath.Dir(c.Path(f))
	target, err := filepath.Rel(dir, c.blob(f))
	if err != nil {
		return err
	}
	if current, _ := os.Readlink(c.Path(f)); current == target {
		return nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	_ = os.Remove(c.Path(f)) // If something stays, the next step says so.
	return os.Symlink(target, c.Path(f))
}

// write replaces a small file in one step.
func write(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o666, renameio.WithTempDir(dir))
}

// An Entry is a file that the cache holds, or that tcserve has begun to fetch.
type Entry struct {
	File
	Whole   bool // It is at its path. Otherwise Bytes is how much has arrived.
	Fetched bool // It is tcserve's to remove.
}

// Entries returns the files of all repositories: each one's main branch, then its other commits from
// the last to arrive. What cannot be read is left out.
func (c Cache) Entries() []Entry {
	var entries []Entry
	folders, _ := os.ReadDir(string(c))
	for _, folder := range folders {
		name, isModel := strings.CutPrefix(folder.Name(), "models--")
		if repo := strings.Replace(name, "--", "/", 1); isModel && ValidRepo(repo) {
			entries = append(entries, c.entriesOf(repo)...)
		}
	}
	return entries
}

func (c Cache) entriesOf(repo string) []Entry {
	entries := c.receipted(repo)
	listed := map[string]bool{}
	for _, entry := range entries {
		listed[entry.place()] = true
	}
	for _, f := range c.snapshotFiles(repo) {
		if !listed[f.place()] {
			entries = append(entries, Entry{File: f, Whole: true})
		}
	}
	// A commit is dated by its links. Its folder's time also changes when a file is removed.
	arrived := map[string]int64{}
	for _, entry := range entries {
		if link, err := os.Lstat(c.Path(entry.File)); err == nil {
			arrived[entry.Commit] = max(arrived[entry.Commit], link.ModTime().UnixNano())
		}
	}
	main, _ := os.ReadFile(c.in(repo, "refs", "main"))
	arrived[string(main)] = math.MaxInt64
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(arrived[b.Commit], arrived[a.Commit]), cmp.Compare(a.place(), b.place()))
	})
	return entries
}

// place returns a file's path under its repository's snapshots.
func (f File) place() string { return f.Commit + "/" + f.Name }

// fileAt is the inverse of place.
func fileAt(repo, place string) (f File, ok bool) {
	commit, name, _ := strings.Cut(place, "/")
	return File{Repo: repo, Commit: commit, Name: name}, commitPattern.MatchString(commit) && SafeName(name)
}

func (c Cache) snapshotFiles(repo string) []File {
	var files []File
	_ = fs.WalkDir(os.DirFS(c.in(repo, "snapshots")), ".", func(place string, _ fs.DirEntry, _ error) error {
		if f, ok := fileAt(repo, place); ok {
			if info, err := os.Stat(c.Path(f)); err == nil && info.Mode().IsRegular() {
				f.Bytes = info.Size()
				files = append(files, f)
			}
		}
		return nil
	})
	return files
}
