package hub

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tcserve/internal/hub/hubtest"
)

func TestDefaultCache(t *testing.T) {
	hubtest.Start(t)
	for _, step := range [][3]string{ // Each outranks those before it.
		{"HOME", "", ""},
		{"HOME", "/me", "/me/.cache/huggingface/hub"},
		{"XDG_CACHE_HOME", "/xdg", "/xdg/huggingface/hub"},
		{"HF_HOME", "~/hf", "/me/hf/hub"},
		{"HUGGINGFACE_HUB_CACHE", "/old", "/old"},
		{"HF_HUB_CACHE", "/new/", "/new"},
	} {
		t.Setenv(step[0], step[1])
		if got := DefaultCache(); string(got) != step[2] {
			t.Errorf("with %s: got %q, want %q", step[0], got, step[2])
		}
	}
}

func TestSettingsThatForbidAClient(t *testing.T) {
	for _, test := range [][3]string{
		{"HF_HUB_OFFLINE", "TRUE", "HF_HUB_OFFLINE forbids"},
		{"HF_ENDPOINT", "mirror.example", "HF_ENDPOINT must be a URL"},
		{"HOME", "", "set HF_HOME"},
	} {
		hubtest.Start(t)
		t.Setenv(test[0], test[1])
		_, err := NewClient()
		wantError(t, err, test[2])
	}
}

func TestTokenOpensAGateAndStaysWithTheHub(t *testing.T) {
	for _, test := range []struct{ variable, file, failure string }{
		{"", "", "is gated: accept its terms at http"},
		{"hf_expired", hubtest.Token, "rejects your token"},
		{hubtest.Token, "hf_expired", ""},
		{"", "\ufeff" + hubtest.Token + "\r\n", ""},
	} {
		h := hubtest.Start(t)
		h.PublishGated(repo, hubtest.Files{name: content})
		t.Setenv("HF_TOKEN", test.variable)
		must(t, write(filepath.Join(os.Getenv("HOME"), ".cache/huggingface/token"), []byte(test.file)))
		c := newClient(t)
		files, err := c.List(t.Context(), repo)
		if err == nil {
			err = c.Download(t.Context(), files, quiet)
		}
		if test.failure != "" {
			wantError(t, err, test.failure)
		} else if got := h.Downloads(); err != nil || !slices.Equal(got, []hubtest.Download{{Name: name}}) {
			t.Errorf("the storage host saw %+v, %v", got, err)
		}
	}
}

func TestListLeavesOutUnsafeNames(t *testing.T) {
	files := hubtest.Files{}
	want := []string{"a.gguf", "b/c.gguf", "d e.gguf", "模型.gguf"}
	for _, name := range append(want, "../x", "/x", "b/../../x", "b//x", "./x", ".", "", "\x1b[2Jx", "x\n", "\u202ex", "\u009bx") {
		files[name] = content
	}
	hubtest.Start(t).Publish(repo, files)
	listed, err := newClient(t).List(t.Context(), repo)
	must(t, err)
	var got []string
	for _, f := range listed {
		got = append(got, f.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestListFailures(t *testing.T) {
	about := `{"sha": "` + strings.Repeat("a", 40) + `"}`
	for message, answer := range map[string]http.HandlerFunc{
		"was not found on":           http.NotFound,
		"not answer as Hugging Face": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in") },
		"named no commit":            func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"sha": "../../x"}`) },
		"stopped after 10 redirects": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) },
		`: "no\u009b2J"`: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Error-Message", "no\u009b2J")
			w.WriteHeader(http.StatusTeapot)
		},
		"over 100 pages": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Link", `</?cursor=same>; rel="next"`)
			fmt.Fprint(w, map[bool]string{true: "[]", false: about}[strings.Contains(r.URL.Path, "/tree/")])
		},
	} {
		hubtest.Start(t)
		server := httptest.NewServer(answer)
		t.Cleanup(server.Close)
		t.Setenv("HF_ENDPOINT", server.URL+"/mirror/")
		_, err := newClient(t).List(t.Context(), repo)
		wantError(t, err, message)
	}
}
