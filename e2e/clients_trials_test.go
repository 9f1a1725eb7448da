//go:build clients

package e2e

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"tcserve/internal/scripted"
)

var (
	prefillTime = flag.Duration("prefill", 0, "try each client on a prefill that takes this long")
	tryOverflow = flag.Bool("overflow", false, "try whether clients compact when a prompt is too long")
)

// stall holds the model in its first batch, where it reads its script from what is now a pipe.
func (r *rig) stall(t *testing.T, duration time.Duration, then scripted.Script) {
	must(t, syscall.Mkfifo(r.scriptPath, 0o600))
	go func() {
		pipe, err := os.OpenFile(r.scriptPath, os.O_WRONLY, 0)
		if err == nil {
			defer pipe.Close()
			time.Sleep(duration)
			err = then.Write(r.scriptPath)
		}
		if err != nil {
			t.Error(err)
		}
	}()
}

func TestClientsOutlastALongPrefill(t *testing.T) {
	if *prefillTime == 0 {
		t.Skip("needs -prefill")
	}
	for _, a := range codingAgents {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.stall(t, *prefillTime, scripted.Script{Replies: []scripted.Reply{titleReply, thoughtful("", "Good morning.")}})
			a.launch(t, r, *prefillTime+2*patience, "Say hello.").check(t, "Good morning.", 1+a.titles)
		})
	}
}

// overstateWindow hides the real window from launch, so that the client does not compact ahead of time.
func overstateWindow(response *http.Response) {
	if response.Request.URL.Path == "/v1/models" {
		response.Body.Close()
		response.Body = io.NopCloser(strings.NewReader(`{"data":[{"id":"large","context_length":200000}]}`))
		response.Header.Del("Content-Length")
	}
}

// readingScript has the model read one file after another.
func (a codingAgent) readingScript(t *testing.T, r *rig, prompt string) scripted.Script {
	script, cue := scripted.Script{Replies: []scripted.Reply{titleReply}}, prompt
	for i := range 8 {
		path, says := filepath.Join(r.project, fmt.Sprint("part", i)), fmt.Sprintf("Now for part %d.", i)
		r.put(t, path, prose(fmt.Sprint("Part", i), 200))
		script.Replies = append(script.Replies, thoughtful(cue, says+"\n\n"+strings.ReplaceAll(a.read, "PATH", path)))
		cue = says
	}
	return script
}

func TestClientsCompactOnOverflow(t *testing.T) {
	if !*tryOverflow {
		t.Skip("needs -overflow")
	}
	const prompt, gist = "Read every part.", "The parts hold numbered notes."
	windows := map[string]string{"claude": "24576", "opencode": "20480", "qwen": "32768"}
	for _, a := range codingAgents {
		if windows[a.name] == "" {
			continue // It does not compact on an error.
		}
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "--ctx-size", windows[a.name])
			r.follow(t, a.readingScript(t, r, prompt))
			summary := thoughtful("", "<summary><state_snapshot>"+gist+"\n"+prose("Summary", 12)+"</state_snapshot></summary>")
			r.onResponse = func(response *http.Response) {
				if overstateWindow(response); response.StatusCode == http.StatusBadRequest {
					r.follow(t, scripted.Script{Replies: []scripted.Reply{summary}})
				}
			}
			s := a.launch(t, r, 2*patience, prompt)
			for _, e := range s.posts {
				t.Logf("%d for %d bytes", e.status, len(e.body))
			}
			refused := slices.IndexFunc(s.posts, func(e recorded) bool { return e.status == http.StatusBadRequest })
			if refused < 0 {
				t.Fatalf("no prompt was too long:\n%s", s.output)
			}
			if last := s.posts[len(s.posts)-1]; last.status != http.StatusOK || !strings.Contains(last.body, gist) {
				t.Errorf("the client did not go on from a summary (%v):\n%s", s.err, s.output)
			}
		})
	}
}
