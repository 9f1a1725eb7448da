package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"tcserve/internal/scripted"
	"tcserve/internal/testmodel"
)

const apiKey = "sesame"

// A server is a process that is serving.
type server struct {
	*process
	url    string
	client openai.Client
}

// start returns a server for one test.
func start(t *testing.T, model testmodel.Spec, flags ...string) *server {
	t.Helper()
	p := launchModel(t, model, flags)
	t.Cleanup(p.kill)
	return connect(t, p)
}

func launchModel(t *testing.T, model testmodel.Spec, flags []string) *process {
	t.Helper()
	return launch(t, append([]string{"--model", testmodel.Path(t, model)}, flags...)...)
}

func connect(t *testing.T, p *process) *server {
	t.Helper()
	url := p.awaitLog(t, 0, `http://127\.0\.0\.1:\d+`)
	client := openai.NewClient(option.WithBaseURL(url+"/v1"), option.WithAPIKey(apiKey), option.WithUnsafeAllowHTTP(),
		option.WithMaxRetries(0), option.WithRequestTimeout(patience))
	return &server{process: p, url: url, client: client}
}

var hybridModel = testmodel.Spec{Shape: testmodel.Hybrid}

// hybrid returns the shared server that has the default settings.
func hybrid(t *testing.T) *server { return shared(t) }

// The settings of the other shared server.
const smallWindow, smallBudget = 512, 8

func small(t *testing.T) *server {
	return shared(t, "--ctx-size", "512", "--reasoning-budget", "8", "--api-key", apiKey)
}

var sharedProcesses = map[string]*process{}

// shared returns a server with no script. If it has crashed, the test that crashed it has failed,
// and the others get a new one.
func shared(t *testing.T, flags ...string) *server {
	t.Helper()
	key := strings.Join(flags, " ")
	if p := sharedProcesses[key]; p == nil || p.hasExited() {
		sharedProcesses[key] = launchModel(t, hybridModel, flags)
	}
	s := connect(t, sharedProcesses[key])
	s.follow(t, scripted.Script{})
	from := len(s.log())
	t.Cleanup(func() {
		if log := s.log()[from:]; s.hasExited() || strings.Contains(log, "panic") {
			t.Errorf("tcserve crashed:\n%s", log)
		}
	})
	return s
}

func stopSharedServers() {
	for _, p := range sharedProcesses {
		p.kill()
	}
}

func (s *server) follow(t *testing.T, script scripted.Script) {
	t.Helper()
	must(t, script.Write(s.scriptPath))
}

// say makes the model answer every prompt with the pieces, each tokenized alone.
func (s *server) say(t *testing.T, pieces ...string) *server {
	t.Helper()
	s.follow(t, scripted.Script{Replies: []scripted.Reply{{Say: pieces}}})
	return s
}

// status returns the status of a GET without the API key.
func (s *server) status(t *testing.T, path string, edit func(*http.Request)) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url+path, nil)
	must(t, err)
	if edit != nil {
		edit(request)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

// checkServing waits until the server is healthy, and checks that it answers.
func (s *server) checkServing(t *testing.T) {
	t.Helper()
	s.await(t, "good health", func() bool { return s.status(t, "/health", nil) == http.StatusOK })
	s.say(t, "Still here.").check(t, fields{}, answer("Still here."))
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
