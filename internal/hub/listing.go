package hub

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
)

// Limits on a listing. The hub sends 1,000 entries a page, in about 300 kB.
const (
	maxPages     = 100
	maxPageBytes = 8 << 20
	maxFileBytes = 1 << 46
	listAttempts = 3
)

var (
	repoPattern   = regexp.MustCompile(`^\w[\w.-]{0,95}/\w[\w.-]{0,95}$`)
	commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)
	hashPattern   = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	nextPattern   = regexp.MustCompile(`<([^>]*)>\s*;\s*rel="?next\b`)
)

// A File is a file at one commit of a repository.
type File struct {
	Repo   string // As in org/name.
	Commit string
	Name   string // With slashes, for one in a folder.
	Bytes  int64
	hash   string // The name of its blob: the SHA-256 of a large file, or else git's object id.
}

// ValidRepo reports whether a name has the form of a repository's.
func ValidRepo(name string) bool {
	return repoPattern.MatchString(name) && !strings.Contains(name, "--") && !strings.Contains(name, "..")
}

// SafeName reports whether a file's name stays within its folder and can be printed.
func SafeName(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
}

// List returns the files on a repository's main branch.
func (c *Client) List(ctx context.Context, repo string) ([]File, error) {
	if !ValidRepo(repo) {
		return nil, fmt.Errorf("%q is not a repository's name, which has the form org/name", repo)
	}
	var about struct {
		ID     string `json:"id"`
		Commit string `json:"sha"`
	}
	if _, err := c.getJSON(ctx, repo, c.address("api/models", repo, "revision/main"), &about); err != nil {
		return nil, err
	}
	if !commitPattern.MatchString(about.Commit) {
		return nil, fmt.Errorf("%s named no commit for %s", c.endpoint.Host, repo)
	}
	if strings.EqualFold(about.ID, repo) && ValidRepo(about.ID) {
		repo = about.ID // Other tools look under the owner's spelling.
	}
	return c.tree(ctx, repo, about.Commit)
}

type treeEntry struct {
	Type string `json:"type"`
	Path string `json:"path"`
	Size int64  `json:"size"`
	OID  string `json:"oid"`
	LFS  *struct {
		OID string `json:"oid"`
	} `json:"lfs"`
}

func (c *Client) tree(ctx context.Context, repo, commit string) ([]File, error) {
	page := c.address("api/models", repo, "tree", commit)
	page.RawQuery = "recursive=true&expand=false"
	var files []File
	for range maxPages {
		var entries []treeEntry
		header, err := c.getJSON(ctx, repo, page, &entries)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.LFS != nil {
				entry.OID = entry.LFS.OID
			}
			if entry.Type == "file" && SafeName(entry.Path) && 0 <= entry.Size && entry.Size <= maxFileBytes {
				files = append(files, File{Repo: repo, Commit: commit, Name: entry.Path, Bytes: entry.Size, hash: entry.OID})
			}
		}
		next := nextPattern.FindStringSubmatch(strings.Join(header.Values("Link"), ","))
		if next == nil {
			return files, nil
		}
		// Only the cursor is taken, because a mirror passes on links to the hub itself.
		_, page.RawQuery, _ = strings.Cut(next[1], "?")
	}
	return nil, fmt.Errorf("%s has over %d pages of files", repo, maxPages)
}

func (c *Client) getJSON(ctx context.Context, repo string, address *url.URL, v any) (header http.Header, err error) {
	decode := func(response *http.Response) error {
		header = response.Header
		text, err := io.ReadAll(io.LimitReader(response.Body, maxPageBytes))
		if err == nil && json.Unmarshal(text, v) != nil {
			return fmt.Errorf("%s did not answer as Hugging Face does: check HF_ENDPOINT, and any proxy", c.endpoint.Host)
		}
		return err
	}
	err = c.retry(ctx, listAttempts, func() (bool, error) { return false, c.get(ctx, repo, address, 0, decode) })
	return header, err
}
