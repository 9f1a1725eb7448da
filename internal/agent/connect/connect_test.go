package connect

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"tcserve/internal/agent/agenttest"
)

func TestChoosesTheModel(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	server := agenttest.NewServer(t)
	for model, want := range map[string]string{
		"": "fake 4096", "Other": "other 0", "models/other.gguf": "other 0",
		"nope": `the server has no model "nope"; it has fake, other`,
	} {
		c, err := Open(t.Context(), Options{URL: server.URL, Model: model})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(c.Model.Name, " ", c.Model.Window)
		}
		if got != want {
			t.Errorf("%q: got %s", model, got)
		}
	}
}

func TestAnAliasNamesTheModel(t *testing.T) {
	bare := strings.TrimSuffix(agenttest.NewServer(t).URL, "v1")
	if c, err := Attach(t.Context(), Options{URL: bare, Model: "org/repo:Q8_0", Alias: "other"}); err != nil || c.Model.Name != "other" || c.IsDefault {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestTheWindowIsThatOfTheLoadedModel(t *testing.T) {
	var shrunk atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("POST /tokenize", func(http.ResponseWriter, *http.Request) { shrunk.Store(3072) })
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"data": [{"id": "a"}, {"id": "b", "owned_by": "tcserve", "context_length": %d}]}`, 4096-shrunk.Load())
	})
	web := httptest.NewServer(mux)
	defer web.Close()
	c, err := Attach(t.Context(), Options{URL: web.URL})
	if err == nil {
		err = c.Switch(t.Context(), "b")
	}
	if err != nil || c.Model.Window != 1024 || c.IsDefault {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestBadURLs(t *testing.T) {
	for _, address := range []string{"127.0.0.1:8080", "localhost:8080", "ftp://localhost", "http://", "http://me:sesame@localhost", "http://localhost?a"} {
		if _, err := ParseURL(address); err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestWaitsForLoadingAndSendsOnlyItsOwnKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sesame")
	var loaded atomic.Bool
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer sesame":
			http.Error(w, "Who?", http.StatusUnauthorized)
		case !loaded.Swap(true):
			http.Error(w, `{"error": {"message": "loading"}}`, http.StatusServiceUnavailable)
		default:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"data": [{"id": "m", "meta": {"n_ctx": 512}}]}`)
		}
	}))
	defer web.Close()
	if _, err := Open(t.Context(), Options{URL: web.URL}); err == nil || !strings.Contains(err.Error(), "--api-key") {
		t.Errorf("without a key: %v", err)
	}
	if c, err := Open(t.Context(), Options{URL: web.URL, Key: "sesame"}); err != nil || c.Model.Window != 512 {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestAServerNeedsNoListIfItsModelIsNamed(t *testing.T) {
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	if c, err := Attach(t.Context(), Options{URL: web.URL, Model: "m"}); err != nil || c.Model.Name != "m" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestServerFlagsAreNotDropped(t *testing.T) {
	_, err := Open(t.Context(), Options{URL: agenttest.NewServer(t).URL, ServerFlags: []string{"--ctx-size", "999"}})
	if err == nil || !strings.Contains(err.Error(), "no effect") {
		t.Errorf("got %v", err)
	}
}
