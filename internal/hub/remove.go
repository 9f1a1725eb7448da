package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Remove deletes a file if tcserve fetched it, and returns the bytes freed. Its blob stays while
// another name links to it.
func (c Cache) Remove(ctx context.Context, e Entry, progress Progress) (freed int64, err error) {
	if !e.Fetched {
		return 0, nil
	}
	lock, err := c.lock(e.File)
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	if locked, err := lock.TryLock(); err != nil {
		return 0, err
	} else if !locked {
		return 0, fmt.Errorf("%s is being downloaded: stop that first", e.Name)
	}

	ours := c.untouched(e.File)
	if e.Whole && !ours { // A damaged blob is still ours, and an intact one is another tool's.
		if err := c.Check(ctx, e, progress); !errors.Is(err, errCorrupt) {
			return 0, err
		}
		ours = true
	}
	if err := os.RemoveAll(c.Path(e.File)); err != nil {
		return 0, err
	}
	doomed := []string{c.partial(e.File)}
	if ours && !c.linked(e.File) {
		doomed = append(doomed, c.blob(e.File))
	}
	for _, path := range doomed {
		freed += sizeOf(path)
		if err := os.RemoveAll(path); err != nil {
			return 0, err
		}
	}
	return freed, c.forget(e.File)
}

// linked reports whether any snapshot uses a file's blob.
func (c Cache) linked(f File) bool {
	blob, err := os.Stat(c.blob(f))
	return err == nil && slices.ContainsFunc(c.snapshotFiles(f.Repo), func(other File) bool {
		info, err := os.Stat(c.Path(other))
		return err == nil && os.SameFile(info, blob)
	})
}

// forget takes a file off its receipt, and clears away what only it needed.
func (c Cache) forget(f File) (err error) {
	r := c.receipt(f)
	if r.Places = slices.DeleteFunc(r.Places, func(place string) bool { return place == f.place() }); len(r.Places) > 0 {
		err = c.save(f, r)
	} else {
		err = os.RemoveAll(c.receiptPath(f))
	}
	c.prune(f)
	return err
}

// prune removes the folders that a file has left empty. huggingface_hub takes a ref without its
// snapshot, or a repository without a snapshots folder, for corruption.
func (c Cache) prune(f File) {
	snapshots := c.in(f.Repo, "snapshots")
	for dir := filepath.Dir(c.Path(f)); dir != snapshots; dir = filepath.Dir(dir) {
		_ = os.Remove(dir) // This fails unless it is empty.
	}
	ref := c.in(f.Repo, "refs", "main")
	if commit, _ := os.ReadFile(ref); string(commit) == f.Commit && !exists(filepath.Join(snapshots, f.Commit)) {
		_ = os.Remove(ref)
	}
	var folders []string
	err := filepath.WalkDir(c.in(f.Repo), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return fs.ErrExist
		}
		folders = append(folders, path)
		return nil
	})
	if err == nil {
		for _, dir := range slices.Backward(folders) {
			_ = os.Remove(dir)
		}
	}
}
