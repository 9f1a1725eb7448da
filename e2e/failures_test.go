package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"tcserve/chat"
	"tcserve/internal/scripted"
	"tcserve/internal/testmodel"
)

func TestRefusalsNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		request     fields
		param, says string
	}{
		{fields{"temperature": 3}, "temperature", "0 to 2"},
		{fields{"n": 2}, "n", "not supported"},
		{fields{"logit_bias": map[string]int{"99999999": 1}}, "logit_bias", "99999999"},
		{fields{"grammar": "root ::= other"}, "grammar", "other"},
		{fields{"tool_choice": "required"}, "tool_choice", "tool"},
		{withTools.with(fields{"tool_choice": raw(`{"type":"function","function":{"name":"gone"}}`)}), "tool_choice", "gone"},
		{fields{"tools": list(tool("twice", "{}"), tool("twice", "{}"))}, "tools", "twice"},
		{fields{"tools": list(strictTool("odd", oneArgument(`{"$ref":"#/gone"}`)))}, "tools", "odd.*/properties/x|/properties/x.*odd"},
		{fields{"response_format": raw(`{"type":"json_schema","json_schema":{"strict":true,"schema":{"type":"thing"}}}`)}, "response_format", "type name"},
		{fields{"chat_template_kwargs": raw(`{"messages":[]}`)}, "chat_template_kwargs", "messages"},
	} {
		t.Run(c.param, func(t *testing.T) {
			if got := hybrid(t).refusal(t, c.request); !strings.HasPrefix(got.Param, c.param) || !regexp.MustCompile(c.says).MatchString(got.Message) {
				t.Errorf("got %q in %q, want %q", got.Message, got.Param, c.says)
			}
		})
	}
	hybrid(t).checkServing(t)
}

func TestUnknownFieldIsLoggedOnce(t *testing.T) {
	s := hybrid(t).say(t, "Yes.")
	s.check(t, fields{"brand_new": true}, answer("Yes."))
	s.awaitLog(t, 0, "brand_new")
	if n := strings.Count(s.log(), "brand_new"); n != 1 {
		t.Errorf("it was logged %d times", n)
	}
}

func (s *server) window(t *testing.T) (tokens int) {
	t.Helper()
	models, err := s.client.Models.List(t.Context())
	must(t, err)
	_, err = fmt.Sscan(chat.MustParseJSON(models.Data[0].RawJSON()).Get("context_length").Text(), &tokens)
	must(t, err)
	if name := s.complete(t, fields{"max_tokens": 1}).Model; name != models.Data[0].ID || name == "any" {
		t.Errorf("%q is listed, but %q answers", models.Data[0].ID, name)
	}
	return tokens
}

func TestPromptIsNeverTrimmed_R57(t *testing.T) {
	if byDefault, asked := hybrid(t).window(t), small(t).window(t); byDefault < 32768 || asked != smallWindow {
		t.Errorf("the windows are %d and %d", byDefault, asked)
	}
	s := small(t).say(t, "one two three four five six")
	words := func(n int64) fields {
		return fields{"messages": list(message("user", "Hi"+strings.Repeat(" a", int(n)))), "max_tokens": 32000}
	}
	overhead := s.whole(t, words(0)).Usage.Prompt

	got := s.refusal(t, words(1000))
	if want := fmt.Sprintf(`^prompt is too long: %d tokens > 51[12] maximum$`, 1000+overhead); got.Code != "context_length_exceeded" || !regexp.MustCompile(want).MatchString(got.Message) {
		t.Errorf("got %s: %s", got.Code, got.Message)
	}
	if u := s.check(t, words(smallWindow-overhead-3), reply{Text: "one two three", Finish: "length"}); u.Prompt+u.Completion != smallWindow {
		t.Errorf("a full window holds %+v", u)
	}
}

func TestToolResultOfOneLongWord(t *testing.T) {
	request := func(unit string) fields {
		word := strings.Repeat(unit, 100_000/len(unit))
		return withTools.with(fields{"messages": list(message("user", "Go."), pastCall("reasoning", seoul.Arguments), result(word))})
	}
	// The first two are few enough tokens to read quickly.
	for _, unit := range []string{"-", "information"} {
		if got := hybrid(t).say(t, "Read.").whole(t, request(unit)); got.Text != "Read." {
			t.Errorf("%s: got %+v", unit, got)
		}
	}
	for _, unit := range []string{"a", "7", "한", "xQ"} {
		if got := small(t).refusal(t, request(unit)); got.Code != "context_length_exceeded" {
			t.Errorf("%s: got %s", unit, got.Message)
		}
	}
	small(t).checkServing(t)
}

// begin returns a stream that has begun its answer, and is far from the end.
func (s *server) begin(t *testing.T) *stream {
	t.Helper()
	chunks := s.open(t, fields{"grammar": "root ::= [a-z ]{1000000}", "temperature": 2, "max_tokens": nil})
	for chunks.Next() {
		if chunks.Current().Choices[0].Delta.Content != "" {
			return chunks
		}
	}
	t.Fatalf("the stream ended without any text: %v", chunks.Err())
	return nil
}

func checkFails(t *testing.T, chunks *stream, want string) {
	t.Helper()
	for chunks.Next() {
		if chunk := chunks.Current(); len(chunk.Choices) == 0 || chunk.Choices[0].FinishReason != "" {
			t.Errorf("the stream finished with %s", chunk.RawJSON())
		}
	}
	if err := chunks.Err(); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the stream ended with %v, want %q", err, want)
	}
}

func TestDisconnectFreesTheSlot_R51(t *testing.T) {
	s := hybrid(t)
	for range 6 { // More than there are slots.
		from := len(s.log())
		must(t, s.begin(t).Close())
		s.awaitLog(t, from, "cancelled")
	}
	s.checkServing(t)
}

func TestFailedDecodeFailsOnlyRunningRequests(t *testing.T) {
	s := hybrid(t)
	first, second := s.begin(t), s.begin(t)
	s.follow(t, scripted.Script{FailDecodes: 1})
	checkFails(t, first, "server_error")
	checkFails(t, second, "server_error")
	s.checkServing(t)
}

func TestSignalEndsItCleanly(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
		s := start(t, hybridModel)
		running := s.begin(t)
		must(t, s.command.Process.Signal(signal))
		checkFails(t, running, "shutting down")
		if code := s.exitCode(t); code != 0 {
			t.Errorf("%v: exit code %d:\n%s", signal, code, s.log())
		}
	}
}

func TestBadStartGetsOneLine(t *testing.T) {
	model := testmodel.Path(t, hybridModel)
	content, err := os.ReadFile(model)
	must(t, err)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	file := func(content []byte) []string { return []string{"--model", writeFile(t, "m.gguf", string(content))} }

	for _, c := range []struct {
		name  string
		flags []string
		want  string
	}{
		{"no model", nil, "--model"},
		{"flags at odds", []string{"--model", model, "--cache-type-v", "q8_0", "--flash-attn", "off"}, "needs flash attention"},
		{"one name twice", []string{"--model", model, "--model", model}, "two models.*--alias"},
		{"broken second model", append([]string{"--model", model}, file(content[:1000])...), "m.gguf.*(cut|incomplete)"},
		{"missing", []string{"--model", filepath.Join(t.TempDir(), "m.gguf")}, "m.gguf.*no such file"},
		{"folder", []string{"--model", t.TempDir()}, "folder"},
		{"empty", file(nil), "m.gguf.*(empty|not a GGUF)"},
		{"not GGUF", file([]byte("<html>Not found</html>")), "m.gguf.*not a GGUF"},
		{"cut in the header", file(content[:1000]), "m.gguf.*(cut|incomplete)"},
		{"cut in the weights", file(content[:len(content)-1000]), "m.gguf.*(cut|incomplete)"},
		{"port in use", []string{"--model", model, "--port", port}, port + ".*in use"},
		{"unknown flag", []string{"--jinja", "--model", model}, "unknown flag: --jinja"},
		{"broken template R26", []string{"--model", model, "--chat-template-file", writeFile(t, "t.jinja", "a\n{{ b[ }}")}, "line 2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := launch(t, c.flags...)
			t.Cleanup(p.kill)
			if code := p.exitCode(t); code != 1 || strings.Count(p.log(), "\n") != 1 || !regexp.MustCompile(c.want).MatchString(p.log()) {
				t.Errorf("exit code %d, want 1 and %q:\n%s", code, c.want, p.log())
			}
		})
	}
}

func TestFlagsGuardTheServer_R67(t *testing.T) {
	s := small(t)
	got := [...]int{
		s.status(t, "/health", nil),
		s.status(t, "/v1/models", nil),
		s.status(t, "/health", func(r *http.Request) { r.Host = "other.example" }),
		s.status(t, "/health", func(r *http.Request) { r.Header.Set("Origin", "https://other.example") }),
	}
	if want := [...]int{200, 401, 403, 403}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
