package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// The part of the chat completions API that both servers speak.
type (
	request struct {
		Messages    []message       `json:"messages"`
		Tools       []tool          `json:"tools,omitempty"`
		ToolChoice  string          `json:"tool_choice,omitempty"`
		Template    map[string]bool `json:"chat_template_kwargs"`
		MaxTokens   int             `json:"max_tokens"`
		Temperature float64         `json:"temperature"`
		LogitBias   map[int]int     `json:"logit_bias,omitzero"`
		TopK        int             `json:"top_k,omitzero"`
		Seed        int             `json:"seed"`
	}
	message struct {
		Role      string `json:"role"`
		Content   string `json:"content"`
		Reasoning string `json:"reasoning_content,omitempty"`
		Calls     []call `json:"tool_calls,omitempty"`
		CallID    string `json:"tool_call_id,omitempty"`
	}
	tool struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	call struct {
		ID       string   `json:"id"`
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	function struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		Parameters  any    `json:"parameters,omitzero"`
		Strict      bool   `json:"strict,omitzero"`
		Arguments   string `json:"arguments,omitempty"`
	}
	response struct {
		Choices [1]struct {
			Message message `json:"message"`
			Finish  string  `json:"finish_reason"`
		} `json:"choices"`
		Usage usage `json:"usage"`
	}
	usage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Details    struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	}
)

func thinking(on bool) map[string]bool { return map[string]bool{"enable_thinking": on} }

func newCall(name string, arguments map[string]string) call {
	return call{"call00000", "function", function{Name: name, Arguments: encode(arguments)}}
}

// arguments is nil unless they are an object of strings, as all scripted ones are.
func (c call) arguments() map[string]string {
	var arguments map[string]string
	if json.Unmarshal([]byte(c.Function.Arguments), &arguments) != nil {
		return nil
	}
	return arguments
}

func (u usage) prefilled() int { return u.Prompt - u.Details.Cached }

// computed leaves out a reply's last token, which is sampled and never goes through the model.
func (u usage) computed() int { return u.prefilled() + u.Completion - 1 }

// encode returns the JSON of one of our own values, with keys sorted.
func encode(v any) string {
	text, err := json.Marshal(v, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (s *server) complete(ctx context.Context, r request) (response, error) {
	var out response
	err := s.fetch(ctx, "/v1/chat/completions", r, &out)
	if err == nil && out.Usage.Prompt == 0 {
		err = fmt.Errorf("%s failed in the middle of a reply", s.name)
	}
	return out, err
}

// fetch decodes the answer to a POST, or to a GET if body is nil.
func (s *server) fetch(ctx context.Context, path string, body, out any) error {
	text, _, err := s.send(ctx, path, body)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, out)
}

// send returns an answer, and the seconds from connecting to its last byte.
func (s *server) send(ctx context.Context, path string, body any) ([]byte, float64, error) {
	method, payload := http.MethodGet, ""
	if body != nil {
		method, payload = http.MethodPost, encode(body)
	}
	r, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(payload))
	if err != nil {
		return nil, 0, err
	}
	r.Header.Set("Content-Type", "application/json")
	r.Close = true // llama-server drops idle connections, and a POST is not retried.
	start := time.Now()
	answer, err := http.DefaultClient.Do(r)
	if err != nil {
		return nil, 0, err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	if err == nil && answer.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s with %s: %.400s", s.name, path, answer.Status, text)
	}
	return text, time.Since(start).Seconds(), err
}
