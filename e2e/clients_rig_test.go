//go:build clients

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// vendorSecret is every key and login of the make-believe user.
const vendorSecret = "the-users-own-secret"

// A rig is a user's machine: a server, a home and a project.
type rig struct {
	*server
	home, project string
	// front passes requests on to the server. outside stands for vendors and the user's proxy.
	front, outside *httptest.Server
	// onResponse may look at or change what the server answers.
	onResponse func(*http.Response)

	lock    sync.Mutex
	posts   []recorded
	escapes []string
}

// A recorded request is as the client made it, which the server's log lacks if it was refused.
type recorded struct {
	path, body string
	status     int
}

func newRig(t *testing.T, flags ...string) *rig {
	t.Helper()
	requireOnlyLoopback(t)
	r := &rig{
		server: start(t, hybridModel, append([]string{"--api-key", apiKey}, flags...)...),
		home:   t.TempDir(), project: t.TempDir(), onResponse: func(*http.Response) {},
	}
	r.front = httptest.NewServer(r.recorder(t))
	r.outside = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.lock.Lock()
		defer r.lock.Unlock()
		r.escapes = append(r.escapes, request.Method+" "+request.RequestURI)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(func() {
		r.kill()
		r.front.Close()
		r.outside.Close()
		if t.Failed() {
			t.Logf("the server's log:\n%s", r.log())
		}
	})
	return r
}

func requireOnlyLoopback(t *testing.T) {
	t.Helper()
	interfaces, err := net.Interfaces()
	must(t, err)
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			t.Fatalf("clients run only without a network, and %s is up; use make test-clients", i.Name)
		}
	}
}

func (r *rig) recorder(t *testing.T) http.Handler {
	target, err := url.Parse(r.url)
	must(t, err)
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // The server refuses a broken one.
		request.Body = io.NopCloser(bytes.NewReader(body))
		if strings.Contains(fmt.Sprint(request.URL, request.Header), vendorSecret) {
			t.Errorf("the user's key or login was sent: %s", request.Header)
		}
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.ModifyResponse = func(response *http.Response) error {
			r.lock.Lock()
			defer r.lock.Unlock()
			if request.Method == http.MethodPost {
				r.posts = append(r.posts, recorded{request.URL.Path, string(body), response.StatusCode})
			}
			r.onResponse(response)
			return nil
		}
		proxy.ServeHTTP(w, request)
	})
}

func (r *rig) put(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

// A session is one run of a client.
type session struct {
	output string
	err    error
	posts  []recorded
	turns  []turnCounts
}

// turnCounts are a request's line in the server's log.
type turnCounts struct {
	prompt, cached, reply, forced int
	cache                         string
}

var turnLine = regexp.MustCompile(` outcome=\w+ prompt=(\d+) cached=(\d+) reply=(\d+)(?: forced=(\d+))?.* cache="(.*)"`)

// run runs a command in the project, with none of the real user's environment but the path.
func (r *rig) run(t *testing.T, limit time.Duration, name string, args ...string) (s session) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	command := exec.CommandContext(ctx, name, args...)
	command.Dir, command.WaitDelay = r.project, time.Second
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "PWD=" + r.project, "LANG=C.UTF-8", "TCSERVE_API_KEY=" + apiKey,
		"npm_config_offline=true", // OpenCode has no other switch for fetching its plugin library.
		"HTTPS_PROXY=" + r.outside.URL, "ANTHROPIC_BASE_URL=" + r.outside.URL, "OPENAI_BASE_URL=" + r.outside.URL,
		"ANTHROPIC_API_KEY=" + vendorSecret, "OPENAI_API_KEY=" + vendorSecret, "GOOGLE_API_KEY=" + vendorSecret,
	}
	from := len(r.log())
	output, err := command.CombinedOutput()

	r.lock.Lock()
	s = session{output: string(output), err: err, posts: r.posts}
	r.posts = nil
	r.lock.Unlock()
	for _, p := range s.posts { // go test -artifacts keeps them.
		r.put(t, filepath.Join(t.ArtifactDir(), fmt.Sprint(time.Now().UnixNano(), ".json")), p.body)
	}
	served := slices.DeleteFunc(slices.Clone(s.posts), func(e recorded) bool { return e.status != http.StatusOK })
	r.await(t, "a line for each request", func() bool { return strings.Count(r.log()[from:], " outcome=") >= len(served) })
	for _, match := range turnLine.FindAllStringSubmatch(r.log()[from:], -1) {
		number := func(i int) int { n, _ := strconv.Atoi(match[i]); return n } // An absent count is zero.
		s.turns = append(s.turns, turnCounts{number(1), number(2), number(3), number(4), match[5]})
		t.Logf("prompt %s, cached %s, reply %s: %s", match[1], match[2], match[3], match[5])
	}
	return s
}

// check wants a clean exit with an answer, after exactly so many requests: clients hide faults by retrying.
func (s session) check(t *testing.T, answer string, requests int) {
	t.Helper()
	if s.err != nil || !strings.Contains(s.output, answer) || len(s.posts) != requests || len(s.turns) != requests {
		for _, e := range s.posts {
			t.Logf("%d for %s, which ends %s", e.status, e.path, e.body[max(0, len(e.body)-600):])
		}
		t.Fatalf("want %q after %d requests; got %d, the error %v, and:\n%s", answer, requests, len(s.posts), s.err, s.output)
	}
}

// checkOnlyNewTokens wants no step to compute again what the step before it read or wrote.
// A reply's last token, and any that the grammar forced just before it, were never computed.
func checkOnlyNewTokens(t *testing.T, steps []turnCounts) {
	t.Helper()
	for i, step := range steps[1:] {
		if want := steps[i].prompt + steps[i].reply - steps[i].forced - 1; step.cached < want {
			t.Errorf("step %d had %d tokens cached, want %d: %s", i+2, step.cached, want, step.cache)
		}
	}
}
