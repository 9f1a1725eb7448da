// Package agenttest is a fake OpenAI server, which constrains nothing and says what a test tells it to.
package agenttest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"tcserve/chat"
)

// A Reply is the answer to one request.
type Reply struct {
	Thought, Text string
	Calls         []chat.Call
	Finish        string // Empty means stop or tool_calls; "none" ends the stream without one.
	PromptTokens  int
	// Refusal, if set, is the message of a 400.
	Refusal string
}

// Say returns a reply with only text.
func Say(text string) Reply { return Reply{Text: text} }

// Call returns a reply with calls, given as pairs of a name and arguments.
func Call(namesAndArguments ...string) (r Reply) {
	for pair := range slices.Chunk(namesAndArguments, 2) {
		r.Calls = append(r.Calls, chat.Call{Name: pair[0], Arguments: pair[1]})
	}
	return r
}

// A Server has the models "fake", with a window of 4096, and "other".
type Server struct {
	URL string

	mu       sync.Mutex
	replies  []Reply
	requests []chat.JSON
}

// NewServer gives the replies in order, and then the last one again and again.
func NewServer(t *testing.T, replies ...Reply) *Server {
	s := &Server{replies: replies}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.complete)
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"data": [{"id": "fake", "max_model_len": 4096}, {"id": "other"}]}`)
	})
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)
	s.URL = web.URL + "/v1"
	return s
}

// Requests returns the bodies of the requests so far.
func (s *Server) Requests() []chat.JSON {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

type object = map[string]any

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	var request chat.JSON
	if err := json.UnmarshalRead(r.Body, &request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	reply := s.replies[min(len(s.requests), len(s.replies)-1)]
	s.requests = append(s.requests, request)
	s.mu.Unlock()
	if reply.Refusal != "" {
		http.Error(w, fmt.Sprintf(`{"error": {"message": %q}}`, reply.Refusal), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, chunk := range reply.chunks() {
		text, _ := json.Marshal(chunk)
		fmt.Fprintf(w, "data: %s\n\n", text)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// chunks have one character each.
func (r Reply) chunks() (chunks []object) {
	add := func(delta object) { chunks = append(chunks, object{"choices": []object{{"delta": delta}}}) }
	for _, c := range r.Thought {
		add(object{"reasoning_content": string(c)})
	}
	for _, c := range r.Text {
		add(object{"content": string(c)})
	}
	finish := "stop"
	for i, call := range r.Calls {
		finish = "tool_calls"
		add(object{"tool_calls": []object{{"index": i, "id": call.ID, "function": object{"name": call.Name}}}})
		for _, c := range call.Arguments {
			add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": string(c)}}}})
		}
	}
	if r.Finish == "none" {
		return chunks
	}
	if r.Finish != "" {
		finish = r.Finish
	}
	return append(chunks,
		object{"choices": []object{{"finish_reason": finish}}},
		object{"usage": object{"prompt_tokens": max(r.PromptTokens, 1), "completion_tokens": len(chunks)}})
}
