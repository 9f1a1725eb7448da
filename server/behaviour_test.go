package server_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"tcserve/chat"
	"tcserve/server"
	"tcserve/server/wire"
)

// A behaviour holds in every API that can express it, streamed or not.
type behaviour struct {
	name    string
	except  string // The APIs that cannot.
	ask     ask
	steps   []any // What the model does. By default it says "Hi".
	refusal error
	check   func(trial)
}

// A trial is one run of a behaviour.
type trial struct {
	*testing.T
	dialect
	again   func() outcome
	request *chat.Request // The last that the backend got.
	got     outcome
	err     error
	silence time.Duration // The longest wait for a byte.
}

var (
	lookingUp = []any{
		thought("\nTwo "), thought("cities.\n"), text("Looking"), text("…"),
		call("call_1", toolName), arguments(`{"city":`), arguments(`"서울"}`), callEnd,
		call("call_2", "clock"), arguments(`{}`), callEnd, done(chat.FinishCalls),
	}
	calling = chat.Message{Role: chat.Assistant, Reasoning: "\nTwo cities.\n", Text: "Looking…", Calls: []chat.Call{
		{ID: "call_1", Name: toolName, Arguments: `{"city":"서울"}`}, {ID: "call_2", Name: "clock", Arguments: `{}`},
	}}
	asking = chat.Message{Role: chat.User, Text: question}
)

var behaviours = []behaviour{
	{name: "text", ask: ask{system: "Be brief."}, check: func(t trial) {
		t.equal(t.request.Messages, []chat.Message{{Role: chat.System, Text: "Be brief."}, asking})
		t.replied(chat.Message{Text: "Hi"}, false)
		t.equal(t.got.Model, "real/name")
	}},
	{name: "exact usage_R58", check: func(t trial) {
		want := done(0).Usage
		if t.name == "ollama" { // It has no count of the thought.
			want.Reasoning = 0
		}
		t.equal(t.got.Usage, want)
	}},
	{name: "unique ids", except: "ollama", check: func(t trial) {
		t.equal(t.got.ID != "" && t.got.ID != t.again().ID, true)
	}},
	{name: "thought, text and parallel calls", ask: ask{tools: true, think: new(true)}, steps: lookingUp, check: func(t trial) {
		t.replied(calling, false)
		tool := t.request.Tools[0]
		t.equal([]any{tool.Name, tool.Description, tool.Strict, t.request.SingleCall}, []any{toolName, toolAbout, false, false})
		t.equal(tool.Parameters.Get("properties").Get("city").Get("type").Text(), "string")
	}},
	{name: "a reply comes back unchanged after a restart", ask: ask{tools: true, think: new(true), answered: true}, steps: lookingUp, check: cameBack},
	{name: "strict", except: "ollama", ask: ask{tools: true, strict: true}, check: func(t trial) {
		t.equal(t.request.Tools[0].Strict, true)
		t.equal(convert[any](t.request.Tools[0].Parameters.String()), convert[any](citySchema))
	}},
	choosing("no call", chat.ToolChoice{Mode: chat.ToolsNone}),
	choosing("any call", chat.ToolChoice{Mode: chat.ToolsRequired}),
	choosing("a named call", chat.ToolChoice{Mode: chat.ToolsRequired, Names: []string{toolName}}),
	{name: "one call at most", except: "gemini ollama", ask: ask{tools: true, single: true}, check: func(t trial) {
		t.equal(t.request.SingleCall, true)
	}},
	{name: "structured output", ask: ask{schema: true}, check: func(t trial) {
		t.equal([]any{t.request.Answer.Schema.String(), t.request.Answer.Strict}, []any{citySchema, true})
	}},
	{name: "thinking on", ask: ask{think: new(true)}, check: func(t trial) { t.thinks(true) }},
	{name: "thinking off", ask: ask{think: new(false)}, check: func(t trial) { t.thinks(false) }},
	{name: "no thought for a title", ask: ask{system: "You are a title generator. Be brief.", think: new(true)}, check: func(t trial) { t.thinks(false) }},
	{name: "sampling", ask: ask{tuned: true}, check: func(t trial) {
		t.equal([]any{t.request.Sampling, t.request.MaxTokens}, []any{chat.Sampling{Temperature: new(0.5)}, 99})
	}},
	{name: "stop strings", except: "responses", ask: ask{stop: true}, check: func(t trial) { t.equal(t.request.Stop, []string{stopWord}) }},
	{name: "billing line_R29", ask: ask{system: "x-anthropic-billing-header: cc_version=2.1.a3f;\nBe brief."}, check: func(t trial) {
		t.equal(t.request.Messages[0].Text, "Be brief.")
	}},
	{name: "an empty reply", steps: []any{done(chat.FinishStop)}, check: func(t trial) { t.replied(chat.Message{}, false) }},
	{name: "cut text", steps: []any{text("Once"), done(chat.FinishLength)}, check: func(t trial) { t.replied(chat.Message{Text: "Once"}, true) }},
	{
		name: "a cut call is never run_R52", ask: ask{tools: true}, steps: slices.Concat(lookingUp[:9], []any{arguments(`{"zone":"A`), done(chat.FinishLength)}),
		check: func(t trial) {
			t.replied(chat.Message{Reasoning: calling.Reasoning, Text: calling.Text, Calls: calling.Calls[:1]}, true)
		},
	},
	{name: "keep-alives change nothing_R51", ask: ask{tools: true, think: new(true), answered: true}, steps: slowly(lookingUp), check: func(t trial) {
		t.replied(calling, false)
		cameBack(t)
		t.equal(t.silence, wire.KeepAliveInterval)
	}},
	{name: "a new image is refused", ask: ask{image: true}, check: func(t trial) {
		t.failed("image input is not supported")
		t.equal([]any{t.refused().status, t.request == nil}, []any{400, true})
	}},
	{name: "overflow_R58", refusal: chat.NewOverflow(50000, 40960), check: func(t trial) {
		t.equal(t.refused().Error(), refusal{400, t.overflow, "prompt is too long: 50000 tokens > 40960 maximum"}.Error())
	}},
	{name: "loading", refusal: &chat.Error{Kind: chat.Unavailable, Message: "loading"}, check: func(t trial) {
		t.equal(t.refused().Error(), refusal{503, t.unavailable, "loading"}.Error())
	}},
	{name: "a wrong key", ask: ask{key: "wrong"}, check: func(t trial) {
		t.equal([]any{t.refused().status, t.refused().kind}, []any{401, t.unauthorized})
	}},
	{name: "a failure is never a success", steps: []any{text("Once"), errors.New("decode failed")}, check: func(t trial) { t.failed("decode failed") }},
	{name: "nor is a late one", steps: []any{time.Minute, errors.New("decode failed")}, check: func(t trial) { t.failed("") }},
}

func choosing(name string, choice chat.ToolChoice) behaviour {
	return behaviour{name: name, except: "ollama", ask: ask{tools: true, choice: choice}, check: func(t trial) {
		t.equal([]any{t.request.ToolChoice, len(t.request.Tools)}, []any{choice, 1})
	}}
}

func cameBack(t trial) {
	want := []chat.Message{asking, calling, {Role: chat.ToolResult, CallID: "call_1", Text: toolName}, {Role: chat.ToolResult, CallID: "call_2", Text: "clock"}}
	t.equal(t.request.Messages, want, cmpopts.IgnoreFields(chat.Message{}, "Name"))
}

// slowly puts a long wait before each step.
func slowly(steps []any) (slow []any) {
	for _, step := range steps {
		slow = append(slow, 25*time.Second, step)
	}
	return slow
}

func TestBehaviours(t *testing.T) {
	for _, b := range behaviours {
		for _, d := range dialects {
			for _, streamed := range []bool{false, true} {
				if !strings.Contains(b.except, d.name) {
					t.Run(fmt.Sprintf("%s/%s/streamed=%t", b.name, d.name, streamed), func(t *testing.T) {
						synctest.Test(t, func(t *testing.T) { b.try(t, d, streamed) })
					})
				}
			}
		}
	}
}

func (b behaviour) try(t *testing.T, d dialect, streamed bool) {
	const key = "sesame"
	backend := &fake{steps: b.steps, refusal: b.refusal}
	if b.steps == nil {
		backend.steps = []any{text("Hi"), done(chat.FinishStop)}
	}
	s := serve(t, backend, server.Options{APIKey: key})
	clock := &stopwatch{RoundTripper: s.client.Transport}
	s.client.Transport = clock
	if b.ask.streamed = streamed; b.ask.key == "" {
		b.ask.key = key
	}
	got, err := d.talk(s, b.ask)
	b.check(trial{T: t, dialect: d, request: backend.request.Load(), got: got, err: err, silence: clock.longest, again: func() outcome {
		got, _ := d.talk(s, b.ask)
		return got
	}})
}

func (t trial) equal(got, want any, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("(-want +got), after the error %v:\n%s", t.err, diff)
	}
}

func (t trial) replied(want chat.Message, cut bool) {
	t.Helper()
	t.equal([]any{t.got.Reasoning, t.got.Text, t.got.Calls, t.got.Cut, t.err}, []any{want.Reasoning, want.Text, want.Calls, cut, nil})
}

func (t trial) thinks(want bool) {
	t.Helper()
	switch thinking := t.request.Thinking; {
	case thinking.Enabled != nil:
		t.equal(*thinking.Enabled, want)
	default:
		t.equal(string(thinking.Effort), string(efforts[want]))
	}
}

func (t trial) refused() refusal {
	t.Helper()
	r, ok := errors.AsType[refusal](t.err)
	if !ok {
		t.Fatalf("got %+v and %v, want a refusal", t.got, t.err)
	}
	return r
}

func (t trial) failed(cause string) {
	t.Helper()
	if t.err == nil || !strings.Contains(t.err.Error(), cause) {
		t.Errorf("got %+v and %v, want the error %q", t.got, t.err, cause)
	}
}

// A stopwatch finds a client's longest wait, for headers or for more of a body.
type stopwatch struct {
	http.RoundTripper
	longest time.Duration
}

func (s *stopwatch) waitedSince(start time.Time) { s.longest = max(s.longest, time.Since(start)) }

func (s *stopwatch) RoundTrip(r *http.Request) (*http.Response, error) {
	defer s.waitedSince(time.Now())
	response, err := s.RoundTripper.RoundTrip(r)
	if err == nil {
		response.Body = timedBody{response.Body, s}
	}
	return response, err
}

type timedBody struct {
	io.ReadCloser
	clock *stopwatch
}

func (b timedBody) Read(p []byte) (int, error) {
	defer b.clock.waitedSince(time.Now())
	return b.ReadCloser.Read(p)
}
