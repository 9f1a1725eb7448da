package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

const (
	downloadAttempts = 6 // About 15 s of pauses, which outlasts a change of network.
	lockPoll         = 200 * time.Millisecond
)

// Download puts files that [Client.List] returned into the cache. It resumes what is unfinished,
// checks what is there already, and replaces what is damaged.
func (c *Client) Download(ctx context.Context, files []File, progress Progress) error {
	for _, f := range files {
		if strings.HasPrefix(f.hash, "*") { // The hub masks checksums from those who may not download.
			return c.gated(f.Repo)
		}
		if !hashPattern.MatchString(f.hash) {
			return fmt.Errorf("%s lists no checksum for %s", c.endpoint.Host, f.Name)
		}
	}
	if err := c.cache.checkSpace(files); err != nil {
		return err
	}
	for _, f := range files {
		if err := c.fetch(ctx, f, progress); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	for _, f := range files {
		ref := c.cache.in(f.Repo, "refs", "main")
		if current, _ := os.ReadFile(ref); string(current) != f.Commit {
			if err := write(ref, []byte(f.Commit)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c Cache) checkSpace(files []File) error {
	var needed uint64
	for _, f := range files {
		needed += uint64(max(0, f.Bytes-max(sizeOf(c.Path(f)), sizeOf(c.blob(f)), sizeOf(c.partial(f)))))
	}
	var disk unix.Statfs_t
	if err := os.MkdirAll(string(c), 0o777); err != nil {
		return fmt.Errorf("%w: set HF_HOME to a folder that you can write in", err)
	}
	if err := unix.Statfs(string(c), &disk); err != nil {
		return fmt.Errorf("%s: %w", c, err)
	}
	if free := disk.Bavail * uint64(disk.Bsize); needed > free {
		return fmt.Errorf("the download needs %s of disk space, and %s has %s free: make room, or set HF_HOME to a folder on another disk",
			humanize.IBytes(needed), c, humanize.IBytes(free))
	}
	return nil
}

func (c *Client) fetch(ctx context.Context, f File, progress Progress) error {
	lock, err := c.cache.lock(f)
	if err != nil {
		return err
	}
	defer lock.Close()
	if locked, err := lock.TryLock(); !locked && err == nil {
		progress(Waiting, f, 0)
	}
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}

	if err := verify(ctx, c.cache.Path(f), f, progress); !unusable(err) {
		return err
	}
	err = verify(ctx, c.cache.blob(f), f, progress)
	switch {
	case unusable(err):
		err = c.fetchBlob(ctx, f, progress)
	case err == nil && c.cache.untouched(f):
		err = c.cache.record(f, c.cache.receipt(f).Modified)
	}
	if err != nil {
		return err
	}
	// A partial file is left over if another tool has finished the job.
	return errors.Join(os.RemoveAll(c.cache.partial(f)), c.cache.link(f))
}

func unusable(err error) bool { return errors.Is(err, os.ErrNotExist) || errors.Is(err, errCorrupt) }

// fetchBlob downloads a blob that is missing or damaged.
func (c *Client) fetchBlob(ctx context.Context, f File, progress Progress) error {
	partial := c.cache.partial(f)
	err := errors.Join(os.RemoveAll(c.cache.blob(f)), c.cache.record(f, 0),
		os.MkdirAll(c.cache.in(f.Repo, "blobs"), 0o777), os.MkdirAll(c.cache.in(f.Repo, "snapshots"), 0o777))
	if err != nil {
		return err
	}
	resumed := sizeOf(partial) > 0
	err = c.complete(ctx, f, progress)
	if errors.Is(err, errCorrupt) && resumed { // The fault may lie in what an earlier run left.
		err = c.complete(ctx, f, progress)
	}
	if err != nil {
		if sizeOf(partial) == 0 {
			_ = errors.Join(os.RemoveAll(partial), c.cache.forget(f)) // They are only clutter.
		}
		return err
	}
	info, err := os.Stat(partial)
	if err != nil {
		return err
	}
	if err := c.cache.record(f, info.ModTime().UnixNano()); err != nil {
		return err
	}
	return os.Rename(partial, c.cache.blob(f))
}

// complete brings a partial file to its full size and checks it. It empties one that proves corrupt.
func (c *Client) complete(ctx context.Context, f File, progress Progress) error {
	partial, err := os.OpenFile(c.cache.partial(f), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer partial.Close()
	furthest := sizeOf(partial.Name())
	err = c.retry(ctx, downloadAttempts, func() (advanced bool, err error) {
		err = c.extend(ctx, partial, f, progress)
		size := sizeOf(partial.Name())
		advanced, furthest = size > furthest, max(size, furthest)
		return advanced, err
	})
	if _, resumable := errors.AsType[transient](err); resumable {
		return fmt.Errorf("%w; the same command will resume", err)
	}
	if err != nil {
		return err
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	if err = verify(ctx, partial.Name(), f, progress); errors.Is(err, errCorrupt) {
		return errors.Join(fmt.Errorf("%w, so the download was discarded: try again", err), partial.Truncate(0))
	}
	return err
}

// extend appends the bytes of one response to a partial file.
func (c *Client) extend(ctx context.Context, partial *os.File, f File, progress Progress) error {
	offset := sizeOf(partial.Name())
	if offset >= f.Bytes {
		return nil
	}
	return c.get(ctx, f.Repo, c.address(f.Repo, "resolve", f.Commit, f.Name), offset, func(response *http.Response) error {
		if response.StatusCode != http.StatusPartialContent { // The server is starting over.
			offset = 0
			if err := partial.Truncate(0); err != nil {
				return err
			}
		}
		progress(Downloading, f, offset)
		_, err := io.CopyN(io.MultiWriter(partial, &meter{ctx, progress, Downloading, f, offset}), response.Body, f.Bytes-offset)
		if errors.Is(err, io.EOF) {
			return transient{errors.New("the server sent less than the whole file")}
		}
		return err
	})
}
