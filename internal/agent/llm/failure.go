package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"tcserve/chat"
)

// Failures that a caller can do something about.
var (
	ErrUnreachable = errors.New("no server answers")
	ErrNotReady    = errors.New("the server is not ready")
	ErrNotFound    = errors.New("404 Not Found")
	ErrTooLong     = errors.New("the conversation does not fit the model's window")
)

var overflow = regexp.MustCompile(`(?i)context[ _](length|size|window)|prompt is too long`)

// A refusal is a response with an error's status.
type refusal struct {
	status int
	body   string
}

// keepRefusals takes refusals before the SDK, which loses those that are not in OpenAI's shape.
func keepRefusals(request *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	response, err := next(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // The status alone says something.
	return nil, refusal{response.StatusCode, string(body)}
}

// Error returns the server's message, wherever its framework puts one.
func (r refusal) Error() string {
	body, _ := chat.ParseJSON(r.body)
	message := cmp.Or(stringOf(body.Get("error").Get("message")), stringOf(body.Get("error")), stringOf(body.Get("message")), stringOf(body.Get("detail")))
	return cmp.Or(message, fmt.Sprintf("%.300s", strings.TrimSpace(r.body)))
}

// explain replaces the SDK's dump of a failed exchange with its cause.
func (c *Client) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%w at %s: %w", ErrUnreachable, c.url, failure.Err)
	}
	// LM Studio refuses a long prompt only once the stream has begun.
	if failure, ok := errors.AsType[*ssestream.StreamError](err); ok && overflow.Match(failure.Event.Data) {
		return fmt.Errorf("%w: %w", ErrTooLong, refusal{body: string(failure.Event.Data)})
	}
	r, refused := errors.AsType[refusal](err)
	switch {
	case !refused:
		return fmt.Errorf("the server at %s failed: %w", c.url, err)
	case r.status == http.StatusServiceUnavailable:
		return fmt.Errorf("%w: %w", ErrNotReady, r)
	case r.status == http.StatusUnauthorized:
		return fmt.Errorf("the server at %s wants the right --api-key", c.url)
	case r.status == http.StatusNotFound:
		return fmt.Errorf("the server at %s answered %w: %w", c.url, ErrNotFound, r)
	case overflow.MatchString(r.body):
		return fmt.Errorf("%w: %w", ErrTooLong, r)
	}
	return fmt.Errorf("the server at %s answered %d %s: %w", c.url, r.status, http.StatusText(r.status), r)
}
