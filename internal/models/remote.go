package models

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"tcserve/internal/hub"
)

var (
	hubPrefix    = regexp.MustCompile(`(?i)^(hf://|(https?://)?(www\.)?(hf\.co|huggingface\.co)/)`)
	errNotRemote = errors.New("it does not have the form org/repo[:quant]")
)

// A remote is a reference to a model on Hugging Face.
type remote struct {
	repo     string
	selector string // See matching.
	explicit bool   // It names the hub, so it is not a path.
}

func (r remote) String() string { return strings.TrimSuffix(r.repo+":"+r.selector, ":") }

// parseRemote reads org/repo[:selector], with or without the hub's address, or the URL of a page or file there.
func parseRemote(reference string) (remote, error) {
	rest := hubPrefix.ReplaceAllString(reference, "")
	if mirror := os.Getenv("HF_ENDPOINT"); mirror != "" {
		rest = strings.TrimPrefix(rest, strings.TrimRight(mirror, "/")+"/")
	}
	r := remote{explicit: rest != reference}
	if r.explicit {
		return r.withURL(rest)
	}
	r = r.withName(rest)
	if !hub.ValidRepo(r.repo) || r.selector == "" && strings.HasSuffix(r.repo, extension) {
		return remote{}, errNotRemote
	}
	return r, nil
}

func (r remote) withName(name string) remote {
	r.repo, r.selector, _ = strings.Cut(name, ":")
	if strings.EqualFold(r.selector, latest) {
		r.selector = ""
	}
	return r
}

// withURL reads what follows the hub's address.
func (r remote) withURL(rest string) (remote, error) {
	address, err := url.Parse("/" + rest)
	if err != nil {
		return r, errNotRemote
	}
	r = r.withName(strings.Trim(address.Path, "/"))
	if steps := strings.SplitN(r.repo, "/", 3); len(steps) == 3 {
		r.repo, r.selector = steps[0]+"/"+steps[1], steps[2]
		if view, rest, _ := strings.Cut(steps[2], "/"); view == "blob" || view == "resolve" || view == "tree" {
			var revision string
			if revision, r.selector, _ = strings.Cut(rest, "/"); revision != "main" {
				return r, fmt.Errorf("tcserve follows only the main branch, and not %q: download that file yourself, and give its path", revision)
			}
		}
	}
	if r.selector = cmp.Or(address.Query().Get("show_file_info"), r.selector); !hub.ValidRepo(r.repo) {
		return r, errNotRemote
	}
	return r, nil
}

// holds reports whether a model comes from the repository. LM Studio calls a model in its own
// catalogue by the maker's repository, and not by the one that its files come from.
func (r remote) holds(m Model) bool {
	_, name, _ := strings.Cut(r.repo, "/")
	return strings.EqualFold(m.repo, r.repo) || m.Source == LMStudio && !r.explicit && strings.EqualFold(m.repo, "lmstudio-community/"+name+"-GGUF")
}
