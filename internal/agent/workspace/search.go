package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/git-pkgs/gitignore"
	"golang.org/x/sys/unix"

	"tcserve/chat"
	"tcserve/internal/agent/tool"
)

const (
	// searchBatch files are scanned at once, so results keep their order and a full search stops early.
	searchBatch  = 512
	excerptBytes = 200
)

// A search is one call of search_files.
type search struct {
	workspace *Workspace
	start     place
	pattern   *pattern           // Nil lists the files.
	names     *gitignore.Matcher // Nil takes every file.
	room      int

	secrets, large atomic.Int64 // Files passed over.
}

func (w *Workspace) prepareSearch(arguments chat.JSON) (tool.Action, error) {
	s := &search{workspace: w}
	source, glob := arguments.Get("pattern").Text(), arguments.Get("glob").Text()
	if glob == "" && strings.HasPrefix(source, "*.") { // No regular expression starts so.
		source, glob = "", source
	}
	if source != "" {
		p, err := newPattern(source)
		if err != nil {
			return tool.Action{}, err
		}
		s.pattern = &p
	}
	if glob != "" {
		s.names = newGlob(glob)
	}
	return w.prepareReading("Search", arguments, func(ctx context.Context, p place, room int) (tool.Output, error) {
		s.start, s.room = p, room
		return s.run(ctx)
	})
}

// newGlob reads git's patterns, and one list of choices such as *.{c,h}.
func newGlob(glob string) *gitignore.Matcher {
	glob = strings.TrimPrefix(glob, "./")
	names := gitignore.New("")
	names.AddPatterns([]byte(glob), "")
	before, rest, _ := strings.Cut(glob, "{")
	if choices, after, found := strings.Cut(rest, "}"); found {
		for choice := range strings.SplitSeq(choices, ",") {
			names.AddPatterns([]byte(before+strings.TrimSpace(choice)+after), "")
		}
	}
	return names
}

func (s *search) run(ctx context.Context) (tool.Output, error) {
	info, err := os.Lstat(s.start.path)
	if err != nil {
		return tool.Output{}, err
	}
	files := slices.Values([]string{s.start.path})
	if info.IsDir() {
		files = s.workspace.walk(s.start.path)
	} else if !info.Mode().IsRegular() {
		return tool.Output{}, errSpecial
	}
	scanners := make([]scanner, runtime.GOMAXPROCS(0))
	var lines, batch []string
	taken := false
	for path := range files {
		if ctx.Err() != nil {
			break
		}
		if !info.IsDir() || s.takes(path) {
			batch, taken = append(batch, path), true
		}
		if len(batch) == searchBatch {
			if lines, batch = append(lines, s.scanAll(ctx, scanners, batch)...), batch[:0]; fitting(lines, s.room) < len(lines) {
				break
			}
		}
	}
	if !taken && s.names != nil { // Or the model would conclude that the text is nowhere.
		return tool.Output{Note: "No file matches the glob. Try one such as *.py or *.{c,h}, or none."}, context.Cause(ctx)
	}
	return s.report(append(lines, s.scanAll(ctx, scanners, batch)...)), context.Cause(ctx)
}

// takes reports whether the glob fits a file, read from where the search starts or from the working directory.
func (s *search) takes(path string) bool {
	fitsFrom := func(dir string) bool {
		relative, inside := strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/")
		return inside && s.names.MatchPath(relative, false)
	}
	return s.names == nil || fitsFrom(s.start.path) || s.start.path != s.workspace.root && fitsFrom(s.workspace.root)
}

func (s *search) report(lines []string) tool.Output {
	shown := fitting(lines, s.room)
	output := tool.Output{Text: strings.Join(lines[:shown], "")}
	if len(lines) == 0 {
		output.Note, output.Empty = "Nothing was found.", true
	} else if shown < len(lines) {
		output.AddNote("There are more. Narrow the pattern, path or glob to see them.")
	}
	if n := s.secrets.Load(); n > 0 {
		output.AddNote(fmt.Sprintf("Files skipped because they may hold secrets: %d.", n))
	}
	if n := s.large.Load(); n > 0 {
		output.AddNote(fmt.Sprintf("Files skipped because they are over 16 MiB: %d.", n))
	}
	return output
}

// scanAll takes files in order, so those that it leaves once the room is full come after all that are shown.
func (s *search) scanAll(ctx context.Context, scanners []scanner, paths []string) []string {
	found := make([][]string, len(paths))
	var next, size atomic.Int64
	var workers sync.WaitGroup
	for i := range scanners {
		workers.Go(func() {
			for ctx.Err() == nil && size.Load() <= int64(s.room) {
				n := int(next.Add(1)) - 1
				if n >= len(paths) {
					return
				}
				found[n] = s.scan(&scanners[i], paths[n])
				for _, line := range found[n] {
					size.Add(int64(len(line)))
				}
			}
		})
	}
	workers.Wait()
	return slices.Concat(found...)
}

// scan counts a secret file whether or not it matches, so that the count tells nothing of its content.
func (s *search) scan(buffers *scanner, path string) []string {
	name := oneLine(strings.TrimPrefix(path, s.workspace.root+"/"))
	if s.pattern == nil {
		return []string{name + "\n"}
	}
	if !s.start.secret && s.workspace.isSecret(path) {
		s.secrets.Add(1)
		return nil
	}
	text, err := buffers.read(path)
	switch {
	case errors.Is(err, errTooBig):
		s.large.Add(1)
	case !s.start.secret && startsWithPrivateKey(text):
		s.secrets.Add(1)
	default:
		buffers.lower = lowerASCII(buffers.lower, text)
		return s.matches(name, text, buffers.lower)
	}
	return nil
}

func (s *search) matches(name string, text, lower []byte) (found []string) {
	if !s.pattern.mayMatch(lower) {
		return nil
	}
	number, size := 0, 0
	for line := range bytes.Lines(text) {
		number++
		mayMatch := s.pattern.mayMatch(lower[:len(line)])
		if lower = lower[len(line):]; !mayMatch {
			continue
		}
		line = bytes.TrimRight(line, "\r\n")
		if at := s.pattern.expression.FindIndex(line); at != nil {
			found = append(found, fmt.Sprintf("%s:%d:%s\n", name, number, excerpt(string(line), at[0])))
			if size += len(found[len(found)-1]); size > s.room {
				break
			}
		}
	}
	return found
}

// excerpt shortens a long line around an offset.
func excerpt(line string, at int) string {
	if len(line) <= excerptBytes {
		return line
	}
	return "…" + tool.Tail(line[:at], excerptBytes/4) + tool.Head(line[at:], excerptBytes*3/4) + "…"
}

// A scanner holds one worker's buffers.
type scanner struct {
	content bytes.Buffer
	lower   []byte
}

// read returns a file's text until the next call. It goes around os.Open, whose set-up takes more
// system calls than reading a small file does.
func (s *scanner) read(path string) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	s.content.Reset()
	if _, err := s.content.ReadFrom(io.LimitReader(descriptor(fd), maxFileBytes+1)); err != nil {
		return nil, err
	}
	text, _, _, err := decode(s.content.Bytes())
	return text, err
}

// A descriptor is read with no help from the runtime.
type descriptor int

func (d descriptor) Read(p []byte) (int, error) {
	n, err := unix.Read(int(d), p)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}
