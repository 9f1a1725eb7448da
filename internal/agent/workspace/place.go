package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tcserve/internal/agent/tool"
)

const (
	maxLinks     = 40   // Linux's own limit.
	maxPathBytes = 4096 // Likewise.
)

// A place is where a path really leads.
type place struct {
	path            string // Absolute, with no symbolic link in it.
	name            string // For the model and the user: relative if it is inside.
	outside, secret bool
}

func (w *Workspace) locate(path string) (place, error) {
	if len(path) > maxPathBytes {
		return place{}, errors.New("the path is too long")
	}
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = w.root + "/" + path
	}
	resolved, err := resolve(path)
	if err != nil {
		return place{}, err
	}
	p := place{path: resolved, name: resolved, outside: true}
	if relative, err := filepath.Rel(w.root, resolved); err == nil && filepath.IsLocal(relative) {
		p.name, p.outside = relative, false
	}
	p.secret = w.isSecret(filepath.Clean(path)) || w.isSecret(resolved) || holdsPrivateKey(resolved)
	return p, nil
}

// resolve follows links as the kernel does. Unlike filepath.EvalSymlinks it goes on past what does not
// exist yet, so it also finds where a dangling link would be written to.
func resolve(path string) (string, error) {
	resolved, links := "/", 0
	for rest := path; rest != ""; {
		var element string
		element, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, element)
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return "", errors.New("the path has too many symbolic links")
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
	}
	return resolved, nil
}

// approval has the place's own risks beside the given ones.
func (p place) approval(verb string, risks ...tool.Risk) tool.Approval {
	if p.outside {
		risks = append(risks, tool.Outside)
	}
	if p.secret {
		risks = append(risks, tool.Secrets)
	}
	return tool.Approval{Risks: risks, Verb: verb, Subject: p.name}
}

// confirm fails if a link has been put on the path while the user was being asked.
func (p place) confirm() error {
	if now, err := resolve(p.path); err != nil || now != p.path {
		return fmt.Errorf("%s now leads somewhere else", p.name)
	}
	return nil
}

// explain words a failure of the file system for the model.
func (p place) explain(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf(`%s does not exist; list_directory with path "." shows what does`, p.name)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", p.name, err)
}
