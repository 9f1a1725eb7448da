package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2"

	"tcserve/chat"
	"tcserve/internal/agent/tool"
)

// A change is a file's new content, and the state that it was worked out from.
type change struct {
	place
	before document
	after  string
	known  bool // The model knows all of the new content.
	done   string
}

func (w *Workspace) prepareWrite(arguments chat.JSON) (tool.Action, error) {
	path := arguments.Get("path").Text()
	if strings.HasSuffix(path, "/") {
		return tool.Action{}, fmt.Errorf("%s names a directory; make one with run_shell and mkdir", path)
	}
	p, err := w.locate(path)
	if err != nil {
		return tool.Action{}, err
	}
	seen, isSeen := w.ledger[p.path]
	if (p.outside || p.secret) && !isSeen && exists(p.path) { // Even opening it needs an approval.
		return tool.Action{}, unread(p)
	}
	d, err := load(p.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return tool.Action{}, p.explain(err)
	case isSeen && seen.sum != d.sum:
		return tool.Action{}, changedSince(p)
	case !seen.whole && d.raw != "":
		return tool.Action{}, unread(p)
	}
	content := arguments.Get("content").Text()
	return w.action(change{place: p, before: d, after: d.styled(content), known: true, done: "Wrote"})
}

func unread(p place) error {
	return fmt.Errorf("%s exists and you have not read all of it; use read_file first", p.name)
}

func changedSince(p place) error {
	return fmt.Errorf("%s has changed since you read it; use read_file again", p.name)
}

func (w *Workspace) prepareEdit(arguments chat.JSON) (tool.Action, error) {
	p, err := w.locate(arguments.Get("path").Text())
	if err != nil {
		return tool.Action{}, err
	}
	seen, isSeen := w.ledger[p.path]
	if (p.outside || p.secret) && !isSeen { // Whether an edit matches would tell what the file holds.
		return tool.Action{}, fmt.Errorf("use read_file on %s first", p.name)
	}
	d, err := load(p.path)
	if err != nil {
		return tool.Action{}, p.explain(err)
	}
	if isSeen && seen.sum != d.sum {
		return tool.Action{}, changedSince(p)
	}
	text, old := d.text(), plainNewlines(arguments.Get("old_text").Text())
	start := strings.Index(text, old)
	switch {
	case old == "":
		return tool.Action{}, errors.New("old_text is empty; give the text to replace")
	case start < 0:
		return tool.Action{}, noMatch(p, text, old)
	case strings.Contains(text[start+1:], old):
		return tool.Action{}, fmt.Errorf("old_text is in %s more than once; include more of the lines around it", p.name)
	}
	after := d.replace(start, start+len(old), arguments.Get("new_text").Text())
	if after == d.raw {
		return tool.Action{}, errors.New("new_text is the same as old_text")
	}
	return w.action(change{place: p, before: d, after: after, known: seen.whole, done: "Edited"})
}

// noMatch quotes the file where only the spacing is wrong, which is the usual slip.
func noMatch(p place, text, old string) error {
	if len(old) <= excerptBytes {
		var characters []string
		for _, r := range strings.Join(strings.Fields(old), "") {
			characters = append(characters, regexp.QuoteMeta(string(r)))
		}
		if near := regexp.MustCompile(strings.Join(characters, `\s{0,32}`)).FindString(text); near != "" {
			return fmt.Errorf("the spacing is wrong. Call edit_file again now, with old_text %q", near)
		}
	}
	return fmt.Errorf("old_text is not in %s; use read_file and copy it exactly", p.name)
}

func (w *Workspace) action(c change) (tool.Action, error) {
	if c.before.info != nil && c.before.info.Mode().Perm()&0o200 == 0 { // Renaming over it would succeed.
		return tool.Action{}, fmt.Errorf("%s is read-only", c.name)
	}
	approval := c.approval("Write", tool.Write)
	const header = "--- a\n+++ b\n"
	approval.Diff = strings.TrimPrefix(udiff.Unified("a", "b", c.before.text(), plainNewlines(c.after)), header)
	return tool.Action{Approval: approval, Run: func(context.Context, int) (tool.Output, error) { return w.apply(c) }}, nil
}

func (w *Workspace) apply(c change) (tool.Output, error) {
	if err := c.confirm(); err != nil {
		return tool.Output{}, err
	}
	now, err := load(c.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) || now.sum != c.before.sum {
		return tool.Output{}, changedSince(c.place)
	}
	content, err := c.before.encode(c.after)
	if err == nil {
		err = replaceFile(c.path, content, now.info)
	}
	if err != nil {
		return tool.Output{}, c.explain(err)
	}
	w.ledger[c.path] = reading{sum: sha256.Sum256(content), whole: c.known}
	return tool.Output{Text: fmt.Sprintf("%s %s.", c.done, c.name)}, nil
}

// replaceFile writes in one step. It keeps the mode of the old file, if there is one, and where it may, the owner.
func replaceFile(path string, content []byte, old fs.FileInfo) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // It only removes the temporary file after another failure.
	if _, err := file.Write(content); err != nil {
		return err
	}
	if old != nil {
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = file.Chown(int(owner.Uid), int(owner.Gid)) // Only root can give a file away.
		}
		if err := file.Chmod(old.Mode()); err != nil { // After Chown, which clears the set-id bits.
			return err
		}
	}
	return file.CloseAtomicallyReplace()
}
