package e2e

import (
	"errors"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"tcserve/chat"
)

// fields are a request. Unless they say otherwise it is a greeting, answered greedily, briefly
// and without thought.
type fields map[string]any

// raw is JSON that is sent as it is spelled; a Go map would sort a schema's keys.
type raw string

func (r raw) MarshalJSON() ([]byte, error) { return []byte(r), nil }

func (f fields) with(more fields) fields {
	all := fields{}
	maps.Copy(all, f)
	maps.Copy(all, more)
	return all
}

func (f fields) params() openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{Model: "any", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Hi")}}
	params.SetExtraFields(fields{"think": false, "temperature": 0, "max_tokens": 400}.with(f))
	return params
}

func list(items ...raw) raw {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return raw("[" + strings.Join(texts, ",") + "]")
}

func quote(text string) string { return chat.NewString(text).String() }

func message(role, text string) raw {
	return raw(`{"role":"` + role + `","content":` + quote(text) + `}`)
}

func tool(name, parameters string) raw {
	return raw(`{"type":"function","function":{"name":"` + name + `","parameters":` + parameters + `}}`)
}

func strictTool(name, parameters string) raw {
	return raw(`{"type":"function","function":{"name":"` + name + `","strict":true,"parameters":` + parameters + `}}`)
}

// A reply is what a client makes of a completion.
type reply struct {
	Thought, Text string
	Calls         []call
	Finish        string
	Usage         usage
}

// A call has its arguments without white space, unless they are not JSON.
type call struct{ Name, Arguments string }

type usage struct{ Prompt, Cached, Completion, Reasoning int64 }

func answer(text string) reply { return reply{Text: text, Finish: "stop"} }

func calling(calls ...call) reply { return reply{Calls: calls, Finish: "tool_calls"} }

func (r reply) after(thought string) reply {
	r.Thought = thought
	return r
}

// callIDs holds every id seen, by any test from any server.
var callIDs = map[string]bool{}

func newReply(t *testing.T, c *openai.ChatCompletion, thought string) reply {
	t.Helper()
	choice, u := c.Choices[0], c.Usage
	r := reply{
		Thought: thought, Text: choice.Message.Content, Finish: choice.FinishReason,
		Usage: usage{u.PromptTokens, u.PromptTokensDetails.CachedTokens, u.CompletionTokens, u.CompletionTokensDetails.ReasoningTokens},
	}
	for _, made := range choice.Message.ToolCalls {
		if made.ID == "" || callIDs[made.ID] || made.Type != "function" {
			t.Errorf("a call has type %q and the empty or used id %q", made.Type, made.ID)
		}
		callIDs[made.ID] = true
		if arguments, err := chat.ParseJSON(made.Function.Arguments); err == nil {
			made.Function.Arguments = arguments.String()
		}
		r.Calls = append(r.Calls, call{made.Function.Name, made.Function.Arguments})
	}
	return r
}

func reasoningOf(rawJSON string) string {
	value, _ := chat.ParseJSON(rawJSON) // A chunk may have no delta.
	return value.Get("reasoning_content").Text()
}

func (s *server) complete(t *testing.T, f fields) *openai.ChatCompletion {
	t.Helper()
	completion, err := s.client.Chat.Completions.New(t.Context(), f.params())
	must(t, err)
	return completion
}

// whole asks for a reply that is not streamed.
func (s *server) whole(t *testing.T, f fields) reply {
	t.Helper()
	completion := s.complete(t, f)
	return newReply(t, completion, reasoningOf(completion.Choices[0].Message.RawJSON()))
}

type stream = ssestream.Stream[openai.ChatCompletionChunk]

func (s *server) open(t *testing.T, f fields) *stream {
	params := f.params()
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	chunks := s.client.Chat.Completions.NewStreaming(t.Context(), params)
	t.Cleanup(func() { _ = chunks.Close() })
	return chunks
}

// streamed asks for a stream, and has the SDK put it together.
func (s *server) streamed(t *testing.T, f fields) reply {
	t.Helper()
	var all openai.ChatCompletionAccumulator
	var thought strings.Builder
	chunks := s.open(t, f)
	for chunks.Next() {
		if !all.AddChunk(chunks.Current()) {
			t.Fatalf("the SDK refused %s", chunks.Current().RawJSON())
		}
		for _, choice := range chunks.Current().Choices {
			thought.WriteString(reasoningOf(choice.Delta.RawJSON()))
		}
	}
	must(t, chunks.Err())
	return newReply(t, &all.ChatCompletion, thought.String())
}

// ask gets a scripted reply both ways, and checks that they agree.
func (s *server) ask(t *testing.T, f fields) reply {
	t.Helper()
	whole := s.whole(t, f)
	if diff := cmp.Diff(whole, s.streamed(t, f), cmpopts.IgnoreFields(usage{}, "Cached")); diff != "" {
		t.Errorf("-whole +streamed:\n%s", diff)
	}
	return whole
}

// check compares all of a scripted reply but its usage, which it returns.
func (s *server) check(t *testing.T, f fields, want reply) usage {
	t.Helper()
	got := s.ask(t, f)
	checkReply(t, got, want)
	return got.Usage
}

func checkReply(t *testing.T, got, want reply) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(reply{}, "Usage")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// refusal returns the 400 that a request must get before any of a stream.
func (s *server) refusal(t *testing.T, f fields) *openai.Error {
	t.Helper()
	err := s.open(t, f).Err()
	refusal, ok := errors.AsType[*openai.Error](err)
	if !ok || refusal.StatusCode != http.StatusBadRequest || refusal.Type != "invalid_request_error" {
		t.Fatalf("got %v, want a 400", err)
	}
	return refusal
}

// A scene is a request, what the model tries to say, and what the client must get.
type scene struct {
	name    string
	request fields
	say     string
	want    reply
}

func play(t *testing.T, scenes []scene) {
	for _, c := range scenes {
		t.Run(c.name, func(t *testing.T) { hybrid(t).say(t, c.say).check(t, c.request, c.want) })
	}
}

// tags writes a call as Qwen3.5 does.
func tags(name string, keysAndValues ...string) string {
	var text strings.Builder
	for i := 0; i < len(keysAndValues); i += 2 {
		text.WriteString("<parameter=" + keysAndValues[i] + ">\n" + keysAndValues[i+1] + "\n</parameter>\n")
	}
	return "<tool_call>\n<function=" + name + ">\n" + text.String() + "</function>\n</tool_call>"
}

// thenAnswer ends a thought.
const thenAnswer = "\n</think>\n\n"

const (
	weatherSchema = `{"type":"object","properties":{"city":{"type":"string"},"days":{"type":"integer"}},"required":["city"]}`
	writeSchema   = `{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`
)

var (
	withTools = fields{"tools": list(tool("weather", weatherSchema), tool("write", writeSchema))}
	thinking  = fields{"think": true}

	seoulTags = tags("weather", "city", "Seoul")
	seoul     = call{"weather", `{"city":"Seoul"}`}
)

func writing(text string) call { return call{"write", `{"text":` + quote(text) + `}`} }
