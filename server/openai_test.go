package server_test

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"

	"tcserve/chat"
	"tcserve/server"
)

// modes are the two ways in which the SDK gets a completion.
var modes = map[string]func(*testing.T, *openai.Client, openai.ChatCompletionNewParams) (*openai.ChatCompletion, error){
	"whole": func(t *testing.T, client *openai.Client, params openai.ChatCompletionNewParams) (*openai.ChatCompletion, error) {
		return client.Chat.Completions.New(t.Context(), params)
	},
	"streamed": func(t *testing.T, client *openai.Client, params openai.ChatCompletionNewParams) (*openai.ChatCompletion, error) {
		params.StreamOptions.IncludeUsage = openai.Bool(true)
		stream := client.Chat.Completions.NewStreaming(t.Context(), params)
		var all openai.ChatCompletionAccumulator
		for stream.Next() {
			if !all.AddChunk(stream.Current()) {
				t.Errorf("the SDK refused %s", stream.Current().RawJSON())
			}
		}
		return &all.ChatCompletion, stream.Err()
	},
}

var twoCalls = []any{
	thought("Hm."),
	call("call_a", "weather"), arguments(`{"city":`), arguments(`"서울"}`), callEnd,
	call("call_b", "time"), arguments(`{}`), callEnd, done(chat.FinishCalls),
}

func summary(c openai.ChatCompletionChoice) string {
	parts := []string{c.FinishReason, c.Message.Content}
	for _, call := range c.Message.ToolCalls {
		parts = append(parts, call.ID+" "+call.Type+" "+call.Function.Name+call.Function.Arguments)
	}
	return strings.Join(parts, "|")
}

func TestSDKReadsBothModesAlike(t *testing.T) {
	for want, steps := range map[string][]any{
		"stop|<b>é & 한\n": {thought("Hm."), text("<b>é"), text(" & 한\n"), done(chat.FinishStop)},
		"stop|":           {done(chat.FinishStop)},
		`tool_calls||call_a function weather{"city":"서울"}|call_b function time{}`: twoCalls,
		"length|Well": {text("Well"), done(chat.FinishLength)},
	} {
		for mode, complete := range modes {
			got, err := complete(t, serve(t, says(steps...), server.Options{}).sdk(), helloParams)
			if err != nil {
				t.Fatal(err)
			}
			if summary(got.Choices[0]) != want || got.Model != "real/name" {
				t.Errorf("%s: %s gave %q, want %q", mode, got.Model, summary(got.Choices[0]), want)
			}
			u := got.Usage
			counts := [...]int64{u.PromptTokens, u.PromptTokensDetails.CachedTokens, u.CompletionTokens, u.CompletionTokensDetails.ReasoningTokens, u.TotalTokens}
			if counts != [...]int64{30, 20, 7, 2, 37} {
				t.Errorf("%s: usage = %v", mode, counts)
			}
		}
	}
}

func TestCutCallCannotBeRun_R52(t *testing.T) {
	for _, c := range []struct {
		written  []any
		streamed string
	}{
		{nil, "{"},
		{[]any{arguments(`{"text":"cu`)}, `{"text":"cu`},
	} {
		s := serve(t, says(slices.Concat([]any{call("c", "write")}, c.written, []any{done(chat.FinishLength)})...), server.Options{})
		for mode, want := range map[string]string{"whole": "length|", "streamed": "length||c function write" + c.streamed} {
			same(t, summary(must(modes[mode](t, s.sdk(), helloParams)).Choices[0]), want)
		}
		same(t, chat.MustParseJSON(s.send("POST", responsesPath, `{"input":"a"}`).body).Get("output").String(), "[]")
	}
}

var headFields = regexp.MustCompile(`"id":"chatcmpl-\w{26}","created":\d+,"model":"real/name",`)

func TestWholeReplyOnTheWire_R47(t *testing.T) {
	s := serve(t, says(twoCalls...), server.Options{})
	got := s.send("POST", completions, hello).body
	want := `{"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":null,"refusal":null,` +
		`"reasoning_content":"Hm.","tool_calls":[` +
		`{"id":"call_a","type":"function","function":{"name":"weather","arguments":"{\"city\":\"서울\"}"}},` +
		`{"id":"call_b","type":"function","function":{"name":"time","arguments":"{}"}}]},"logprobs":null,"finish_reason":"tool_calls"}],` +
		`"usage":{"prompt_tokens":30,"completion_tokens":7,"total_tokens":37,` +
		`"prompt_tokens_details":{"cached_tokens":20},"completion_tokens_details":{"reasoning_tokens":2}}}`
	if diff := cmp.Diff(want, headFields.ReplaceAllString(got, "")); diff != "" {
		t.Error(diff)
	}
	if again := s.send("POST", completions, hello).body; headFields.FindString(again) == headFields.FindString(got) {
		t.Error("two replies have the same id")
	}
}

func chunkOf(delta, finish string) string {
	return `data: {"object":"chat.completion.chunk","choices":[{"index":0,"delta":` + delta + `,"finish_reason":` + finish + "}]}\n\n"
}

func TestStreamOnTheWire_R46(t *testing.T) {
	got := serve(t, says(twoCalls...), server.Options{}).send("POST", completions, helloStream)
	var want strings.Builder
	for _, delta := range []string{
		`{"role":"assistant"}`,
		`{"reasoning_content":"Hm."}`,
		`{"tool_calls":[{"index":0,"id":"call_a","type":"function","function":{"name":"weather","arguments":""}}]}`,
		`{"tool_calls":[{"index":0,"function":{"arguments":"{\"city\":"}}]}`,
		`{"tool_calls":[{"index":0,"function":{"arguments":"\"서울\"}"}}]}`,
		`{"tool_calls":[{"index":1,"id":"call_b","type":"function","function":{"name":"time","arguments":""}}]}`,
		`{"tool_calls":[{"index":1,"function":{"arguments":"{}"}}]}`,
	} {
		want.WriteString(chunkOf(delta, "null"))
	}
	want.WriteString(chunkOf("{}", `"tool_calls"`) + "data: [DONE]\n\n")
	if diff := cmp.Diff(want.String(), headFields.ReplaceAllString(got.body, "")); diff != "" {
		t.Error(diff)
	}
	if kind := got.header.Get("Content-Type"); kind != "text/event-stream" {
		t.Errorf("Content-Type = %s", kind)
	}
}

func TestLogprobsKeepPartialCharacters(t *testing.T) {
	backend := says(
		scoredText(chat.Logprob{Token: "\xc3", Value: -0.5, Top: []chat.Logprob{{Token: "a", Value: math.Inf(-1)}}}, chat.Logprob{Token: "\xa9", Value: -0.25}),
		scoredText(chat.Logprob{Token: " ", Value: -1}), done(chat.FinishStop))
	params := helloParams
	params.Logprobs = openai.Bool(true)
	for mode, complete := range modes {
		got, err := complete(t, serve(t, backend, server.Options{}).sdk(), params)
		if err != nil {
			t.Fatal(err)
		}
		var tokens []string
		for _, l := range got.Choices[0].Logprobs.Content {
			tokens = append(tokens, l.RawJSON())
		}
		if diff := cmp.Diff([]string{
			`{"token":"�","logprob":-0.5,"bytes":[195],"top_logprobs":[{"token":"a","logprob":-9999,"bytes":[97]}]}`,
			`{"token":"�","logprob":-0.25,"bytes":[169],"top_logprobs":[]}`,
			`{"token":" ","logprob":-1,"bytes":[32],"top_logprobs":[]}`,
		}, tokens); diff != "" {
			t.Errorf("%s: %s", mode, diff)
		}
	}
}

func TestRefusalsHaveTheirStatusInBothModes_R58(t *testing.T) {
	type failure struct {
		Status                     int
		Type, Code, Param, Message string
	}
	for refusal, want := range map[error]failure{
		chat.NewOverflow(50, 40):                             {400, "invalid_request_error", "context_length_exceeded", "messages", "prompt is too long: 50 tokens > 40 maximum"},
		chat.Invalidf("tools", "is odd"):                     {400, "invalid_request_error", "", "tools", "tools: is odd"},
		&chat.Error{Kind: chat.Unavailable, Message: "busy"}: {503, "server_error", "unavailable", "", "busy"},
		errors.New("broken"):                                 {500, "server_error", "", "", "broken"},
	} {
		for mode, complete := range modes {
			_, err := complete(t, serve(t, &fake{refusal: refusal}, server.Options{}).sdk(), helloParams)
			e, ok := errors.AsType[*openai.Error](err)
			if !ok || (failure{e.StatusCode, e.Type, e.Code, e.Param, e.Message}) != want {
				t.Errorf("%s: got %v, want %+v", mode, err, want)
			}
		}
	}
}

func TestBrokenReplyIsNeverASuccess(t *testing.T) {
	for name, steps := range map[string][]any{
		"an error": {text("So"), errors.New("broken")},
		"no end":   {text("So")},
	} {
		for mode, complete := range modes {
			if got, err := complete(t, serve(t, says(steps...), server.Options{}).sdk(), helloParams); err == nil {
				t.Errorf("%s, %s: got %+v", name, mode, got)
			}
		}
	}
}

func TestSDKListsModels(t *testing.T) {
	client := serve(t, says(), server.Options{APIKey: "sesame"}).sdk(option.WithAPIKey("sesame"))
	list, err := client.Models.List(t.Context())
	if err != nil || len(list.Data) != 1 || list.Data[0].ID != "real/name" {
		t.Fatalf("got %+v, %v", list, err)
	}
	for _, name := range []string{"real/name", "gpt-4o"} {
		if model, err := client.Models.Get(t.Context(), name); err != nil || model.ID != "real/name" {
			t.Errorf("%s: got %+v, %v", name, model, err)
		}
	}
}

func TestSDKCanSendAReplyBack(t *testing.T) {
	backend := says(twoCalls...)
	client := serve(t, backend, server.Options{}).sdk()
	first, err := client.Chat.Completions.New(t.Context(), helloParams)
	if err != nil {
		t.Fatal(err)
	}
	params := helloParams
	params.Messages = []openai.ChatCompletionMessageParamUnion{first.Choices[0].Message.ToParam(), openai.ToolMessage("21", "call_a")}
	params.Tools = []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{Name: "time", Strict: openai.Bool(true)})}
	params.ToolChoice = openai.ToolChoiceOptionFunctionToolChoice(openai.ChatCompletionNamedToolChoiceFunctionParam{Name: "time"})
	if _, err := client.Chat.Completions.New(t.Context(), params); err != nil {
		t.Fatal(err)
	}
	want := &chat.Request{
		Model: "any",
		Messages: []chat.Message{
			{Role: chat.Assistant, Calls: []chat.Call{{ID: "call_a", Name: "weather", Arguments: `{"city":"서울"}`}, {ID: "call_b", Name: "time", Arguments: "{}"}}},
			{Role: chat.ToolResult, Text: "21", CallID: "call_a"},
		},
		Tools:      []chat.Tool{{Name: "time", Strict: true}},
		ToolChoice: chat.ToolChoice{Mode: chat.ToolsRequired, Names: []string{"time"}},
	}
	if diff := cmp.Diff(want, backend.request.Load(), cmp.AllowUnexported(chat.JSON{})); diff != "" {
		t.Error(diff)
	}
}

func TestEmptyStreamedAnswerIsNotNull(t *testing.T) {
	got := serve(t, says(thought("a"), done(chat.FinishStop)), server.Options{}).send("POST", completions, helloStream)
	if !strings.Contains(got.body, `"content":""`) {
		t.Error(got.body)
	}
}
