package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxAttributeBytes is Linux's limit, both for one extended attribute and for the list of their names.
const maxAttributeBytes = 64 << 10

var (
	errReadOnly   = errors.New("is read-only")
	errHardLinked = errors.New("has other hard links, which would keep the old content; change it with run_shell")
)

// checkReplaceable refuses the files that a rename would replace although it should not.
func checkReplaceable(path string, info fs.FileInfo) error {
	if info.Mode().Perm()&0o222 == 0 || unix.Access(path, unix.W_OK) != nil { // Root has access to everything.
		return errReadOnly
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 {
		return errHardLinked
	}
	return nil
}

// replaceFile writes in one step. The old file's information is nil if there is none.
// It does without renameio, whose temporary name is longer than the file's own, and so may be too long.
func replaceFile(path string, content []byte, old fs.FileInfo) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	permissions := fs.FileMode(0o666)
	if old != nil {
		permissions = old.Mode().Perm()
	}
	file, err := os.OpenFile(filepath.Join(dir, ".tcserve-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if _, err := file.Write(content); err != nil {
		return err
	}
	if old != nil {
		copyOwner(file, old)
		copyAttributes(file, path)
		if err := file.Chmod(old.Mode()); err != nil { // Last, since a change of owner clears the set-id bits.
			return err
		}
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// copyOwner does what it may: only root can give a file away, and only a member can give it to a group.
func copyOwner(to *os.File, from fs.FileInfo) {
	if stat, ok := from.Sys().(*syscall.Stat_t); ok {
		_ = to.Chown(-1, int(stat.Gid))
		_ = to.Chown(int(stat.Uid), -1)
	}
}

// copyAttributes copies the extended attributes that it may, such as Linux's access lists and the Finder's tags.
func copyAttributes(to *os.File, from string) {
	buffer := make([]byte, maxAttributeBytes)
	n, err := unix.Listxattr(from, buffer)
	if err != nil {
		return // The file system has none.
	}
	for name := range strings.SplitSeq(string(buffer[:n]), "\x00") {
		if n, err := unix.Getxattr(from, name, buffer); err == nil {
			_ = unix.Fsetxattr(int(to.Fd()), name, buffer[:n], 0)
		}
	}
}
