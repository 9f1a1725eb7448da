package ollama

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tcserve/chat"
	"tcserve/server/wire"
)

func readChat(body wire.Field) (*chat.Request, spelling) {
	request := readSettings(body)
	request.Tools, request.ToolChoice = wire.Functions(body.Get("tools")), wire.FunctionChoice(body.Get("tool_choice"))
	request.SingleCall = !body.Get("parallel_tool_calls").BoolOr(true)
	var history wire.History
	for item := range body.Get("messages").Items() {
		history.Add(chat.Message{
			Role:      readRole(item.Get("role").Required()),
			Text:      withImages(&history, history.OpenAIContent(item.Get("content")), item.Get("images")),
			Reasoning: item.Get("thinking").Text(),
			Calls:     wire.PastCalls(item.Get("tool_calls")),
			CallID:    item.Get("tool_call_id").Text(),
			Name:      item.FirstOf("tool_name", "name").Text(),
		})
	}
	request.Messages = history.Messages()
	return request, chatLine
}

var roles = []chat.Role{chat.System, chat.Developer, chat.User, chat.Assistant, chat.ToolResult}

// readRole takes any case, as Ollama does.
func readRole(field wire.Field) chat.Role {
	if role := chat.Role(strings.ToLower(field.Text())); slices.Contains(roles, role) {
		return role
	}
	return wire.OneOf(field, roles...)
}

func readGenerate(body wire.Field) (*chat.Request, spelling) {
	request := readSettings(body)
	for _, key := range []string{"suffix", "template"} {
		if field := body.Get(key); field.Text() != "" {
			field.Refuse("is not supported: lay the prompt out yourself, and set raw")
		}
	}
	var history wire.History
	past := readContext(body.Get("context"))
	if past.System = cmp.Or(body.Get("system").Text(), past.System); past.System != "" {
		history.Add(chat.Message{Role: chat.System, Text: past.System})
	}
	for i, text := range past.Turns {
		history.Add(chat.Message{Role: []chat.Role{chat.User, chat.Assistant}[i%2], Text: text})
	}
	prompt := withImages(&history, body.Get("prompt").StandsFor("messages").Text(), body.Get("images"))
	history.Add(chat.Message{Role: chat.User, Text: prompt})
	switch messages, raw := history.Messages(), body.Get("raw").BoolOr(false); {
	case prompt == "":
	case raw && len(past.Turns) > 0:
		body.Get("context").Refuse("cannot be used together with raw")
	case raw:
		request.Raw = &chat.RawPrompt{Text: prompt}
	default:
		request.Messages, past.Turns = messages, append(past.Turns, prompt)
		return request, generateLine(&past)
	}
	return request, generateLine(nil)
}

func withImages(history *wire.History, text string, images wire.Field) string {
	var lines []string
	if text != "" {
		lines = append(lines, text)
	}
	for image := range images.Items() {
		lines = append(lines, history.Unreadable(image, "image"))
	}
	return strings.Join(lines, "\n")
}

// maxSetting is past any useful temperature or penalty. Ollama itself has no limit.
const maxSetting = 100

// readSettings passes over what tunes Ollama's runner: a model is loaded with the
// server's flags, and a prompt is never trimmed.
func readSettings(body wire.Field) *chat.Request {
	options := body.Get("options")
	body.Ignore("truncate", "shift", "runner")
	options.Ignore("num_keep", "num_batch", "num_gpu", "main_gpu", "use_mmap", "num_thread", "draft_num_predict")
	setting := func(name string) wire.Field {
		if !options.Get(name).IsSet() && (name == "temperature" || name == "top_p") {
			return body.Get(name) // Where the AI SDK's provider puts them.
		}
		return options.Get(name)
	}
	request := &chat.Request{
		Model:     body.Get("model").Text(),
		Answer:    readFormat(body.Get("format").StandsFor("response_format")),
		Thinking:  wire.Think(body.Get("think")),
		Sampling:  wire.SamplingNamed(maxSetting, setting),
		MaxTokens: wire.TokenLimit(body.Get("max_output_tokens")), // The AI SDK's provider sends it.
		Stop:      wire.Stops(options.Get("stop")),
	}
	if limit := options.Get("num_predict"); wire.OrZero(limit.Int64()) > 0 {
		request.MaxTokens = wire.TokenLimit(limit)
	}
	request.Logprobs, request.TopLogprobs = wire.Logprobs(body)
	return request
}

func readFormat(format wire.Field) chat.Answer {
	switch {
	case format.Kind() == chat.Object:
		return chat.Answer{Schema: format.Object(), Strict: true}
	case format.JSON().Text() == "json":
		return chat.Answer{Schema: wire.AnyObject}
	case format.Text() != "":
		format.Expected(`"json" or a JSON Schema`)
	}
	return chat.Answer{}
}

// isZeroTime takes a number of seconds or a duration's text.
func isZeroTime(f wire.Field) bool {
	spelled := f.JSON().Text()
	if f.Kind() == chat.Number {
		spelled += "s"
	}
	duration, err := time.ParseDuration(spelled)
	return err == nil && duration == 0
}
