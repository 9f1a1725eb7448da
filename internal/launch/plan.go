package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// A Plan is one start of a client.
type Plan struct {
	// Notes are what the user should know first.
	Notes []string

	client    Client
	args      []string
	key       string
	keyIn     string            // The variable that carries the key.
	env       map[string]string // What is set.
	shown     map[string]string // Our part of a variable that also has the user's settings, which may hold keys.
	inherited map[string]string // What is left of the user's environment.
	removed   []string
	file      *settingsFile
	links     map[string]string // From a path of ours to one of the user's.
}

func (p *Plan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *Plan) set(variables map[string]string) { maps.Copy(p.env, variables) }

// Exec replaces this process with the client, which so gets the terminal, the signals and the exit status.
func (p *Plan) Exec() error {
	path, err := exec.LookPath(p.client.command)
	if err != nil {
		return fmt.Errorf("%s is not on the path; install it with: npm install --global %s", p.client.command, p.client.npmPackage)
	}
	if err := p.write(); err != nil {
		return fmt.Errorf("writing the settings of %s: %w", p.client.title, err)
	}
	err = syscall.Exec(path, append([]string{p.client.command}, p.args...), p.environ())
	return fmt.Errorf("starting %s: %w", path, err)
}

func (p *Plan) environ() []string {
	all := map[string]string{}
	maps.Copy(all, p.inherited)
	maps.Copy(all, p.env)
	all[p.keyIn] = p.key
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		entries = append(entries, name+"="+all[name])
	}
	return entries
}

func (p *Plan) write() error {
	if p.file == nil {
		return nil
	}
	if err := p.file.write(); err != nil {
		return err
	}
	return p.makeLinks()
}

// makeLinks takes turns with other launches, which would set its links aside over the client's files.
func (p *Plan) makeLinks() error {
	if len(p.links) == 0 {
		return nil
	}
	lock := flock.New(filepath.Dir(p.file.path) + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	for ours, theirs := range p.links {
		if err := link(ours, theirs); err != nil {
			return err
		}
	}
	return nil
}

// link sets aside what the client made before the user had their own, which it must not hide.
func link(ours, theirs string) error {
	if current, _ := os.Readlink(ours); current == theirs {
		return nil
	}
	if err := os.Rename(ours, ours+time.Now().Format(".2006-01-02T150405")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Symlink(theirs, ours)
}

// String shows the settings in a shell's syntax, without the key or the user's own settings.
func (p *Plan) String() string {
	var lines []string
	if f := p.file; f != nil {
		lines = append(lines, fmt.Sprintf("# %s is a copy of %s, if there is one, with:", f.path, f.source), "#   "+f.ours.String())
	}
	for _, ours := range slices.Sorted(maps.Keys(p.links)) {
		lines = append(lines, fmt.Sprintf("# %s is linked into %s", p.links[ours], filepath.Dir(ours)))
	}
	if len(p.removed) > 0 {
		lines = append(lines, "unset "+shellWords(p.removed...))
	}
	for _, name := range slices.Sorted(maps.Keys(p.env)) {
		value, partial := p.shown[name]
		if partial {
			lines = append(lines, "# "+name+" also keeps the settings that it has now.")
		} else {
			value = p.env[name]
		}
		lines = append(lines, "export "+name+"="+shellWords(value))
	}
	key := noKey
	if p.key != noKey {
		key = `"$` + keyVariable + `"`
	}
	lines = append(lines, "export "+p.keyIn+"="+key, shellWords(append([]string{p.client.command}, p.args...)...))
	return strings.Join(lines, "\n") + "\n"
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellWords(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// takeOption separates the values of an option, under any of its names, from the other arguments.
func takeOption(args []string, names ...string) (values, rest []string) {
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		if len(args[i]) > 2 && args[i][0] == '-' && args[i][1] != '-' {
			name, value, joined = args[i][:2], strings.TrimPrefix(args[i][2:], "="), true
		}
		switch {
		case args[i] == "--":
			return values, append(rest, args[i:]...)
		case slices.Contains(names, name) && joined:
			values = append(values, value)
		case slices.Contains(names, name) && i+1 < len(args):
			i++
			values = append(values, args[i])
		default:
			rest = append(rest, args[i])
		}
	}
	return values, rest
}
