// Package hub downloads files from Hugging Face into the cache that its own tools keep, and reads
// that cache without the network.
//
// A file gets its name in the cache only once its checksum is right. The token goes to the endpoint
// and nowhere else. A name that could leave the cache or drive a terminal is never returned.
//
// No Go library fits. gomlx/go-huggingface needs a newer Go than ours. bodaay/HuggingFaceModelDownloader
// guards a download with a process id and not with the hub's locks, and keeps a second tree of links.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"tcserve/internal/textfile"
)

// A Client downloads from one hub into one cache.
type Client struct {
	cache    Cache
	endpoint *url.URL
	token    string
	patience time.Duration // How long a server may stay silent.
	pause    time.Duration // The first wait between attempts.
}

// NewClient returns the client that the HF_ variables describe.
func NewClient() (*Client, error) {
	if slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))) {
		return nil, errors.New("HF_HUB_OFFLINE forbids downloads")
	}
	endpoint, err := url.Parse(strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return nil, errors.New("HF_ENDPOINT must be a URL, such as https://huggingface.co")
	}
	c := &Client{endpoint: endpoint, patience: time.Minute, pause: 500 * time.Millisecond}
	if seconds, _ := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT")); seconds > 0 {
		c.patience = time.Duration(seconds) * time.Second
	}
	if c.cache = DefaultCache(); c.cache == "" {
		return nil, errors.New("there is no home folder to keep downloads in: set HF_HOME")
	}
	c.token, err = findToken()
	return c, err
}

// home returns the folder of Hugging Face's tools, which is under .cache on a Mac too. It is empty
// for a user who has no home.
func home() string {
	return cmp.Or(folder("HF_HOME"), folder("XDG_CACHE_HOME", "huggingface"), folder("HOME", ".cache", "huggingface"))
}

// folder returns a path under the one in a variable, or nothing if that is not set.
func folder(variable string, within ...string) string {
	dir := os.Getenv(variable)
	if dir == "" {
		return ""
	}
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		dir = filepath.Join(os.Getenv("HOME"), rest)
	}
	return filepath.Join(dir, filepath.Join(within...))
}

func findToken() (string, error) {
	token := os.Getenv("HF_TOKEN")
	if token == "" && home() != "" {
		var err error
		token, err = textfile.Read(cmp.Or(folder("HF_TOKEN_PATH"), filepath.Join(home(), "token")))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("reading the Hugging Face token: %w", err)
		}
	}
	return strings.TrimSpace(token), nil
}

// A signer adds the token to requests for the endpoint. If the first request carried it instead,
// net/http would pass it on to the same host's subdomains and other ports.
type signer struct{ *Client }

func (s signer) RoundTrip(request *http.Request) (*http.Response, error) {
	if s.token != "" && request.URL.Scheme == s.endpoint.Scheme && request.URL.Host == s.endpoint.Host {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// address returns the URL of a path on the hub.
func (c *Client) address(path ...string) *url.URL {
	address := *c.endpoint
	address.Path += "/" + strings.Join(path, "/")
	return &address
}

// get hands a successful response for a repository to read. It asks for the bytes after an offset.
func (c *Client) get(ctx context.Context, repo string, address *url.URL, offset int64, read func(*http.Response) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.patience, func() { cancel(fmt.Errorf("nothing arrived for %s", c.patience)) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "tcserve")
	request.Header.Set("Accept-Encoding", "identity")
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := (&http.Client{Transport: signer{c}}).Do(request)
	if err != nil {
		// The outer error spells out the URL, which after a redirect holds a signature.
		return transient{fmt.Errorf("cannot reach %s: %w", c.endpoint.Host, cmp.Or(context.Cause(ctx), errors.Unwrap(err)))}
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		return c.refusal(repo, response)
	}
	response.Body = watchedBody{response.Body, func(err error) error {
		watchdog.Reset(c.patience)
		if err != nil && !errors.Is(err, io.EOF) {
			return transient{fmt.Errorf("the download broke off: %w", cmp.Or(context.Cause(ctx), err))}
		}
		return err
	}}
	return read(response)
}

// A watchedBody passes the outcome of each read through a function.
type watchedBody struct {
	io.ReadCloser
	after func(error) error
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	return n, b.after(err)
}
