package workspace

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// walk yields the regular files under a directory, in order, but for those that git ignores.
// It follows no link, and passes over what it cannot read.
func (w *Workspace) walk(dir string) iter.Seq[string] {
	return func(yield func(string) bool) { w.rulesAt(dir).visit(dir, yield) }
}

// visit has the rules by value, so a directory's own do not slow the search of its neighbours.
func (r ignoreRules) visit(dir string, yield func(string) bool) bool {
	entries, _ := os.ReadDir(dir)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if dir != r.top && has(".git") { // A submodule or a clone inherits nothing.
		r = newRules(dir)
	}
	if has(".gitignore") {
		r = r.with(dir)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.Name() == ".git" || r.ignore(path, entry.IsDir()):
		case entry.IsDir() && !r.visit(path, yield), entry.Type().IsRegular() && !yield(path):
			return false
		}
	}
	return true
}

// ignoreRules are git's, for the tree under top.
type ignoreRules struct {
	top     string
	matcher gitignore.Matcher
}

// newRules returns the rules at the top of a repository.
func newRules(top string) ignoreRules {
	rules := ignoreRules{top: top}
	// The library would follow a link, to a device even. Git does not.
	if info, err := os.Lstat(filepath.Join(top, ".gitignore")); err != nil || info.Mode().IsRegular() {
		rules.matcher = *gitignore.New(top, gitignore.MaxIgnoreFileSize(maxFileBytes))
	}
	return rules
}

// rulesAt returns the rules that a directory inherits. One that is itself ignored was asked for by
// name, so it inherits none.
func (w *Workspace) rulesAt(dir string) ignoreRules {
	var parents []string
	top := dir
	for !exists(filepath.Join(top, ".git")) && top != "/" {
		top = filepath.Dir(top)
		parents = append(parents, top)
	}
	if top == "/" { // In no repository, the working directory stands in for one.
		parents = parents[:slices.Index(parents, w.root)+1]
		if top = dir; len(parents) > 0 {
			top = w.root
		}
	}
	rules := newRules(top)
	for _, parent := range slices.Backward(parents) {
		rules = rules.with(parent)
	}
	if dir != top && rules.ignore(dir, true) {
		return ignoreRules{top: dir}
	}
	return rules
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (r ignoreRules) relative(path string) string {
	return strings.TrimPrefix(path[len(r.top):], "/")
}

// with adds the rules of a directory's own file.
func (r ignoreRules) with(dir string) ignoreRules {
	if d, err := load(filepath.Join(dir, ".gitignore")); err == nil {
		r.matcher.AddPatterns([]byte(d.text()), r.relative(dir))
	}
	return r
}

func (r ignoreRules) ignore(path string, isDir bool) bool {
	return r.matcher.MatchPath(r.relative(path), isDir)
}
