package e2e

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

// A wireFormat spells a streamed request of one text and some strict tools.
type wireFormat struct{ path, body, tool string }

var wireFormats = map[string]wireFormat{
	"chat":      {"/v1/chat/completions", `{"stream":true,"messages":[{"role":"user","content":%s}],"tools":%s}`, `{"function":{"name":"t%d","strict":true,"parameters":%s}}`},
	"responses": {"/v1/responses", `{"stream":true,"input":%s,"tools":%s}`, `{"type":"function","name":"t%d","strict":true,"parameters":%s}`},
	"messages":  {"/v1/messages", `{"stream":true,"messages":[{"role":"user","content":%s}],"tools":%s}`, `{"name":"t%d","strict":true,"input_schema":%s}`},
	"ollama":    {"/api/chat", `{"messages":[{"role":"user","content":%s}],"tools":%s}`, `{"function":{"name":"t%d","strict":true,"parameters":%s}}`},
	"gemini": {
		"/v1beta/models/any:streamGenerateContent?alt=sse",
		`{"toolConfig":{"functionCallingConfig":{"mode":"VALIDATED"}},"contents":{"parts":{"text":%s}},"tools":{"functionDeclarations":%s}}`,
		`{"name":"t%d","parametersJsonSchema":%s}`,
	},
}

func (f wireFormat) request(text string, schemas ...string) io.Reader {
	tools := make([]raw, len(schemas))
	for i, schema := range schemas {
		tools[i] = raw(fmt.Sprintf(f.tool, i, schema))
	}
	return strings.NewReader(fmt.Sprintf(f.body, quote(text), list(tools...)))
}

// offer posts a body with the key in its URL, and leaves the reply unread.
func (s *server) offer(t *testing.T, path string, body io.Reader) *http.Response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+path, body)
	must(t, err)
	query := request.URL.Query()
	query.Set("key", apiKey)
	request.URL.RawQuery = query.Encode()
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// verdict returns a response's status and Retry-After, with the body of a refusal.
func verdict(response *http.Response) string {
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return "200"
	}
	body, _ := io.ReadAll(response.Body) // What arrived is judged.
	return fmt.Sprint(response.StatusCode, " ", response.Header.Values("Retry-After"), " ", string(body))
}

// referenceBomb has 4 to the power of 60 leaves when its references are followed.
func referenceBomb() string {
	levels := []string{`"d60":{"type":"string"}`}
	for i := range 60 {
		next := fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)
		levels = append(levels, fmt.Sprintf(`"d%d":{"type":"object","properties":{"a":%s,"b":%[2]s,"c":%[2]s,"d":%[2]s}}`, i, next))
	}
	return `{"$ref":"#/$defs/d0","$defs":{` + strings.Join(levels, ",") + `}}`
}

func TestExtremeRequestsEndNothing_R69(t *testing.T) {
	var manyTools []string
	for i := range 500 {
		manyTools = append(manyTools, fmt.Sprintf(`{"required":["p%d"]}`, i))
	}
	s := hybrid(t)
	for _, c := range []struct {
		name, text string
		schemas    []string
		want       string
	}{
		{"nesting", "Hi", []string{strings.Repeat(`{"items":`, 200_000) + "{}" + strings.Repeat("}", 200_000)}, "^400 .*256 levels"},
		{"a million values", "Hi", []string{`{"enum":[` + strings.Repeat("0,", 1_000_000) + "0]}"}, "^413 .*1000000"},
		{"a bomb of references", "Hi", []string{referenceBomb()}, "^200"},
		{"a cycle of references", "Hi", []string{oneArgument(`{"$ref":"#/properties/x"}`)}, `^400 .*tools.*t0.*\$ref`},
		{"nested repeats", "Hi", []string{oneArgument(`{"type":"string","pattern":"^((((a*){1000}){1000}){1000})*$"}`)}, "^200"},
		{"500 tools", "Hi", manyTools, "^200"},
		{"one word", strings.Repeat("a", 8_000_000), nil, "^400 .*prompt is too long"},
	} {
		for api, format := range wireFormats {
			if got := verdict(s.offer(t, format.path, format.request(c.text, c.schemas...))); !regexp.MustCompile(c.want).MatchString(got) {
				t.Errorf("%s on %s: got %.300s, want %s", c.name, api, got, c.want)
			}
		}
	}
	s.checkServing(t)
}

func TestFullQueueRefusesBeforeAnyHeader(t *testing.T) {
	const places = 256
	s := start(t, hybridModel)
	var endless []*http.Response
	for range places {
		endless = append(endless, s.offer(t, "/v1/completions", strings.NewReader(`{"stream":true,"prompt":"a","max_tokens":-1,"temperature":2,"grammar":"root ::= [a-z ]{1000000}"}`)))
	}
	for api, format := range wireFormats {
		if got := verdict(s.offer(t, format.path, format.request("Hi"))); !strings.HasPrefix(got, "503 [1] ") || !strings.Contains(got, fmt.Sprint(places)) {
			t.Errorf("%s: got %s", api, got)
		}
	}
	for _, response := range endless {
		if got := verdict(response); got != "200" {
			t.Errorf("a request with a place got %s", got)
		}
	}
	format := wireFormats["chat"]
	s.await(t, "a free place", func() bool { return verdict(s.offer(t, format.path, format.request("Hi"))) == "200" })
}

func TestLogHoldsNoTextOrKey(t *testing.T) {
	const secret = "swordfish"
	s := start(t, hybridModel, "--verbose", "--api-key", apiKey).say(t, secret)
	for _, format := range wireFormats {
		for _, schema := range []string{`{"description":"` + secret + `"}`, `{"type":"` + secret + `"}`} {
			_, err := io.Copy(io.Discard, s.offer(t, format.path, format.request(secret, schema)).Body)
			must(t, err)
		}
	}
	s.await(t, "a line for each reply", func() bool { return strings.Count(s.log(), "outcome=") >= len(wireFormats) })
	if log := s.log(); strings.Contains(log, secret) || strings.Contains(log, apiKey) {
		t.Error(log)
	}
}
