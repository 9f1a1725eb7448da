package server_test

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/google/go-cmp/cmp"
	"github.com/ollama/ollama/api"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/respjson"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"tcserve/chat"
	"tcserve/server"
)

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// namedEvents returns a stream's events, each of which must be named after its type.
func namedEvents(t *testing.T, body string) []chat.JSON {
	t.Helper()
	var events []chat.JSON
	for frame := range strings.SplitSeq(strings.TrimSpace(body), "\n\n") {
		name, data, _ := strings.Cut(frame, "\ndata: ")
		events = append(events, chat.MustParseJSON(data))
		same(t, name, "event: "+events[len(events)-1].Get("type").Text())
	}
	return events
}

func TestMessageBlocksOnTheWire_R48(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, says(11*time.Second, thought(" hm?>"), call("c", "f"), arguments(`{}`), callEnd, 11*time.Second, done(chat.FinishCalls)), server.Options{})
		body := `{'stream':true,'thinking':{'type':'adaptive'},'safeguards':[{'type':'dangerous_tool_use'}],'messages':[{'role':'user','content':'a'}]}`
		stream := s.send("POST", messagesPath+"?beta=true", doubleQuoted(body)).body
		events := namedEvents(t, stream)
		same(t, events[0].Get("message").Get("usage").Get("input_tokens").Text(), "30")
		var got []string
		for _, e := range events[1:] {
			got = append(got, strings.ReplaceAll(e.String(), `"`, ""))
		}
		same(t, got, []string{
			"{type:content_block_start,index:0,content_block:{type:thinking,thinking:,signature:}}",
			"{type:content_block_delta,index:0,delta:{type:thinking_delta,thinking:}}",
			"{type:content_block_delta,index:0,delta:{type:thinking_delta,thinking: hm?>}}",
			"{type:content_block_delta,index:0,delta:{type:signature_delta,signature:" + carrier + "}}",
			"{type:content_block_stop,index:0}",
			"{type:content_block_start,index:1,content_block:{type:tool_use,id:c,name:f,input:{}}}",
			"{type:content_block_delta,index:1,delta:{type:input_json_delta,partial_json:{}}}",
			"{type:content_block_delta,index:1,delta:{type:input_json_delta,partial_json:}}",
			"{type:content_block_stop,index:1}",
			"{type:message_delta,delta:{stop_reason:tool_use,stop_sequence:null},usage:{input_tokens:10,cache_read_input_tokens:20," +
				"cache_creation_input_tokens:0,output_tokens:7,output_tokens_details:{thinking_tokens:2}}}",
			"{type:message_stop}",
		})
		same(t, strings.Contains(stream, "safeguard"), false)
	})
}

func TestMessageNamesItsStopSequence(t *testing.T) {
	s := serve(t, says(text("A"), chat.Event{Kind: chat.Done, Finish: chat.FinishStop, Stop: stopWord}), server.Options{})
	for _, streamed := range []bool{false, true} {
		m := must(sendMessages(s, ask{streamed: streamed}, messagesParams(ask{stop: true})))
		same(t, fmt.Sprint(m.StopReason, " ", m.StopSequence), "stop_sequence END")
	}
}

func TestMessageOfNoTokensOnlyWarmsTheCache(t *testing.T) {
	backend := says(text("A"), done(chat.FinishStop))
	params := messagesParams(ask{})
	params.MaxTokens = 0
	for _, streamed := range []bool{false, true} {
		m := must(sendMessages(serve(t, backend, server.Options{}), ask{streamed: streamed}, params))
		same(t, fmt.Sprintf("%v %s %d %d", m.Content, m.StopReason, m.Usage.CacheReadInputTokens, m.Usage.OutputTokens), "[] max_tokens 20 0")
		same(t, backend.request.Load().MaxTokens, 1)
	}
}

func TestSystemMessageSetsTheEffort(t *testing.T) {
	backend := says(done(chat.FinishStop))
	body := `{'thinking':{'type':'adaptive'},'output_config':{'effort':'high'},'messages':[{'role':'system','output_config':{'effort':'max'}},
		{'role':'system','content':[],'output_config':{'effort':'low'}},{'role':'user','content':'a'},{'role':'system','content':'b'}]}`
	if got := serve(t, backend, server.Options{}).send("POST", messagesPath, doubleQuoted(body)); got.status != 200 {
		t.Fatal(got.body)
	}
	same(t, backend.request.Load().Thinking.Effort, chat.EffortLow)
}

func TestModelSeesInputExamples(t *testing.T) {
	backend := says(done(chat.FinishStop))
	body := `{'tools':[{'name':'f','description':'d','input_examples':[{'a':1}]}],'messages':[{'role':'user','content':'a'}]}`
	serve(t, backend, server.Options{}).send("POST", messagesPath, doubleQuoted(body))
	same(t, backend.request.Load().Tools[0].Description, "d\n\nExample inputs: [{\"a\":1}]")
}

// missingFields lists the fields that the SDK marks as required, and that a value of it lacks.
func missingFields(value any) (missing []string) {
	v := reflect.ValueOf(value)
	for field := range v.Type().Fields() {
		if field.Tag.Get("api") == "required" && !v.FieldByName("JSON").FieldByName(field.Name).Interface().(respjson.Field).Valid() {
			missing = append(missing, v.Type().Name()+"."+field.Name)
		}
	}
	return missing
}

func TestResponseEventsArePairedAndComplete_R49(t *testing.T) {
	s := serve(t, says(thought("a"), text("b"), call("c", "f"), arguments("{}"), callEnd, call("d", "patch"), arguments(`{"input":""}`), callEnd, done(chat.FinishCalls)), server.Options{})
	var got, missing []string
	var items []chat.JSON
	events := namedEvents(t, s.send("POST", responsesPath, doubleQuoted(`{'input':'a','stream':true,'tools':[{'type':'custom','name':'patch'}]}`)).body)
	for i, e := range events {
		event := convert[responses.ResponseStreamEventUnion](e.String())
		same(t, event.SequenceNumber, int64(i))
		got, missing = append(got, strings.TrimPrefix(event.Type, "response.")+e.Get("output_index").Text()), append(missing, missingFields(event.AsAny())...)
		if event.Type == "response.output_item.done" {
			items, missing = append(items, e.Get("item")), append(missing, missingFields(event.Item.AsAny())...)
		}
	}
	same(t, missing, []string(nil))
	same(t, got, strings.Fields(`created in_progress
		output_item.added0 reasoning_summary_part.added0 reasoning_summary_text.delta0 reasoning_summary_text.done0 reasoning_summary_part.done0 output_item.done0
		output_item.added1 content_part.added1 output_text.delta1 output_text.done1 content_part.done1 output_item.done1
		output_item.added2 function_call_arguments.delta2 function_call_arguments.done2 output_item.done2
		output_item.added3 custom_tool_call_input.delta3 custom_tool_call_input.done3 output_item.done3 completed`))
	same(t, events[len(events)-1].Get("response").Get("output").String(), chat.NewArray(items...).String())
}

func TestCodexProbes_R54(t *testing.T) {
	s := serve(t, says(), server.Options{})
	for _, streamed := range []bool{false, true} {
		r := must(sendResponses(s, ask{streamed: streamed}, convert[responses.ResponseNewParams](`{"input":[]}`)))
		same(t, []any{string(r.Status), len(r.Output), r.Usage.TotalTokens}, []any{"completed", 0, int64(0)})
	}
	same(t, s.send("GET", responsesPath, "", "Connection: Upgrade", "Upgrade: websocket").status, 426)
	entries := chat.MustParseJSON(s.send("GET", "/v1/models?client_version=0.177.4", "").body).Get("models").Items()
	for i, slug := range []string{"real/name", "local-model"} {
		same(t, fmt.Sprint(entries[i].Get("slug"), entries[i].Get("context_window"), entries[i].Get("apply_patch_tool_type")), `"`+slug+`" 40960 "freeform"`)
	}
}

func TestCodexTitleGetsNoThought(t *testing.T) {
	backend := says(done(chat.FinishStop))
	serve(t, backend, server.Options{}).send("POST", responsesPath, `{"input":"a"}`, `X-Codex-Turn-Metadata: {"thread_source":"thread_title"}`)
	same(t, outline(backend.request.Load()), "user: a | unthinking")
}

func TestAWholeNamespaceMayBeAllowed(t *testing.T) {
	backend := says(chat.Event{Kind: chat.Done})
	serve(t, backend, server.Options{}).send("POST", responsesPath, doubleQuoted(`{'input':'a',
		'tools':[{'type':'function','name':'h'},{'type':'namespace','name':'n','tools':[{'type':'function','name':'f'},{'type':'custom','name':'g'}]}],
		'tool_choice':{'type':'allowed_tools','mode':'required','tools':[{'type':'namespace','name':'n'},{'type':'namespace','name':'n'}]}}`))
	same(t, backend.request.Load().ToolChoice, chat.ToolChoice{Mode: chat.ToolsRequired, Names: []string{"n__f", "n__g"}})
}

func TestNamespacesAreFlatOnlyForTheModel_R55(t *testing.T) {
	backend := says(call("c", "mcp__fs__ls"), arguments("{}"), callEnd, done(chat.FinishCalls))
	s := serve(t, backend, server.Options{})
	params := responsesParams(ask{})
	params.Tools = []responses.ToolUnionParam{{OfNamespace: &responses.NamespaceToolParam{Name: "mcp__fs__", Description: "Files.",
		Tools: []responses.NamespaceToolToolUnionParam{{OfFunction: &responses.NamespaceToolToolFunctionParam{Name: "ls"}}}}}}
	params.ToolChoice.OfFunctionTool = &responses.ToolChoiceFunctionParam{Name: "ls"}
	for _, streamed := range []bool{false, true} {
		got := must(sendResponses(s, ask{streamed: streamed}, params)).Output[0].AsFunctionCall()
		tool := backend.request.Load().Tools[0]
		same(t, []string{tool.Name, tool.Description, got.Namespace, got.Name}, []string{"mcp__fs__ls", "Files.", "mcp__fs__", "ls"})
		same(t, backend.request.Load().ToolChoice.Names, []string{tool.Name})
	}
}

func TestCustomToolTakesRawInput_R56(t *testing.T) {
	const source = `start: /.+/`
	backend := says(call("c", "patch"), arguments(`{"input":"a\n`), arguments(`\"b\""}`), callEnd, done(chat.FinishCalls))
	s := serve(t, backend, server.Options{})
	params := responsesParams(ask{})
	params.Tools = convert[[]responses.ToolUnionParam](doubleQuoted(`[{'type':'custom','name':'patch','format':{'type':'grammar','syntax':'lark','definition':'` + source + `'}}]`))
	for _, streamed := range []bool{false, true} {
		got := must(sendResponses(s, ask{streamed: streamed}, params)).Output[0]
		same(t, []string{got.Type, got.CallID, got.Name, got.AsCustomToolCall().Input}, []string{"custom_tool_call", "c", "patch", "a\n\"b\""})
		tool := backend.request.Load().Tools[0]
		same(t, []any{tool.Input, tool.Parameters.Get("required").String()}, []any{&chat.InputGrammar{Source: source}, `["input"]`})
	}
}

func TestStoredResponses(t *testing.T) {
	backend := says(thought("t"), text("b"), done(chat.FinishStop))
	s := serve(t, backend, server.Options{})
	for _, streamed := range []bool{false, true} {
		first := must(sendResponses(s, ask{streamed: streamed}, responsesParams(ask{system: "Not inherited."})))
		s.send("POST", responsesPath, fmt.Sprintf(`{"input":"c","previous_response_id":%q}`, first.ID))
		same(t, outline(backend.request.Load()), "user: Weather? | assistant (t): b | user: c")
		s.send("POST", responsesPath, fmt.Sprintf(`{"input":[{"id":%q},{"type":"item_reference","id":%q}]}`, first.Output[0].ID, first.Output[1].ID))
		same(t, outline(backend.request.Load()), "assistant (t): b")
		same(t, s.send("POST", responsesPath, fmt.Sprintf(`{"input":[{"id":%q},{"id":%[1]q}]}`, first.Output[1].ID)).status, 400)
	}
	unkept := chat.MustParseJSON(s.send("POST", responsesPath, `{"input":"a","store":false}`).body).Get("id")
	same(t, s.send("POST", responsesPath, fmt.Sprintf(`{"input":"c","previous_response_id":%s}`, unkept)).status, 400)
}

func TestOllamaContextCarriesTheConversation(t *testing.T) {
	backend := says(text("비"), text("!"), done(chat.FinishStop))
	s := serve(t, backend, server.Options{})
	context := chat.NewArray()
	for _, fields := range []string{`"system":"S","prompt":"a"`, `"prompt":"b","stream":false`, `"prompt":"c"`} {
		for line := range strings.Lines(s.send("POST", generatePath, fmt.Sprintf(`{%s,"context":%s}`, fields, context)).body) {
			context = chat.MustParseJSON(line).Get("context")
		}
	}
	same(t, outline(backend.request.Load()), "system: S | user: a | assistant: 비! | user: b | assistant: 비! | user: c")
}

func TestOllamaTakesSettingsBeyondOpenAIsRange(t *testing.T) {
	backend := says(done(chat.FinishStop))
	serve(t, backend, server.Options{}).send("POST", generatePath, `{"prompt":"a","options":{"temperature":5,"presence_penalty":-3}}`)
	same(t, backend.request.Load().Sampling, chat.Sampling{Temperature: new(5.0), PresencePenalty: new(-3.0)})
}

func TestOllamaTakesTheAISDKsSpellings(t *testing.T) {
	backend := says(done(chat.FinishStop))
	s := serve(t, backend, server.Options{})
	const start = `{'messages':[{'role':'user','content':'a'}],'temperature':0,'top_p':1,'options':{'top_p':0.5}`
	s.send("POST", ollamaPath, doubleQuoted(start+`}`))
	same(t, backend.request.Load().Sampling, chat.Sampling{Temperature: new(0.0), TopP: new(0.5)})
	s.send("POST", ollamaPath, doubleQuoted(start+`,'tool_choice':{'type':'function','name':'f'}}`))
	same(t, backend.request.Load().ToolChoice, chat.ToolChoice{Mode: chat.ToolsRequired, Names: []string{"f"}})
}

func TestGeminiRequiredCallsAreStrict(t *testing.T) {
	backend := says(done(chat.FinishStop))
	must(talkGemini(serve(t, backend, server.Options{}), ask{key: "k", tools: true, choice: chat.ToolChoice{Mode: chat.ToolsRequired}}))
	same(t, backend.request.Load().Tools[0].Strict, true)
}

func TestGeminiSignsHiddenThoughts(t *testing.T) {
	s := serve(t, says(thought(" hm?>"), text("a"), call("c", "f"), arguments("{}"), callEnd, done(chat.FinishCalls)), server.Options{})
	const body = `{"contents":[{"parts":[{"text":"a"}]}]}`
	for path, start := range map[string]string{
		"/v1/models/a/b:1:generateContent": "{", "/v1beta/models/a:streamGenerateContent": "[{", "/v1beta/models/a:streamGenerateContent?alt=sse": "data: {",
	} {
		got := s.send("POST", path, body).body
		signed := strings.Contains(got, `"args":{}},"thoughtSignature":"`+carrier+`"`)
		if !strings.HasPrefix(got, start) || !signed || strings.Contains(got, "hm?") || strings.Contains(got, "[DONE]") {
			t.Errorf("%s: %s", path, got)
		}
	}
}

func TestStreamThatFailsInBareJSONIsBroken(t *testing.T) {
	s := serve(t, says(text("a"), errors.New("lost")), server.Options{})
	for _, c := range []struct{ path, body, last string }{
		{"/v1beta/models/a:streamGenerateContent?alt=sse", `{"contents":{"parts":{"text":"a"}}}`, "\n" + `{"error":{"code":500,"status":"INTERNAL","message":"lost"}}`},
		{ollamaPath, hello, `{"error":"lost"}`},
	} {
		got, err := io.ReadAll(s.open("POST", c.path, strings.NewReader(c.body)).Body)
		if !strings.HasSuffix(string(got), "\n"+c.last+"\n") || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s: got %s and %v", c.path, got, err)
		}
	}
}

func TestEveryAPIAdvertisesTheWindow_R58(t *testing.T) {
	s, ctx := serve(t, says(), server.Options{}), t.Context()
	got := []int{
		int(must(s.anthropic("k").Models.List(ctx, anthropic.ModelListParams{})).Data[0].MaxInputTokens),
		int(must(s.anthropic("k").Models.Get(ctx, "any", anthropic.ModelGetParams{})).MaxInputTokens),
		int(must(s.gemini("k").Models.List(ctx, nil)).Items[0].InputTokenLimit),
		int(must(s.gemini("k").Models.Get(ctx, "any", nil)).InputTokenLimit),
		must(s.ollama("k").List(ctx)).Models[0].Details.ContextLength,
		must(s.ollama("k").ListRunning(ctx)).Models[0].ContextLength,
		int(must(s.ollama("k").Show(ctx, &api.ShowRequest{Model: "any"})).ModelInfo["qwen35.context_length"].(float64)),
	}
	same(t, got, slices.Repeat([]int{40960}, len(got)))
}

func TestCountsEvenWhatCannotRun(t *testing.T) {
	for want, refusal := range map[int64]error{30: nil, 50000: chat.NewOverflow(50000, 40960)} {
		s, ctx, withImage := serve(t, &fake{refusal: refusal}, server.Options{}), t.Context(), ask{image: true}
		image := []*genai.Content{genai.NewContentFromBytes([]byte("png"), "image/png", genai.RoleUser)}
		same(t, []int64{
			must(s.anthropic("k").Messages.CountTokens(ctx, anthropic.MessageCountTokensParams{Messages: messagesParams(withImage).Messages})).InputTokens,
			int64(must(s.gemini("k").Models.CountTokens(ctx, "any", image, nil)).TotalTokens),
			must(s.sdk().Responses.InputTokens.Count(ctx, convert[responses.InputTokenCountParams](`{"input":"a"}`))).InputTokens,
		}, []int64{want, want, want})
	}
}

func TestOllamaApplicationStartsUp(t *testing.T) {
	s, ctx := serve(t, says(thought("t"), text("a"), text("b"), done(chat.FinishStop)), server.Options{}), t.Context()
	client := s.ollama("k")
	same(t, []any{client.Heartbeat(ctx), s.send("GET", "/", "").body, must(client.Version(ctx))}, []any{nil, "Ollama is running", "0.40.4"})
	same(t, fmt.Sprint(must(client.Show(ctx, &api.ShowRequest{})).Capabilities), "[completion tools thinking]")
	for prompt, want := range map[string]string{"": "load", "Hi": "tabstop"} {
		for _, streamed := range []bool{false, true} {
			var got string
			err := client.Generate(ctx, &api.GenerateRequest{Prompt: prompt, Stream: &streamed}, func(line api.GenerateResponse) error {
				got += line.Thinking + line.Response + line.DoneReason
				return nil
			})
			same(t, []any{got, err}, []any{want, nil})
		}
	}
}

func TestUnknownRoutesAreRefusedInTheirAPIsShape(t *testing.T) {
	s := serve(t, says(), server.Options{APIKey: "k"})
	for path, want := range map[string]string{
		"/api/pull":                           `{"error":"there is no route`,
		"/v1/messages/batches":                `"not_found_error"`,
		"/v1beta/files":                       `"NOT_FOUND"`,
		"/v1beta/models/a:embedContent?key=k": `"NOT_FOUND"`,
	} {
		if got := s.send("POST", path, "{}"); got.status != 404 || !strings.Contains(got.body, want) {
			t.Errorf("%s: %+v", path, got)
		}
	}
}

var scored = []any{
	scoredText(chat.Logprob{Token: "é", Value: -1, Top: []chat.Logprob{{Token: "x", Value: -0.5}}}),
	scoredText(chat.Logprob{Token: "b", Value: -2}), done(chat.FinishLength),
}

func scoredText(tokens ...chat.Logprob) chat.Event {
	e := chat.Event{Kind: chat.TextDelta, Logprobs: tokens}
	for _, token := range tokens {
		e.Text += token.Token
	}
	return e
}

func TestTextOffsetsCountCharacters(t *testing.T) {
	backend := says(scoredText(chat.Logprob{Token: "a\xed"}, chat.Logprob{Token: "\x95"}, chat.Logprob{Token: "\x9cb"}, chat.Logprob{Token: "c"}), done(chat.FinishStop))
	got := serve(t, backend, server.Options{}).send("POST", textPath, `{"prompt":"a","logprobs":0}`).body
	if !strings.Contains(got, `"text":"a한bc"`) || !strings.Contains(got, `"text_offset":[0,2,2,3]`) {
		t.Error(got)
	}
}

func TestLogprobsInEachAPI(t *testing.T) {
	backend := says(scored...)
	s := serve(t, backend, server.Options{})
	for _, c := range []struct{ path, body, want string }{
		{responsesPath, `{'input':'a','include':['message.output_text.logprobs'],'top_logprobs':1}`, `{'token':'é','logprob':-1,'bytes':[195,169],'top_logprobs':[{'token':'x'`},
		{geminiPath, `{'contents':{'parts':{'text':'a'}},'generationConfig':{'responseLogprobs':true,'logprobs':1}}`, `'topCandidates':[{'candidates':[{'token':'x','logProbability':-0.5}]}`},
		{generatePath, `{'prompt':'a','logprobs':true,'top_logprobs':1}`, `'logprobs':[{'token':'b','logprob':-2,'bytes':[98]}]`},
		{textPath, `{'prompt':'a','logprobs':1}`, `{'tokens':['é','b'],'token_logprobs':[-1,-2],'top_logprobs':[{'x':-0.5},{}],'text_offset':[0,1]}`},
	} {
		got := s.send("POST", c.path, doubleQuoted(c.body)).body
		if r := backend.request.Load(); !r.Logprobs || r.TopLogprobs != 1 || !strings.Contains(got, doubleQuoted(c.want)) {
			t.Errorf("%s: %s", c.path, got)
		}
	}
}

func TestTextCompletion(t *testing.T) {
	backend := says(scored...)
	client := serve(t, backend, server.Options{}).sdk().Completions
	params := openai.CompletionNewParams{Model: "any", Prompt: openai.CompletionNewParamsPromptUnion{OfString: openai.String("a")}}
	chunks := []openai.Completion{*must(client.New(t.Context(), params))}
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	for stream := client.NewStreaming(t.Context(), params); stream.Next(); {
		chunks = append(chunks, stream.Current())
	}
	var got []string
	for _, chunk := range chunks {
		got = append(got, fmt.Sprint(chunk.Usage.TotalTokens))
		for _, only := range chunk.Choices {
			got[len(got)-1] += " " + only.Text + string(only.FinishReason)
		}
	}
	same(t, []any{got, backend.request.Load().MaxTokens}, []any{[]string{"37 éblength", "0 é", "0 b", "0 length", "37"}, 16})
}

func TestTokens(t *testing.T) {
	s := serve(t, says(), server.Options{})
	for _, c := range []struct{ path, body, want string }{
		{"/tokenize", `{'content':'a','add_special':true}`, `'tokens':[0,97]`},
		{"/tokenize", `{'prompt':''}`, `'tokens':[]`},
		{"/tokenize", `{'content':'aé','with_pieces':true}`, `[{'id':97,'piece':'a'},{'id':195,'piece':[195]},`},
		{"/detokenize", `{'tokens':[195,169,195]}`, "{'content':'é\uFFFD'}"},
		{"/tokenize", `{'with_pieces':true,'content':'a` + strings.Repeat("a", 1<<20) + `'}`, "content: is over the limit of 1 MiB"},
		{"/detokenize", `{'tokens':[-1]}`, "tokens[0]: must be from 0"},
	} {
		if got := s.send("POST", c.path, doubleQuoted(c.body)).body; !strings.Contains(got, doubleQuoted(c.want)) {
			t.Errorf("%s %.60s: %s", c.path, c.body, got)
		}
	}
}

func TestUnreadTokensHoldBackTheNextRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, body := serve(t, says(), server.Options{}), `{"content":"`+strings.Repeat("a", 10_000)+`"}`
		first := s.open("POST", "/tokenize", strings.NewReader(body))
		s.open("POST", "/tokenize", strings.NewReader(body))
		time.AfterFunc(time.Second, func() { _ = first.Body.Close() })
		start := time.Now()
		same(t, []any{s.send("POST", "/tokenize", body).status, time.Since(start)}, []any{200, time.Second})
	})
}
