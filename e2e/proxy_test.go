package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// startProxy runs packaging/haproxy.cfg in front of two replicas, with only its addresses changed.
func startProxy(t *testing.T, one, two string) (p *process, url string) {
	t.Helper()
	if _, err := exec.LookPath("haproxy"); err != nil {
		t.Skip("needs haproxy")
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer listener.Close()
	socket, err := listener.File()
	must(t, err)
	defer socket.Close()

	config, err := os.ReadFile("../packaging/haproxy.cfg")
	must(t, err)
	addresses := strings.NewReplacer("127.0.0.1:8080", "fd@3",
		"127.0.0.1:8081", strings.TrimPrefix(one, "http://"), "127.0.0.1:8082", strings.TrimPrefix(two, "http://"))
	command := exec.Command("haproxy", "-f", writeFile(t, "haproxy.cfg", addresses.Replace(string(config))))
	command.ExtraFiles = []*os.File{socket}
	p = spawn(t, command)
	t.Cleanup(p.kill)
	return p, "http://" + listener.Addr().String()
}

func TestReplicasKeepTheirCacheHits(t *testing.T) {
	one, two := hybrid(t), start(t, hybridModel)
	proxy, url := startProxy(t, one.url, two.url)
	front := &server{client: openai.NewClient(option.WithBaseURL(url+"/v1"), option.WithAPIKey(apiKey), option.WithUnsafeAllowHTTP(), option.WithMaxRetries(0))}
	one.say(t, "One.")
	two.say(t, "Two.")

	type talk struct {
		history []raw
		last    reply
	}
	next := func(c *talk, text string) reply {
		c.history = append(c.history, message("user", text))
		c.last = front.streamed(t, fields{"messages": list(c.history...)})
		c.history = append(c.history, message("assistant", c.last.Text))
		return c.last
	}
	// An odd number, so that plain turn-taking would move each one.
	talks, served := []*talk{{}, {}, {}}, map[string]*talk{}
	for i, c := range talks {
		served[next(c, prose(fmt.Sprint("Replica talk ", i), 10)).Text] = c
	}
	if len(served) != 2 {
		t.Fatalf("%d replicas got work, want 2", len(served))
	}
	for range 2 {
		for _, c := range talks {
			before := c.last
			got := next(c, prose("More", 10))
			if got.Text != before.Text {
				t.Errorf("a conversation moved from %s to %s", before.Text, got.Text)
			}
			wantCached(t, got.Usage, before.Usage.Prompt)
		}
	}

	two.kill()
	proxy.awaitLog(t, 0, "replicas/two is DOWN")
	if got := next(served["Two."], "Still there?"); got.Text != "One." {
		t.Errorf("after its replica failed, a conversation got %q", got.Text)
	}
}

// mockReplicas returns a proxy in front of two replicas that are healthy and hand all else to serve.
func mockReplicas(t *testing.T, serve func(name string, w http.ResponseWriter, r *http.Request)) (url string) {
	replica := func(name string) string {
		mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/health" {
				serve(name, w, r)
			}
		}))
		t.Cleanup(mock.Close)
		return mock.URL
	}
	_, url = startProxy(t, replica("one"), replica("two"))
	return url
}

func postTo(ctx context.Context, url, body string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	return http.DefaultClient.Do(request)
}

func TestProxyKnowsAConversationOnEveryAPI(t *testing.T) {
	const (
		chat, messages, responses = "/v1/chat/completions", "/v1/messages?beta=true", "/v1/responses"

		system = `{"role":"system","content":"Be brief."},`
		text   = `{"role":"user","content":"$id"}`
		parts  = `{"content":[{"text":"$id","type":"text"}],"role":"user"}`
		more   = `,{"role":"assistant","content":"$step"},{"role":"user","content":"$step"}`
	)
	// $id stands for what a conversation keeps, and $step for what changes with each request.
	for _, c := range []struct{ name, path, header, first, later string }{
		{"Claude Code", messages, "X-Claude-Code-Session-Id", `{}`, `{"messages":[{"role":"user","content":"$step"}]}`},
		{"Codex", responses, "Session-Id", `{}`, `{"prompt_cache_key":"$step"}`},
		{"OpenCode", chat, "X-Session-Id", `{}`, `{"messages":[{"role":"user","content":"$step"}]}`},
		{"Qwen Code", chat, "", `{"messages":[` + system + parts + `]}`, `{"messages":[` + system + parts + more + `]}`},
		{"Qwen Code on Responses", responses, "", `{"input":"Hi","prompt_cache_key":"$id"}`, `{"input":"$step","prompt_cache_key":"$id"}`},
		{"Gemini CLI", "/v1beta/models/m:streamGenerateContent?alt=sse", "", `{"contents":[{"parts":[{"text":"$id"}]}]}`, `{"contents":[{"parts":[{"text":"$id"}]},{"parts":[{"text":"$step"}]}]}`},
		{"Ollama", "/api/chat", "", `{"messages":[` + text + `]}`, `{"messages":[` + text + more + `]}`},
		{"parts that become a string", messages, "", `{"messages":[` + parts + `]}`, `{"messages":[` + text + more + `]}`},
		{"two system messages", chat, "", `{"messages":[` + system + system + text + `]}`, `{"messages":[` + system + system + parts + more + `]}`},
		{"a long history", chat, "", `{"messages":[` + system + text + `]}`, `{"messages":[` + system + text + strings.Repeat(more, 30_000) + `]}`},
		{"Korean", chat, "", `{"messages":[{"role":"user","content":"$id 서울"}]}`, `{"messages":[{"role":"user","content":"$id 서울"}` + more + `]}`},
		{"by address: escaped Korean", chat, "", `{"messages":[{"role":"user","content":"$id \uc11c\uc6b8"}]}`, `{"messages":[{"role":"user","content":"$id \uc11c\uc6b8"}` + more + `]}`},
		{"by address: no id", responses, "", `{"input":"Hi"}`, `{"input":"$step","previous_response_id":"$step"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			url := mockReplicas(t, func(name string, w http.ResponseWriter, r *http.Request) {
				size, _ := io.Copy(io.Discard, r.Body)
				fmt.Fprint(w, name, " ", size)
			})
			replicaOf := func(body string, id, step int) (name string) {
				body = strings.NewReplacer("$id", fmt.Sprint("id", id), "$step", fmt.Sprint("step", step)).Replace(body)
				header := http.Header{}
				if c.header != "" {
					header.Set(c.header, fmt.Sprint("id", id))
				}
				response, err := postTo(t.Context(), url+c.path, body, header)
				must(t, err)
				defer response.Body.Close()
				var size int
				if _, err := fmt.Fscan(response.Body, &name, &size); err != nil || size != len(body) {
					t.Fatalf("%s: %d of %d bytes arrived", response.Status, size, len(body))
				}
				return name
			}
			homes := []string{replicaOf(c.first, 0, 0), replicaOf(c.first, 1, 0)}
			if spread := homes[0] != homes[1]; spread == strings.HasPrefix(c.name, "by address") {
				t.Errorf("two conversations went to %v", homes)
			}
			for step, id := range []int{0, 0, 1, 1} {
				if got := replicaOf(c.later, id, step); got != homes[id] {
					t.Errorf("conversation %d moved from %s to %s", id, homes[id], got)
				}
			}
		})
	}
}

func TestProxyPassesOnEventsAndHangUps(t *testing.T) {
	for _, streaming := range []bool{true, false} {
		ctx, hangUp := context.WithTimeout(t.Context(), patience)
		noticed := make(chan struct{})
		url := mockReplicas(t, func(_ string, w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if streaming {
				fmt.Fprintln(w, "first")
				w.(http.Flusher).Flush()
			} else {
				hangUp()
			}
			<-r.Context().Done()
			close(noticed)
		})
		response, err := postTo(ctx, url+"/v1/chat/completions", "{}", http.Header{})
		if streaming {
			must(t, err)
			_, err = fmt.Fscan(response.Body, new(string)) // The reply has not ended.
			must(t, err)
		}
		hangUp()
		select {
		case <-noticed:
		case <-time.After(patience):
			t.Fatalf("streaming %t: the replica was not told that its client had left", streaming)
		}
	}
}
