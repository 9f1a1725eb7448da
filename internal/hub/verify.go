package hub

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
)

// errCorrupt marks a file whose content is not what the hub lists.
var errCorrupt = errors.New("its checksum is wrong")

// An Activity is what is being done about a file.
type Activity string

// The activities, worded to precede the file's name.
const (
	Waiting     Activity = "waiting for another download of"
	Downloading Activity = "downloading"
	Checking    Activity = "checking"
)

// Progress is told how many of a file's bytes an activity has covered.
type Progress func(activity Activity, file File, done int64)

// A meter reports the bytes that are written to it, and fails once its context ends.
type meter struct {
	ctx      context.Context
	progress Progress
	activity Activity
	file     File
	done     int64
}

func (m *meter) Write(p []byte) (int, error) {
	m.done += int64(len(p))
	m.progress(m.activity, m.file, m.done)
	return len(p), m.ctx.Err()
}

// verify checks that a path holds a file's content.
func verify(ctx context.Context, path string, f File, progress Progress) error {
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	if sizeOf(path) != f.Bytes {
		return errCorrupt
	}
	sum := sha256.New()
	if len(f.hash) == hex.EncodedLen(sha1.Size) {
		sum = sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", f.Bytes)
	}
	if _, err := io.Copy(io.MultiWriter(sum, &meter{ctx, progress, Checking, f, 0}), content); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != f.hash {
		return errCorrupt
	}
	return nil
}
