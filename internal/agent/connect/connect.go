// Package connect finds a server for a session, or starts one that ends with it.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"tcserve/internal/agent/llm"
	"tcserve/internal/models"
)

// DefaultURL is where tcserve listens unless it is told otherwise.
const DefaultURL = "http://127.0.0.1:8080/v1"

const (
	answerTimeout = 30 * time.Second
	loadTimeout   = 10 * time.Minute
	retryInterval = 200 * time.Millisecond
)

// Options say which server and model are wanted.
type Options struct {
	URL, Key string // An empty URL means DefaultURL.
	// Model is one of the server's names, or whatever its --model takes. Empty takes the server's first.
	Model string
	Alias string // Another name under which a server may have that model.

	// ServerFlags are for a server that has to be started.
	ServerFlags []string
	// Resolve, if set, finds or downloads the model before that. It is for showing progress.
	Resolve func(ctx context.Context, reference string) (models.Model, error)
}

// A Connection is a server that is ready.
type Connection struct {
	Client *llm.Client
	Model  llm.Model
	// IsDefault says that the model is the server's first.
	IsDefault bool
	// Close stops the server, if it was started for this connection.
	Close func()
}

// ParseURL reads the address of a server's OpenAI API. One without a path gets /v1.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(cmp.Or(address, DefaultURL), "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("--url must look like " + DefaultURL) // What was given may hold a password.
	}
	u.Path = cmp.Or(u.Path, "/v1")
	return u, nil
}

// Open uses the server at the URL if it has the model. It starts one with that model if none answers, or
// if the one at the default URL has others. With server flags and no URL, it always starts one.
func Open(ctx context.Context, o Options) (*Connection, error) {
	if o.URL == "" && o.Model != "" && len(o.ServerFlags) > 0 {
		return resolveAndStart(ctx, o)
	}
	c, err := Attach(ctx, o)
	absent := errors.Is(err, llm.ErrUnreachable)
	switch {
	case err == nil && len(o.ServerFlags) > 0:
		return nil, errors.New("a server is running already, so the flags after -- would have no effect")
	case absent && o.Model == "":
		return nil, fmt.Errorf("%w; start one, or name a model with --model", err)
	case err == nil || ctx.Err() != nil || o.Model == "" || o.URL != "" && !absent:
		return c, err
	}
	c, failure := resolveAndStart(ctx, o)
	if failure != nil && !absent {
		failure = fmt.Errorf("%w. As for starting another: %w", err, failure)
	}
	return c, failure
}

func resolveAndStart(ctx context.Context, o Options) (*Connection, error) {
	if o.Resolve != nil {
		if _, err := o.Resolve(ctx, o.Model); err != nil {
			return nil, err
		}
	}
	return start(ctx, o)
}

// Attach uses the server at the URL, and never starts one.
func Attach(ctx context.Context, o Options) (*Connection, error) {
	base, err := ParseURL(o.URL)
	if err != nil {
		return nil, err
	}
	client := llm.New(base.String(), o.Key)
	listed, err := Models(ctx, client)
	for deadline := time.Now().Add(loadTimeout); errors.Is(err, llm.ErrNotReady) && time.Now().Before(deadline); {
		time.Sleep(retryInterval)
		listed, err = Models(ctx, client)
	}
	if errors.Is(err, llm.ErrNotFound) && o.URL != "" && o.Model != "" {
		listed, err = []llm.Model{{Name: o.Model}}, nil // Not every server has a list.
	}
	if err != nil {
		return nil, err
	}
	c := &Connection{Client: client, Close: func() {}}
	if err := c.use(ctx, o, listed); err != nil {
		return nil, err
	}
	return c, nil
}

// Switch goes on with another of the server's models.
func (c *Connection) Switch(ctx context.Context, name string) error {
	listed, err := Models(ctx, c.Client)
	if err != nil {
		return err
	}
	return c.use(ctx, Options{Model: name}, listed)
}

// use has tcserve load one of several models, since its window is only an upper bound until then.
func (c *Connection) use(ctx context.Context, o Options, listed []llm.Model) error {
	model, err := o.choose(listed)
	if err == nil && model.Owner == "tcserve" && len(listed) > 1 {
		model, err = c.loaded(ctx, model.Name)
	}
	if err == nil {
		c.Model, c.IsDefault = model, model.Name == listed[0].Name
	}
	return err
}

func (c *Connection) loaded(ctx context.Context, name string) (llm.Model, error) {
	if err := c.Client.Load(ctx, name); err != nil {
		return llm.Model{}, err
	}
	listed, err := Models(ctx, c.Client)
	if err != nil {
		return llm.Model{}, err
	}
	return llm.Find(listed, name)
}

func (o Options) choose(listed []llm.Model) (llm.Model, error) {
	if o.Model == "" {
		return listed[0], nil
	}
	for name := range o.names {
		if model, err := llm.Find(listed, name); err == nil {
			return model, nil
		}
	}
	return llm.Find(listed, o.Model)
}

// names yields what a server may call the model. Only the last need a look at the disk.
func (o Options) names(yield func(string) bool) {
	if !yield(o.Model) || !yield(o.Model+":latest") || !yield(o.Alias) || !yield(strings.TrimSuffix(filepath.Base(o.Model), ".gguf")) {
		return
	}
	for _, m := range models.Local() {
		if m.Answers(o.Model) && !yield(m.Name) {
			return
		}
	}
}

// Models lists a server's models, and gives up on one that does not answer.
func Models(ctx context.Context, client *llm.Client) ([]llm.Model, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, fmt.Errorf("the server did not list its models within %s", answerTimeout))
	defer cancel()
	return client.Models(ctx)
}
