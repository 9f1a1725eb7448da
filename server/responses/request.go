package responses

import (
	"cmp"
	"slices"

	"tcserve/chat"
	"tcserve/server/wire"
)

// An exchange is one request, with what its reply needs to know of it.
type exchange struct {
	store    *store
	history  wire.History
	tools    toolbox
	recalled map[string]bool // The ids that were taken from the store.
	effort   chat.Effort     // Of the last item that sets one.

	streamed     bool
	settings     settings
	conversation []chat.Message // Without the instructions, which a later request does not inherit.
}

// settings are the part of a request that its response repeats.
type settings struct {
	Instructions *string   `json:"instructions"`
	Previous     *string   `json:"previous_response_id"`
	Store        bool      `json:"store"`
	Tools        chat.JSON `json:"tools"`
	ToolChoice   chat.JSON `json:"tool_choice"`
	Parallel     bool      `json:"parallel_tool_calls"`
	Temperature  *float64  `json:"temperature"`
	TopP         *float64  `json:"top_p"`
	MaxTokens    chat.JSON `json:"max_output_tokens"`
	Reasoning    chat.JSON `json:"reasoning"`
	Text         chat.JSON `json:"text,omitzero"`
	Metadata     chat.JSON `json:"metadata"`
}

func (x *exchange) read(body wire.Field) *chat.Request {
	refuseUnsupported(body)
	x.tools, x.recalled = newToolbox(), map[string]bool{}
	x.streamed = body.Get("stream").BoolOr(false)
	x.tools.read(body.Get("tools"))
	x.readConversation(body.Get("previous_response_id"), body.Get("input").StandsFor("messages"))
	reasoning, text := body.Get("reasoning"), body.Get("text")
	reasoning.Ignore("summary", "generate_summary", "context")
	request := &chat.Request{
		Model:       body.Get("model").Text(),
		Messages:    slices.Clone(x.conversation),
		Tools:       x.tools.functions,
		ToolChoice:  x.tools.readChoice(body.Get("tool_choice")),
		SingleCall:  !body.Get("parallel_tool_calls").BoolOr(true),
		Answer:      readFormat(text.Get("format").StandsFor("response_format")),
		Thinking:    chat.Thinking{Effort: cmp.Or(x.effort, wire.OneOf(reasoning.Get("effort"), chat.Efforts...))},
		Sampling:    wire.Sampling(body),
		MaxTokens:   wire.TokenLimit(body.Get("max_output_tokens")),
		TopLogprobs: wire.OrZero(body.Get("top_logprobs").Int(0, wire.MaxTopLogprobs)),
	}
	for included := range body.Get("include").Items() {
		request.Logprobs = request.Logprobs || included.Text() == "message.output_text.logprobs"
	}
	x.settings = readSettings(body, request)
	if x.settings.Instructions != nil {
		request.Messages = slices.Insert(request.Messages, 0, chat.Message{Role: chat.System, Text: *x.settings.Instructions})
	}
	return request
}

func readSettings(body wire.Field, request *chat.Request) settings {
	sent := func(key string, otherwise chat.JSON) chat.JSON {
		if field := body.Get(key); field.IsSet() {
			return field.JSON()
		}
		return otherwise
	}
	return settings{
		Instructions: wire.OrNull(body.Get("instructions").Text()),
		Previous:     wire.OrNull(body.Get("previous_response_id").Text()),
		Store:        body.Get("store").BoolOr(true),
		Tools:        sent("tools", chat.NewArray()),
		ToolChoice:   sent("tool_choice", chat.NewString("auto")),
		Parallel:     !request.SingleCall,
		Temperature:  request.Sampling.Temperature,
		TopP:         request.Sampling.TopP,
		MaxTokens:    body.Get("max_output_tokens").JSON(),
		Reasoning:    body.Get("reasoning").JSON(),
		Text:         body.Get("text").JSON(),
		Metadata:     sent("metadata", chat.NewObject()),
	}
}

func refuseUnsupported(body wire.Field) {
	body.Ignore("user", "service_tier", "safety_identifier", "stream_options", "client_metadata", "max_tool_calls",
		"prompt_cache_key", "prompt_cache_retention", "prompt_cache_options",
		"truncation") // A prompt is never trimmed, and the overflow error says so.
	if field := body.Get("background"); field.BoolOr(false) {
		field.Refuse("is not supported: use stream")
	}
	for _, missing := range []struct{ key, advice string }{
		{"conversation", "use previous_response_id"},
		{"prompt", "use instructions"},
		{"moderation", "tcserve runs no moderation model"},
	} {
		if field := body.Get(missing.key); field.IsSet() {
			field.Refuse("is not supported: %s", missing.advice)
		}
	}
}

func readFormat(format wire.Field) chat.Answer {
	format.Ignore("name", "description")
	switch wire.OneOf(format.Get("type"), "text", "json_object", "json_schema") {
	case "json_object":
		return chat.Answer{Schema: wire.AnyObject}
	case "json_schema":
		return chat.Answer{Schema: format.Get("schema").Required().Object(), Strict: format.Get("strict").BoolOr(false)}
	default:
		return chat.Answer{}
	}
}
