package server_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/ollama/ollama/api"

	"tcserve/chat"
	"tcserve/server"
)

// A shelf is a fake with two models, of which the second is not loaded.
type shelf struct{ *fake }

func (shelf) Models() []chat.Model {
	return []chat.Model{{Name: "real/name", Window: 1000, Loaded: true, Running: 2, Waiting: 3}, {Name: "qwen3.5:27b", Window: 2000}}
}

func (s shelf) Find(name string) (chat.Model, error) {
	if i := slices.IndexFunc(s.Models(), func(m chat.Model) bool { return m.Name == name }); i >= 0 {
		return s.Models()[i], nil
	}
	return chat.Model{}, &chat.Error{Kind: chat.NotFound, Field: "model", Message: "no such model"}
}

func (s shelf) Prepare(ctx context.Context, request *chat.Request) (chat.Turn, error) {
	if _, err := s.Find(request.Model); err != nil {
		return nil, err
	}
	return s.fake.Prepare(ctx, request)
}

func TestUnknownModelIsRefusedInEachAPIsShape(t *testing.T) {
	const (
		openAI = `{'error':{'message':'no such model','type':'invalid_request_error','param':'model','code':'model_not_found'}}`
		claude = `{'type':'error','error':{'type':'not_found_error','message':'no such model'}}`
		google = `{'error':{'code':404,'status':'NOT_FOUND','message':'no such model'}}`
		ollama = `{'error':'no such model'}`
		body   = `{'model':'x','stream':true,'messages':[{'role':'user','content':'a'}],'input':'a','contents':{'parts':{'text':'a'}}}`
	)
	s := serve(t, shelf{says()}, server.Options{})
	for want, routes := range map[string][]string{
		openAI: {"POST " + completions, "POST " + responsesPath, "POST /v1/responses/input_tokens", "GET /v1/models/x"},
		claude: {"POST " + messagesPath, "POST /v1/messages/count_tokens", "GET /v1/models/x Anthropic-Version: 1"},
		google: {"POST " + geminiPath, "POST /v1/models/x:countTokens", "GET /v1beta/models/x", "GET /v1/models/x?key=k"},
		ollama: {"POST " + ollamaPath, "POST " + generatePath, "POST /api/show"},
	} {
		for _, route := range routes {
			words := strings.SplitN(route, " ", 3)
			if got := s.send(words[0], words[1], doubleQuoted(body), words[2:]...); got.status != 404 || got.body != doubleQuoted(want) {
				t.Errorf("%s: %d %s", route, got.status, got.body)
			}
		}
	}
}

func TestListsHoldEveryModelAndRunningOnlyTheLoaded(t *testing.T) {
	s, ctx := serve(t, shelf{says()}, server.Options{}), t.Context()
	const second = "qwen3.5:27b"
	same(t, []string{
		must(s.sdk().Models.List(ctx)).Data[1].ID,
		must(s.sdk().Models.Get(ctx, second)).ID,
		must(s.anthropic("k").Models.List(ctx, anthropic.ModelListParams{})).LastID,
		must(s.gemini("k").Models.List(ctx, nil)).Items[1].DisplayName,
		must(s.gemini("k").Models.Get(ctx, second, nil)).DisplayName,
		must(s.ollama("k").List(ctx)).Models[1].Name,
		chat.MustParseJSON(s.send("GET", "/v1/models?client_version=1", "").body).Get("models").Items()[1].Get("slug").Text(),
	}, slices.Repeat([]string{second}, 7))
	same(t, string(must(s.anthropic("k").Models.Get(ctx, second, anthropic.ModelGetParams{})).Lifecycle), "active")
	same(t, must(s.ollama("k").Show(ctx, &api.ShowRequest{Model: second})).Details.ContextLength, 2000)
	running := must(s.ollama("k").ListRunning(ctx)).Models
	same(t, []any{len(running), running[0].Name}, []any{1, "real/name"})
}

func TestOllamaPreloadLoadsAndRunsNothing(t *testing.T) {
	for _, path := range []string{ollamaPath, generatePath} {
		backend := says(func() { t.Error("the turn ran") })
		got := chat.MustParseJSON(serve(t, shelf{backend}, server.Options{}).send("POST", path, `{"model":"qwen3.5:27b","keep_alive":-1}`).body)
		same(t, []string{got.Get("done_reason").Text(), backend.request.Load().Model}, []string{"load", "qwen3.5:27b"})
	}
}

func TestOllamaUnloadsOnlyWithoutAPrompt(t *testing.T) {
	for _, c := range []struct{ path, fields, want string }{
		{generatePath, `"keep_alive":0.0`, "unload"},
		{ollamaPath, `"keep_alive":"0s","messages":[]`, "unload"},
		{generatePath, `"keep_alive":"5m"`, "load"},
		{generatePath, `"keep_alive":0,"prompt":"Hi","stream":false`, "stop"},
	} {
		backend := says(chat.Event{Kind: chat.Done, Finish: chat.FinishStop, Usage: chat.Usage{Prompt: 1}})
		got := chat.MustParseJSON(serve(t, backend, server.Options{}).send("POST", c.path, `{"model":"m",`+c.fields+`}`).body)
		same(t, []any{got.Get("done_reason").Text(), backend.unloaded.Load() != nil, backend.request.Load() == nil}, []any{c.want, c.want == "unload", c.want == "unload"})
	}
}
