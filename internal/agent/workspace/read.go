package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"tcserve/chat"
	"tcserve/internal/agent/tool"
)

// A ledger holds, by path, what the model knows of each file.
type ledger map[string]reading

type reading struct {
	sum   [sha256.Size]byte
	lines int // How many it has seen, from the first, with no gap.
	whole bool
	write int // The number of the write that made this content, if one did.
}

// record notes that the lines from first to before end were seen.
func (l ledger) record(path string, sum [sha256.Size]byte, first, end, total int) {
	r := l[path]
	if r.sum != sum {
		r = reading{sum: sum}
	}
	if first <= r.lines {
		r.lines = max(r.lines, end)
	}
	r.whole = r.whole || r.lines == total
	l[path] = r
}

// prepareReading is for the tools that look at the place in their path argument.
func (w *Workspace) prepareReading(verb string, arguments chat.JSON, run func(context.Context, place, int) (tool.Output, error)) (tool.Action, error) {
	p, err := w.locate(arguments.Get("path").Text())
	return tool.Action{Approval: p.approval(verb), Run: func(ctx context.Context, room int) (tool.Output, error) {
		if err := p.confirm(); err != nil {
			return tool.Output{}, err
		}
		output, err := run(ctx, p, room)
		if err != nil {
			err = p.explain(err)
		}
		return output, err
	}}, err
}

func (w *Workspace) prepareRead(arguments chat.JSON) (tool.Action, error) {
	return w.prepareReading("Read", arguments, func(_ context.Context, p place, room int) (tool.Output, error) {
		return w.read(p, max(count(arguments.Get("offset"))-1, 0), count(arguments.Get("limit")), room)
	})
}

func (w *Workspace) read(p place, first, limit, room int) (tool.Output, error) {
	d, err := load(p.path)
	if err != nil {
		return tool.Output{}, err
	}
	lines := slices.Collect(strings.Lines(d.text()))
	if first > 0 && first >= len(lines) {
		return tool.Output{}, fmt.Errorf("has only %d lines", len(lines))
	}
	wanted := lines[first:]
	if limit > 0 {
		wanted = wanted[:min(limit, len(wanted))]
	}
	end := first + fitting(wanted, room)
	output := tool.Output{Text: strings.Join(lines[first:end], "")}
	switch {
	case len(lines) == 0:
		output.Note, output.Empty = "The file is empty.", true
	case end == first:
		output.Text = tool.Head(lines[first], room)
		output.Note = fmt.Sprintf("Line %d of %d is cut from %d bytes. Use run_shell with cut -c for the rest.", first+1, len(lines), len(lines[first]))
	case end < len(lines):
		output.Note = fmt.Sprintf("Lines %d-%d of %d. Call read_file with offset %d for more.", first+1, end, len(lines), end+1)
	}
	if !utf8.ValidString(output.Text) {
		end = first // Written back, what the model saw would lose bytes.
		output.AddNote("Bytes that are not UTF-8 are shown as ?, so change this file only with edit_file.")
	}
	writes := w.writes
	output.Seen = func() {
		if w.ledger[p.path].write <= writes { // A later call of the same step may have edited the file.
			w.ledger.record(p.path, d.sum, first, end, len(lines))
		}
	}
	return output, nil
}

// fitting returns how many of the first lines fit in room bytes.
func fitting(lines []string, room int) int {
	for i, line := range lines {
		if room -= len(line); room < 0 {
			return i
		}
	}
	return len(lines)
}

func (w *Workspace) prepareList(arguments chat.JSON) (tool.Action, error) {
	return w.prepareReading("List", arguments, list)
}

// list gives names alone. It does not look at what a link leads to.
func list(_ context.Context, p place, room int) (tool.Output, error) {
	entries, err := os.ReadDir(p.path)
	if err != nil {
		return tool.Output{}, err
	}
	lines := make([]string, len(entries))
	for i, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		lines[i] = oneLine(name) + "\n"
	}
	shown := fitting(lines, room)
	output := tool.Output{Text: strings.Join(lines[:shown], "")}
	if len(lines) == 0 {
		output.Note, output.Empty = "The directory is empty.", true
	} else if shown < len(lines) {
		output.Note = fmt.Sprintf("%d of %d names. Use search_files with a glob and an empty pattern for others.", shown, len(lines))
	}
	return output, nil
}

// oneLine quotes a name that could pass for several.
func oneLine(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
