package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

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
	listing := strings.HasPrefix(response.Request.URL.Path, c.address("api/models/").Path)
	switch {
	case code == "GatedRepo":
		return c.gated(repo)
	case status == http.StatusUnauthorized && strings.HasPrefix(message, "Invalid credentials"):
		return fmt.Errorf("%s rejects your token: put a current one in HF_TOKEN, or run `hf auth login`", c.endpoint.Host)
	case code == "RepoNotFound", listing && code == "" && (status == http.StatusUnauthorized || status == http.StatusNotFound):
		// The hub does not tell strangers whether a private repository exists.
		return fmt.Errorf("%s was not found on %s: check its spelling, or if it is private set HF_TOKEN to a token that can read it", repo, c.endpoint.Host)
	}
	err := fmt.Errorf("%s answered %d %s for %s", c.endpoint.Host, status, http.StatusText(status), repo)
	if message != "" {
		err = fmt.Errorf("%w: %.200q", err, message)
	}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("%w; if it is gated, accept its terms at %s and set HF_TOKEN", err, c.address(repo).Redacted())
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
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
