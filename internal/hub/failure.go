package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// ErrNotFound marks a repository that does not exist. The hub says the same of a private one.
var ErrNotFound = errors.New("no such repository")

// A transient failure may not recur.
type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

// retry calls attempt until it succeeds, fails for good, or fails too often in a row without advancing.
func (c *Client) retry(ctx context.Context, attempts int, attempt func() (advanced bool, err error)) error {
	for failures := 1; ; failures++ {
		advanced, err := attempt()
		if advanced {
			failures = 1
		}
		if _, again := errors.AsType[transient](err); !again || failures == attempts {
			return err
		}
		select {
		case <-time.After(c.pause << (failures - 1)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// refusal says what to do about a response that is not a success.
func (c *Client) refusal(repo string, response *http.Response) error {
	status, code, message := response.StatusCode, response.Header.Get("X-Error-Code"), response.Header.Get("X-Error-Message")
	switch {
	case code == "GatedRepo":
		return c.gated(repo)
	case status == http.StatusUnauthorized && c.token != "" && strings.HasPrefix(message, "Invalid credentials"):
		return fmt.Errorf("%s rejects your token: put a current one in HF_TOKEN, or run `hf auth login`", c.endpoint.Host)
	case code == "RepoNotFound", status == http.StatusUnauthorized, status == http.StatusNotFound && code == "" && strings.Contains(response.Request.URL.Path, "/api/"):
		return fmt.Errorf("%w on %s: check the spelling of %s, or if it is private set HF_TOKEN to a token that can read it", ErrNotFound, c.endpoint.Host, repo)
	}
	err := fmt.Errorf("%s answered %d %s for %s", c.endpoint.Host, status, http.StatusText(status), repo)
	if message != "" {
		err = fmt.Errorf("%w: %.200q", err, message)
	}
	if status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
		return transient{fmt.Errorf("%w; try again later", err)}
	}
	return err
}

func (c *Client) gated(repo string) error {
	page := c.address(repo).Redacted()
	if c.token == "" {
		return fmt.Errorf("%s is gated: accept its terms at %s, then set HF_TOKEN to a token from %s", repo, page, c.address("settings/tokens").Redacted())
	}
	return fmt.Errorf("%s is gated, and your token does not open it: accept its terms at %s with the account that HF_TOKEN belongs to", repo, page)
}
