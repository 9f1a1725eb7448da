package openai

import (
	"io"

	"tcserve/chat"
	"tcserve/server/wire"
)

// DecodeRequest reads the body of a Chat Completions request. Its error is a [*chat.Error].
func DecodeRequest(r io.Reader) (*chat.Request, error) {
	return wire.DecodeRequest(r, new(delivery).reading(readRequest))
}

// A delivery says how the client wants its reply.
type delivery struct{ stream, includeUsage, logprobs bool }

// reading adds to read what chat and text completions share, and fills in the delivery.
func (d *delivery) reading(read func(wire.Field) *chat.Request) func(wire.Field) *chat.Request {
	return func(body wire.Field) *chat.Request {
		request, options := read(body), body.Get("stream_options")
		refuseUnsupported(body, request)
		body.Ignore(inconsequential...)
		options.Ignore("include_obfuscation")
		*d = delivery{body.Get("stream").BoolOr(false), options.Get("include_usage").BoolOr(false), request.Logprobs}
		return request
	}
}

func readRequest(body wire.Field) *chat.Request {
	request := &chat.Request{
		Model:             body.Get("model").Text(),
		Messages:          readMessages(body.Get("messages")),
		Tools:             wire.Functions(body.Get("tools")),
		ToolChoice:        wire.FunctionChoice(body.Get("tool_choice")),
		SingleCall:        !body.Get("parallel_tool_calls").BoolOr(true),
		PromptTools:       wire.OneOf(body.Get("tool_format"), "native", "prompted") == "prompted",
		Unconstrained:     !body.Get("constrained").BoolOr(true),
		Answer:            readAnswer(body),
		Thinking:          readThinking(body),
		TemplateVariables: body.Get("chat_template_kwargs").Object(),
		Sampling:          wire.Sampling(body),
		MaxTokens:         wire.TokenLimit(body.FirstOf("max_completion_tokens", "max_tokens", "n_predict")),
		Stop:              wire.Stops(body.Get("stop")),
	}
	request.Logprobs, request.TopLogprobs = wire.Logprobs(body)
	return request
}

func readAnswer(body wire.Field) chat.Answer {
	answer := readResponseFormat(body.Get("response_format"))
	if schema := body.Get("json_schema"); schema.IsSet() { // llama-server's, which is always enforced.
		if !answer.Schema.IsZero() {
			schema.Refuse("cannot be used together with response_format")
		}
		answer = chat.Answer{Schema: schema.StandsFor("response_format").Object(), Strict: true}
	}
	grammar := body.Get("grammar")
	answer.Grammar = grammar.Text()
	if answer.Grammar != "" && !answer.Schema.IsZero() {
		grammar.Refuse("cannot be used together with response_format or json_schema")
	}
	return answer
}

func readResponseFormat(format wire.Field) chat.Answer {
	if len(format.Object().Members()) == 0 {
		return chat.Answer{}
	}
	kind := wire.OneOf(format.Get("type").Required(), "text", "json_object", "json_schema")
	if kind == "text" {
		return chat.Answer{}
	}
	if schema := format.Get("schema"); schema.IsSet() { // llama-server's place for it.
		return chat.Answer{Schema: schema.Object(), Strict: format.Get("strict").BoolOr(true)}
	}
	if kind == "json_object" {
		return chat.Answer{Schema: wire.AnyObject}
	}
	named := format.Get("json_schema").Required()
	named.Ignore("name", "description")
	return chat.Answer{Schema: named.Get("schema").Required().Object(), Strict: named.Get("strict").BoolOr(false)}
}
