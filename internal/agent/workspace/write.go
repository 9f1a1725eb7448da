package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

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
	if d.bom != "" { // Content from a command such as sed has the mark already.
		content = strings.TrimPrefix(content, utf8BOM)
	}
	return w.action(change{place: p, before: d, after: d.styled(content), known: true, done: "Wrote"})
}

func unread(p place) error {
	return fmt.Errorf("%s exists and you have not read all of it; use read_file first", p.name)
}

func changedSince(p place) error {
	return fmt.Errorf("%s has changed since you read it; use read_file again", p.name)
}

func (w *Workspace) action(c change) (tool.Action, error) {
	if err := c.before.checkWritable(c.path); err != nil {
		return tool.Action{}, c.explain(err)
	}
	approval := c.approval("Write", tool.Write)
	if strings.Contains("/"+strings.ToLower(c.name)+"/", "/.git/") { // Git runs hooks, and commands from its settings.
		approval.Risks = append(approval.Risks, tool.Shell)
	}
	approval.Diff = c.diff()
	return tool.Action{Approval: approval, Run: func(context.Context, int) (tool.Output, error) { return w.apply(c) }}, nil
}

// diff hides carriage returns only where every line has the same ending, and so will have.
func (c change) diff() string {
	before, after := c.before.raw, c.after
	for ending, count := range c.before.countEndings() {
		if count == strings.Count(c.before.raw, "\n") {
			before, after = strings.ReplaceAll(before, ending, "\n"), strings.ReplaceAll(after, ending, "\n")
		}
	}
	return strings.TrimPrefix(udiff.Unified("a", "b", before, after), "--- a\n+++ b\n")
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
	w.writes++
	w.ledger[c.path] = reading{sum: sha256.Sum256(content), whole: c.known, write: w.writes}
	return tool.Output{Text: fmt.Sprintf("%s %s.", c.done, c.name)}, nil
}
