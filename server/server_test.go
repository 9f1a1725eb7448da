package server_test

import (
	"bufio"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tcserve/chat"
	"tcserve/server"
)

func errorField(t *testing.T, body, name string) string {
	t.Helper()
	value, err := chat.ParseJSON(body)
	if err != nil || value.Get("error").Get("message").Text() == "" {
		t.Fatalf("not an error in OpenAI's shape: %s", body)
	}
	return value.Get("error").Get(name).Text()
}

func TestRoutes(t *testing.T) {
	s := serve(t, says(done(chat.FinishStop)), server.Options{})
	for _, c := range []struct {
		method, path string
		status       int
		want         string
	}{
		{"GET", "/health", 200, `{"status":"ok"}`},
		{"HEAD", "/health", 200, ""},
		{"GET", "/v1/health", 200, `{"status":"ok"}`},
		{"GET", "/v1/models?limit=1000", 200, `"context_length":40960`},
		{"GET", "/models", 200, `"max_model_len":40960`},
		{"POST", "/chat/completions?beta=true", 200, `"chat.completion"`},
		{"GET", completions, 405, `takes POST, not \"GET\"`},
		{"DELETE", "/v1/models/x", 405, "takes GET, HEAD"},
		{"POST", "/v1/embeddings", 404, `no route \"/v1/embeddings\"`},
		{"GET", "/nothing", 404, `"code":"not_found"`},
	} {
		got := s.send(c.method, c.path, hello)
		if got.status != c.status || !strings.Contains(got.body, c.want) || got.header.Get("Content-Type") != "application/json" {
			t.Errorf("%s %s = %+v, want %d and %s", c.method, c.path, got, c.status, c.want)
		}
		if (got.header.Get("Allow") != "") != (c.status == 405) {
			t.Errorf("%s %s: Allow = %q", c.method, c.path, got.header.Get("Allow"))
		}
	}
}

func TestHealthGivesTheReason(t *testing.T) {
	got := serve(t, &fake{unhealthy: errors.New("rebuilding")}, server.Options{}).send("GET", "/health", "")
	if got.status != 503 || errorField(t, got.body, "message") != "rebuilding" || got.header.Get("Retry-After") == "" {
		t.Errorf("got %+v", got)
	}
}

func TestAPIKey_R68(t *testing.T) {
	s := serve(t, says(), server.Options{APIKey: "sesame"})
	for header, want := range map[string]int{
		"Authorization: Bearer sesame":  200,
		"Authorization: bearer  sesame": 200,
		"X-Api-Key: sesame":             200,
		"Authorization: Bearer sesam":   401,
		"Authorization: Bearer sesame2": 401,
		"Authorization: Basic sesame":   401,
		"Authorization: Bearer":         401,
		"Accept: */*":                   401,
	} {
		got := s.send("GET", "/v1/models", "", header)
		if got.status != want || want == 401 && errorField(t, got.body, "code") != "invalid_api_key" {
			t.Errorf("%s: got %+v, want %d", header, got, want)
		}
	}
	if got := s.send("POST", completions, hello); got.status != 401 {
		t.Errorf("a completion without the key: %+v", got)
	}
	if got := s.send("GET", "/health", ""); got.status != 200 {
		t.Errorf("/health without the key: %+v", got)
	}
}

func TestForeignPagesStayOut_R67(t *testing.T) {
	machine, _ := os.Hostname()
	s := serve(t, says(), server.Options{AllowedHosts: []string{"LLM.example:80"}, AllowedOrigins: []string{"https://Chat.example/"}})
	for header, want := range map[string]int{
		"Host: 127.0.0.1:8080":                200,
		"Host: [::1]:8080":                    200,
		"Host: LOCALHOST.":                    200,
		"Host: 192.168.1.20:8080":             200,
		"Host: llm.example:8080":              200,
		"Host: " + machine:                    200,
		"Host: other.example":                 403,
		"Host: localhost.other.example":       403,
		"Host: 127.0.0.1.other.example":       403,
		"Origin: http://localhost:3000":       200,
		"Origin: http://[::1]:3000":           200,
		"Origin: https://chat.example":        200,
		"Origin: http://chat.example":         403,
		"Origin: https://chat.example.other":  403,
		"Origin: http://192.168.1.20":         403,
		"Origin: http://localhost@other.test": 403,
		"Origin: null":                        403,
	} {
		for _, path := range []string{"/v1/models", "/health"} {
			got := s.send("GET", path, "", header)
			wantEcho, isOrigin := strings.CutPrefix(header, "Origin: ")
			if !isOrigin || want == 403 {
				wantEcho = ""
			}
			if got.status != want || got.header.Get("Access-Control-Allow-Origin") != wantEcho {
				t.Errorf("%s on %s: got %+v, want %d", header, path, got, want)
			}
		}
	}
	open := serve(t, says(), server.Options{AllowedHosts: []string{"*"}, AllowedOrigins: []string{"*"}})
	if got := open.send("GET", "/health", "", "Host: other.example", "Origin: https://other.example"); got.status != 200 {
		t.Errorf("with wildcards: %+v", got)
	}
}

func TestPreflightNeedsNoKey(t *testing.T) {
	s := serve(t, says(), server.Options{APIKey: "sesame"})
	got := s.send("OPTIONS", completions, "", "Origin: http://localhost:3000", "Access-Control-Request-Headers: authorization")
	if got.status != 204 || got.header.Get("Access-Control-Allow-Headers") != "authorization" {
		t.Errorf("from localhost: %+v", got)
	}
	if got := s.send("OPTIONS", completions, "", "Origin: https://other.example"); got.status != 403 {
		t.Errorf("from elsewhere: %+v", got)
	}
}

// raw writes the start of a request on a connection of its own, and reads the reply's head.
func (s *site) raw(start io.Reader) *http.Response {
	s.t.Helper()
	conn, _ := s.dial(s.t.Context(), "", "")
	s.t.Cleanup(func() { _ = conn.Close() })
	go func() { _, _ = io.Copy(conn, start) }()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return response
}

const postHead = "POST " + completions + " HTTP/1.1\r\nHost: localhost\r\n"

func TestLargeBodyIsRefusedUnread(t *testing.T) {
	s := serve(t, says(), server.Options{})
	for name, start := range map[string]string{
		"declared": "Content-Length: 300000000\r\n\r\n",
		"chunked":  "Transfer-Encoding: chunked\r\n\r\n11E1A300\r\n" + strings.Repeat(" ", 33<<20),
	} {
		response := s.raw(strings.NewReader(postHead + start))
		body, _ := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusRequestEntityTooLarge || !strings.Contains(errorField(t, string(body), "message"), "32 MiB") {
			t.Errorf("%s: got %d %s", name, response.StatusCode, body)
		}
	}
}

func TestCompressedBodyIsRefusedUnread(t *testing.T) {
	got := serve(t, says(), server.Options{}).send("POST", completions, hello, "Content-Encoding: gzip")
	same(t, errorField(t, got.body, "message"), `the Content-Encoding "gzip" is not supported; send the body uncompressed`)
}

func TestLargeRequestsLeaveRoomForSmallOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, says(time.Hour), server.Options{})
		heavy := `{"user":"` + strings.Repeat(",", 1<<20) + `",` + helloStream[1:] // It weighs 33 MiB.
		var responses []*http.Response
		var got []string
		try := func(body string) {
			response := s.open("POST", completions, strings.NewReader(body))
			responses, got = append(responses, response), append(got, response.Status[:3]+response.Header.Get("Retry-After"))
		}
		for _, body := range []string{heavy, heavy, heavy, heavy, helloStream} {
			try(body)
		}
		_ = responses[0].Body.Close()
		synctest.Wait()
		try(heavy)
		same(t, got, []string{"200", "200", "200", "503" + "1", "200", "200"})
	})
}

func TestStalledSenderIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		response := serve(t, says(), server.Options{}).raw(strings.NewReader(postHead + "Content-Length: 100\r\n\r\n{"))
		body, _ := io.ReadAll(response.Body)
		same(t, []any{response.StatusCode, errorField(t, string(body), "message")}, []any{400, "the request body did not arrive within 60 s"})
	})
}

func TestStalledReaderLosesItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend := says(slices.Repeat([]any{text(strings.Repeat("x", 1000)), time.Second}, 1000)...)
		serve(t, backend, server.Options{}).open("POST", completions, strings.NewReader(helloStream))
		time.Sleep(30 * time.Second)
		if backend.running.Load() != 1 {
			t.Error("a short stall ended the turn")
		}
		time.Sleep(time.Minute)
		if backend.running.Load() != 0 {
			t.Error("the turn is still running")
		}
	})
}

func TestPanicFailsOneRequest(t *testing.T) {
	s := serve(t, says(func() { panic("a secret") }), server.Options{})
	for _, body := range []string{hello, `{"model":"panic",` + hello[1:]} {
		got := s.send("POST", completions, body)
		if got.status != 500 || errorField(t, got.body, "type") != "server_error" || strings.Contains(got.body, "secret") {
			t.Errorf("%s: got %+v", body, got)
		}
	}
	if got := s.send("POST", completions, helloStream); !strings.Contains(got.body, `data: {"error":`) {
		t.Errorf("streamed: got %+v", got)
	}
	if got := s.send("GET", "/health", ""); got.status != 200 {
		t.Errorf("afterwards: %+v", got)
	}
}

func TestLogHoldsNoTextOrKey(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	const secret = "swordfish"
	tooDeep := strings.Repeat(`{"`+secret+`":`, 300) + "1" + strings.Repeat("}", 300)
	handler := server.New(says(text(secret), call("c", secret), arguments(tooDeep), callEnd, errors.New("lost")), server.Options{APIKey: secret})
	for _, s := range samples() {
		path, _, _ := strings.Cut(s.path, "?")
		for _, key := range []string{secret, secret + "2"} {
			post(handler, path+"?alt=sse&key="+key, []byte(strings.ReplaceAll(s.body, `:"a"`, `:"`+secret+`"`)))
		}
	}
	if got := log.String(); strings.Contains(got, secret) || !strings.Contains(got, "lost") || !strings.Contains(got, "256 levels") {
		t.Error(got)
	}
}
