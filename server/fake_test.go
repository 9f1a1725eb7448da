package server_test

import (
	"context"
	"io"
	"iter"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"tcserve/chat"
	"tcserve/server"
)

// A fake is a backend whose every turn plays the same steps. A step is a [chat.Event], a
// [time.Duration] to wait, an error to fail with, or a function to call.
type fake struct {
	steps     []any
	refusal   error
	unhealthy error

	request  atomic.Pointer[chat.Request]
	running  atomic.Int32
	unloaded atomic.Pointer[string]
}

func says(steps ...any) *fake { return &fake{steps: steps} }

func (f *fake) Models() []chat.Model {
	return []chat.Model{{Name: f.Model(), Window: 40960, Architecture: "qwen35", Thinks: true, Loaded: true}}
}

func (f *fake) Find(string) (chat.Model, error) { return f.Models()[0], nil }

func (f *fake) Unload(name string) (chat.Model, error) {
	f.unloaded.Store(&name)
	return f.Find(name)
}

// Tokenize makes each byte a token, after a start token of zero.
func (f *fake) Tokenize(_ context.Context, _, text string, o chat.TokenizeOptions) ([]int32, error) {
	var tokens []int32
	if o.Start {
		tokens = append(tokens, 0)
	}
	for _, b := range []byte(text) {
		tokens = append(tokens, int32(b))
	}
	return tokens, nil
}

func (f *fake) Detokenize(_ context.Context, _ string, tokens []int32) ([]string, error) {
	var pieces []string
	for _, t := range tokens {
		pieces = append(pieces, string([]byte{byte(t)}))
	}
	return pieces, nil
}

func (f *fake) PromptTokens() int { return 30 }
func (f *fake) Health() error     { return f.unhealthy }
func (f *fake) Model() string     { return "real/name" }

func (f *fake) Prepare(_ context.Context, request *chat.Request) (chat.Turn, error) {
	if request.Model == "panic" {
		panic("a secret")
	}
	f.request.Store(request)
	return f, f.refusal
}

func (f *fake) Run(ctx context.Context) iter.Seq2[chat.Event, error] {
	return func(yield func(chat.Event, error) bool) {
		f.running.Add(1)
		defer f.running.Add(-1)
		for _, step := range f.steps {
			if !play(ctx, step, yield) {
				return
			}
		}
	}
}

func play(ctx context.Context, step any, yield func(chat.Event, error) bool) bool {
	switch step := step.(type) {
	case chat.Event:
		return yield(step, nil)
	case error:
		return yield(chat.Event{}, step)
	case func():
		step()
	case time.Duration:
		select {
		case <-time.After(step):
		case <-ctx.Done():
			return yield(chat.Event{}, ctx.Err())
		}
	}
	return true
}

func thought(s string) chat.Event   { return chat.Event{Kind: chat.ReasoningDelta, Text: s} }
func text(s string) chat.Event      { return chat.Event{Kind: chat.TextDelta, Text: s} }
func arguments(s string) chat.Event { return chat.Event{Kind: chat.ArgumentsDelta, Text: s} }

func call(id, name string) chat.Event {
	return chat.Event{Kind: chat.CallStart, CallID: id, CallName: name}
}

func done(why chat.Finish) chat.Event {
	return chat.Event{Kind: chat.Done, Finish: why, Usage: chat.Usage{Prompt: 30, Cached: 20, Completion: 7, Reasoning: 2}}
}

var callEnd = chat.Event{Kind: chat.CallEnd}

// A site is a real HTTP server on in-memory connections, which obey synctest's clock.
type site struct {
	t      *testing.T
	client *http.Client
	conns  chan net.Conn
	closed func()
	// restart replaces the server with one that remembers nothing.
	restart func()
}

const base = "https://localhost"

func serve(t *testing.T, backend chat.Backend, o server.Options) *site {
	s := &site{t: t, conns: make(chan net.Conn)}
	s.closed = sync.OnceFunc(func() { close(s.conns) })
	s.client = &http.Client{Transport: &http.Transport{DialTLSContext: s.dial}}
	var handler atomic.Pointer[http.Handler]
	s.restart = func() { handler.Store(new(server.New(backend, o))) }
	s.restart()
	current := func(w http.ResponseWriter, r *http.Request) { (*handler.Load()).ServeHTTP(w, r) }
	host := &http.Server{Handler: http.HandlerFunc(current), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(s, "", 0)}
	go func() { _ = host.Serve(s) }()
	t.Cleanup(func() { _ = host.Close() })
	return s
}

// Write fails the test on whatever net/http would log.
func (s *site) Write(line []byte) (int, error) {
	s.t.Errorf("%s", line)
	return len(line), nil
}

func (s *site) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	s.conns <- far
	return near, nil
}

func (s *site) Accept() (net.Conn, error) {
	if conn, open := <-s.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (s *site) Close() error   { s.closed(); return nil }
func (s *site) Addr() net.Addr { return &net.TCPAddr{} }

func (s *site) sdk(options ...option.RequestOption) *openai.Client {
	return new(openai.NewClient(append([]option.RequestOption{
		option.WithBaseURL(base + "/v1"), option.WithHTTPClient(s.client), option.WithAPIKey("unused"), option.WithMaxRetries(0),
	}, options...)...))
}

// open sends a request with headers in the form "Name: value", and leaves its reply unread.
func (s *site) open(method, path string, body io.Reader, headers ...string) *http.Response {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, base+path, body)
	if err != nil {
		s.t.Fatal(err)
	}
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			request.Host = value
		} else {
			request.Header.Set(name, value)
		}
	}
	response, err := s.client.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (s *site) send(method, path, body string, headers ...string) reply {
	s.t.Helper()
	response := s.open(method, path, strings.NewReader(body), headers...)
	all, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header, string(all)}
}

const (
	completions = "/v1/chat/completions"
	hello       = `{"messages":[{"role":"user","content":"Hi"}]}`
	helloStream = `{"messages":[{"role":"user","content":"Hi"}],"stream":true}`
)

var helloParams = openai.ChatCompletionNewParams{Model: "any", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Hi")}}
