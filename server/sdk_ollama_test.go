package server_test

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/ollama/ollama/api"

	"tcserve/chat"
)

// A bearer adds a key to each request, for which Ollama's client has no option.
type bearer struct {
	http.RoundTripper
	key string
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.key)
	return b.RoundTripper.RoundTrip(r)
}

func (s *site) ollama(key string) *api.Client {
	s.t.Setenv("OLLAMA_AUTH", "") // Or the client signs requests with the user's own key file.
	return api.NewClient(&url.URL{Scheme: "https", Host: "localhost"}, &http.Client{Transport: bearer{s.client.Transport, key}})
}

func talkOllama(s *site, a ask) (outcome, error) {
	request := ollamaRequest(a)
	got, message, err := sendOllama(s, a, request)
	if err != nil || !a.answered {
		return got, err
	}
	s.restart()
	request.Messages = append(request.Messages, message)
	for _, call := range got.Calls {
		request.Messages = append(request.Messages, api.Message{Role: "tool", ToolCallID: call.ID, Content: call.Name})
	}
	got, _, err = sendOllama(s, a, request)
	return got, err
}

func ollamaRequest(a ask) *api.ChatRequest {
	r := &api.ChatRequest{Model: "any", Stream: &a.streamed, Options: map[string]any{}}
	if a.system != "" {
		r.Messages = append(r.Messages, api.Message{Role: "system", Content: a.system})
	}
	user := api.Message{Role: "user", Content: question}
	if a.image {
		user.Images = []api.ImageData{[]byte("png")}
	}
	r.Messages = append(r.Messages, user)
	if a.tools {
		r.Tools = api.Tools{{Type: "function", Function: api.ToolFunction{
			Name: toolName, Description: toolAbout, Parameters: convert[api.ToolFunctionParameters](citySchema),
		}}}
	}
	if a.schema {
		r.Format = []byte(citySchema)
	}
	if a.think != nil {
		r.Think = &api.ThinkValue{Value: *a.think}
	}
	if a.tuned {
		r.Options["temperature"], r.Options["num_predict"] = 0.5, 99
	}
	if a.stop {
		r.Options["stop"] = []string{stopWord}
	}
	return r
}

func sendOllama(s *site, a ask, request *api.ChatRequest) (got outcome, message api.Message, err error) {
	err = s.ollama(a.key).Chat(s.t.Context(), request, func(line api.ChatResponse) error {
		got.Reasoning, got.Text = got.Reasoning+line.Message.Thinking, got.Text+line.Message.Content
		message = api.Message{Role: line.Message.Role, Thinking: got.Reasoning, Content: got.Text, ToolCalls: append(message.ToolCalls, line.Message.ToolCalls...)}
		if line.Done {
			got.Model, got.Cut = line.Model, line.DoneReason == "length"
			got.Usage = chat.Usage{Prompt: line.PromptEvalCount, Cached: *line.PromptEvalCachedCount, Completion: line.EvalCount}
		}
		return nil
	})
	for _, call := range message.ToolCalls {
		got.Calls = append(got.Calls, chat.Call{ID: call.ID, Name: call.Function.Name, Arguments: compact(call.Function.Arguments)})
	}
	if e, ok := errors.AsType[api.StatusError](err); ok {
		err = refusal{status: e.StatusCode, message: e.ErrorMessage}
	} else if e, ok := errors.AsType[api.AuthorizationError](err); ok {
		err = refusal{status: e.StatusCode}
	}
	return got, message, err
}
