// Package llm asks any OpenAI-compatible server for replies, through OpenAI's SDK.
//
// It reads no OPENAI_ variable, so a key that is meant for OpenAI never goes to another server.
package llm

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"tcserve/chat"
)

// A Client talks to one server. It is safe for concurrent use.
type Client struct {
	url         string
	fields      map[string]any
	completions openai.ChatCompletionService
	models      openai.ModelService
}

// New returns a client for a URL that usually ends in /v1. The key may be empty.
func New(baseURL, key string) *Client {
	options := []option.RequestOption{option.WithBaseURL(baseURL), option.WithMaxRetries(0), option.WithMiddleware(keepRefusals)}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	return &Client{url: baseURL, completions: openai.NewChatCompletionService(options...), models: openai.NewModelService(options...)}
}

// With returns a client that adds a field, such as temperature, to every request.
func (c *Client) With(field string, value any) *Client {
	with := *c
	with.fields = map[string]any{}
	maps.Copy(with.fields, c.fields)
	with.fields[field] = value
	return &with
}

// WithThinking returns a client that turns thinking on or off, in the spelling that most servers know.
func (c *Client) WithThinking(on bool) *Client {
	return c.With("chat_template_kwargs", map[string]bool{"enable_thinking": on})
}

// A Model is one that a server has.
type Model struct {
	Name   string
	Owner  string // Most servers give their own name.
	Window int    // In tokens; zero if the server does not say.
}

// Models lists the server's models. There is at least one.
func (c *Client) Models(ctx context.Context) ([]Model, error) {
	page, err := c.models.List(ctx)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	if page == nil || len(page.Data) == 0 {
		return nil, fmt.Errorf("the server at %s lists no model", c.url)
	}
	models := make([]Model, len(page.Data))
	for i, listed := range page.Data {
		models[i] = Model{Name: listed.ID, Owner: listed.OwnedBy, Window: window(listed.RawJSON())}
	}
	return models, nil
}

// Load has tcserve load a model, which any request does, and returns when it is ready.
func (c *Client) Load(ctx context.Context, model string) error {
	sdk := openai.Client{Options: c.models.Options}
	if err := sdk.Post(ctx, "../tokenize", map[string]string{"model": model, "content": ""}, new([]byte)); err != nil {
		return c.explain(ctx, err)
	}
	return nil
}

// window knows the spellings of OpenRouter, vLLM and llama-server.
func window(listing string) (tokens int) {
	model, _ := chat.ParseJSON(listing) // The SDK has parsed it already.
	for _, size := range []chat.JSON{model.Get("context_length"), model.Get("max_model_len"), model.Get("meta").Get("n_ctx")} {
		if _, err := fmt.Sscan(size.Text(), &tokens); err == nil && tokens > 0 {
			return tokens
		}
	}
	return 0
}

// Find returns the model with a name, or an error that lists the others.
func Find(models []Model, name string) (Model, error) {
	for _, model := range models {
		if strings.EqualFold(model.Name, name) {
			return model, nil
		}
	}
	return Model{}, fmt.Errorf("the server has no model %q; it has %s", name, Names(models))
}

// Names lists models for a person.
func Names(models []Model) string {
	names := make([]string, len(models))
	for i, model := range models {
		names[i] = model.Name
	}
	return strings.Join(names, ", ")
}
