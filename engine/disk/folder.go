package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	suffix = ".state"
	// maxFiles keeps the folder quick to list when a small model makes small entries.
	maxFiles = 4096
	// spareBytes is left free for everything else on the disk.
	spareBytes = 2 << 30
	// abandonedAfter is far longer than any write takes.
	abandonedAfter = 10 * time.Minute
)

// ownFile matches entries and their temporary files. Nothing else in the folder is ever touched.
var ownFile = regexp.MustCompile(`^[0-9a-f]{32}-[0-9a-f]{32}\.state(\.\d+)?$`)

// A Summary describes the entries of all models in a folder.
type Summary struct {
	Entries, Models int
	Bytes           int64
	LastUse         time.Time
}

// Summarize describes a folder. One that does not exist is empty.
func Summarize(dir string) (Summary, error) {
	files, err := list(dir)
	summary, models := Summary{Entries: len(files)}, map[string]bool{}
	for _, f := range files {
		model, _, _ := strings.Cut(f.Name(), "-")
		models[model] = true
		summary.Bytes += f.Size()
	}
	if summary.Models = len(models); len(files) > 0 {
		summary.LastUse = files[0].ModTime()
	}
	return summary, err
}

// Clear deletes the entries of all models in a folder.
func Clear(dir string) error {
	files, err := list(dir)
	for _, f := range files {
		if e := os.Remove(filepath.Join(dir, f.Name())); !errors.Is(e, fs.ErrNotExist) {
			err = errors.Join(err, e)
		}
	}
	return err
}

// list returns our files in a folder, the most recently used first.
func list(dir string) ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && ownFile.MatchString(entry.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files, err
}

// prune enforces the limits on the whole folder, and returns the entries that remain.
func (s *Store) prune() []fs.FileInfo {
	files, _ := list(s.options.Dir) // A folder that cannot be read holds nothing.
	var kept []fs.FileInfo
	var bytes int64
	present := map[string]bool{}
	for _, f := range files {
		age := time.Since(f.ModTime())
		bytes += f.Size()
		switch temporary := !strings.HasSuffix(f.Name(), suffix); {
		case temporary && age < abandonedAfter:
		case temporary || age > s.options.MaxAge || bytes > s.options.MaxBytes || len(kept) == maxFiles:
			_ = os.Remove(s.path(f.Name())) // Another server may have been first.
		default:
			kept, present[f.Name()] = append(kept, f), true
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for name, pending := range s.entries {
		if pending == nil && !present[name] {
			delete(s.entries, name)
		}
	}
	return kept
}

// writeFile makes a file that only its owner can read, whole or not at all. It does not sync:
// what a power cut loses fails its checksum.
func writeFile(path string, head, body []byte) error {
	var space unix.Statfs_t
	if unix.Statfs(filepath.Dir(path), &space) == nil && int64(space.Bavail)*int64(space.Bsize) < int64(len(body))+spareBytes { //nolint:unconvert // The types differ by system.
		return errors.New("the disk is nearly full")
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, headErr := file.Write(head)
	_, bodyErr := file.Write(body)
	if err := errors.Join(headErr, bodyErr, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
