package hub

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
)

const receiptFolder = ".tcserve"

// A receipt records that tcserve fetched a blob, or began to. It changes only under the blob's lock.
type receipt struct {
	// Modified is the blob's time when its checksum was found right, and zero until then. It tells
	// our blob from one that has been changed, or deleted and fetched again by another tool.
	Modified int64 `json:"modified"`
	// Places are the links that tcserve makes to the blob.
	Places []string `json:"places"`
}

func (c Cache) receiptPath(f File) string { return c.in(f.Repo, receiptFolder, f.hash) }

// receipt returns a blob's receipt, which is empty if there is none.
func (c Cache) receipt(f File) receipt {
	var r receipt
	if text, err := os.ReadFile(c.receiptPath(f)); err != nil || json.Unmarshal(text, &r) != nil {
		return receipt{}
	}
	return r
}

// record adds a file to its blob's receipt.
func (c Cache) record(f File, modified int64) error {
	r := c.receipt(f)
	r.Modified = modified
	if !slices.Contains(r.Places, f.place()) {
		r.Places = append(r.Places, f.place())
	}
	return c.save(f, r)
}

func (c Cache) save(f File, r receipt) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return write(c.receiptPath(f), text)
}

// untouched reports whether a blob is as tcserve left it.
func (c Cache) untouched(f File) bool {
	info, err := os.Stat(c.blob(f))
	return err == nil && info.ModTime().UnixNano() == c.receipt(f).Modified
}

// receipted returns the files that tcserve has fetched from a repository, or begun to.
func (c Cache) receipted(repo string) []Entry {
	var entries []Entry
	receipts, _ := os.ReadDir(c.in(repo, receiptFolder))
	for _, name := range receipts {
		blob := File{Repo: repo, hash: name.Name()}
		if !hashPattern.MatchString(blob.hash) {
			continue
		}
		r := c.receipt(blob)
		for _, place := range r.Places {
			f, ok := fileAt(repo, place)
			if !ok {
				continue
			}
			f.hash = blob.hash
			if info, err := os.Stat(c.Path(f)); err == nil && r.Modified != 0 {
				f.Bytes = info.Size()
				entries = append(entries, Entry{File: f, Whole: true, Fetched: true})
			} else if err != nil && (exists(c.partial(f)) || c.untouched(f)) {
				f.Bytes = max(sizeOf(c.partial(f)), sizeOf(c.blob(f)))
				entries = append(entries, Entry{File: f, Fetched: true})
			}
		}
	}
	return entries
}

// Check returns an error if a file that tcserve fetched has been damaged since. It reads the file
// only if its time has changed. If it is then found intact, it counts as another tool's.
func (c Cache) Check(ctx context.Context, e Entry, progress Progress) error {
	if !e.Fetched || !e.Whole || c.untouched(e.File) {
		return nil
	}
	if err := verify(ctx, c.Path(e.File), e.File, progress); err != nil {
		return fmt.Errorf("%s has changed since it was downloaded: %w", e.Name, err)
	}
	_ = os.Remove(c.receiptPath(e.File)) // In a read-only cache it is merely read again next time.
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}

// sizeOf returns zero for a file that is missing.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
