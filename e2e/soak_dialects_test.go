package e2e

import (
	"strings"

	"github.com/tidwall/gjson"
)

// alternatives is how many of the likeliest tokens a question asks for at each place.
const alternatives = 20

// A question is a request in no API's spelling. It is answered greedily and without thought.
type question struct {
	system string
	turns  []string // The user's and the assistant's in turn.
	schema raw      // Of a strict tool named "file", if one is offered.
	stream bool
}

// messages spells the turns with the API's name for the assistant.
func (q question) messages(assistant string, spell func(role, text string) raw) (all []raw) {
	for i, text := range q.turns {
		all = append(all, spell([]string{"user", assistant}[i%2], text))
	}
	return all
}

func (q question) withSystem() raw {
	return list(append([]raw{message("system", q.system)}, q.messages("assistant", message)...)...)
}

// tools returns a list of one tool, or nothing if none is offered.
func (q question) tools(tool any) any {
	if q.schema == "" {
		return nil
	}
	return []any{tool}
}

// A dialect is one API. The SDKs are tried elsewhere; here a client must be able to misbehave.
type dialect struct {
	name            string
	request         func(question) (path string, body fields)
	whole, streamed places
}

// places are gjson paths into the list of a reply's events, of which a whole reply is the only one.
// An empty path is something that the API lacks.
type places struct{ text, tool, arguments, likeliest, end string }

var (
	ollamaPlaces = places{
		"#.message.content", "#.message.tool_calls.#.function.name", "#.message.tool_calls.#.function.arguments",
		"#.logprobs.#.top_logprobs.#.token", "#.done_reason",
	}
	geminiPlaces = places{
		"#.candidates.0.content.parts.#.text", "#.candidates.0.content.parts.#.functionCall.name", "#.candidates.0.content.parts.#.functionCall.args",
		"#.candidates.0.logprobsResult.topCandidates.#.candidates.#.token", "#.candidates.0.finishReason",
	}
	rawPlaces = places{text: "#.choices.0.text", likeliest: "#.choices.0.logprobs.top_logprobs.#.@keys", end: "#.choices.0.finish_reason"}

	responsesDialect = dialect{"responses", askResponses, places{
		"#.output.#.content.#.text", "#.output.#.name", "#.output.#.arguments", "#.output.#.content.#.logprobs.#.top_logprobs.#.token", "#.status",
	}, places{
		`#(type=="response.output_text.delta")#.delta`, `#(type=="response.output_item.done")#.item.name`, `#(type=="response.function_call_arguments.delta")#.delta`,
		`#(type=="response.output_text.delta")#.logprobs.#.top_logprobs.#.token`, `#(type=="response.completed")#.response.status`,
	}}
	rawDialect = dialect{"raw text", askRaw, rawPlaces, rawPlaces}

	dialects = []dialect{
		{"chat", askChat, chatPlaces("message"), chatPlaces("delta")},
		responsesDialect,
		{"messages", askMessages,
			places{"#.content.#.text", "#.content.#.name", "#.content.#.input", "", "#.stop_reason"},
			places{"#.delta.text", "#.content_block.name", "#.delta.partial_json", "", "#.delta.stop_reason"}},
		{"gemini", askGemini, geminiPlaces, geminiPlaces},
		{"ollama", askOllama, ollamaPlaces, ollamaPlaces},
		rawDialect,
	}
)

func chatPlaces(part string) places {
	part = "#.choices.0." + part
	return places{
		part + ".content", part + ".tool_calls.#.function.name", part + ".tool_calls.#.function.arguments",
		"#.choices.0.logprobs.content.#.top_logprobs.#.token", "#.choices.0.finish_reason",
	}
}

func askChat(q question) (string, fields) {
	return "/v1/chat/completions", fields{
		"messages": q.withSystem(), "tools": q.tools(strictTool("file", string(q.schema))), "stream": q.stream,
		"think": false, "temperature": 0, "logprobs": true, "top_logprobs": alternatives,
	}
}

func askResponses(q question) (string, fields) {
	return "/v1/responses", fields{
		"input": q.withSystem(), "tools": q.tools(fields{"type": "function", "name": "file", "strict": true, "parameters": q.schema}), "stream": q.stream,
		"reasoning": fields{"effort": "none"}, "temperature": 0, "include": []string{"message.output_text.logprobs"}, "top_logprobs": alternatives,
	}
}

func askMessages(q question) (string, fields) {
	return "/v1/messages", fields{
		"system": q.system, "messages": q.messages("assistant", message), "stream": q.stream,
		"tools": q.tools(fields{"name": "file", "strict": true, "input_schema": q.schema}), "temperature": 0, "max_tokens": soakWindow,
	}
}

func askGemini(q question) (string, fields) {
	content := func(role, text string) raw {
		return raw(`{"role":"` + role + `","parts":[{"text":` + quote(text) + `}]}`)
	}
	path := "/v1beta/models/any:generateContent"
	if q.stream {
		path = "/v1beta/models/any:streamGenerateContent?alt=sse"
	}
	return path, fields{
		"systemInstruction": content("user", q.system), "contents": q.messages("model", content),
		"tools":            q.tools(fields{"functionDeclarations": []fields{{"name": "file", "parametersJsonSchema": q.schema}}}),
		"toolConfig":       fields{"functionCallingConfig": fields{"mode": "VALIDATED"}},
		"generationConfig": fields{"thinkingConfig": fields{"thinkingBudget": 0}, "temperature": 0, "responseLogprobs": true, "logprobs": alternatives},
	}
}

func askOllama(q question) (string, fields) {
	_, body := askChat(q)
	delete(body, "temperature")
	return "/api/chat", body.with(fields{"options": fields{"temperature": 0}})
}

// askRaw spells the prompt as the model's template does.
func askRaw(q question) (string, fields) {
	turn := func(role, text string) raw { return raw("<|im_start|>" + role + "\n" + text + "<|im_end|>\n") }
	prompt := turn("system", q.system)
	for _, next := range q.messages("assistant", turn) {
		prompt += next
	}
	return "/v1/completions", fields{
		"prompt": string(prompt) + "<|im_start|>assistant\n<think>\n\n</think>\n\n", "stream": q.stream,
		"temperature": 0, "logprobs": alternatives, "max_tokens": soakWindow,
	}
}

// What was heard is a reply in no API's spelling.
type heard struct {
	text, tool, arguments string
	likeliest             []string // For each token of the text in turn.
	ended                 bool
}

// read takes a whole reply, server-sent events or lines of JSON.
func (p places) read(body string) heard {
	var events []string
	for line := range strings.Lines(body) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "data:")); strings.HasPrefix(line, "{") {
			events = append(events, line)
		}
	}
	all := gjson.Parse("[" + strings.Join(events, ",") + "]")
	join := func(path string) string { return strings.Join(leaves(all.Get(path)), "") }
	return heard{join(p.text), join(p.tool), join(p.arguments), leaves(all.Get(p.likeliest)), join(p.end) != ""}
}

// leaves flattens nested lists. An object becomes its JSON.
func leaves(value gjson.Result) (texts []string) {
	for _, item := range value.Array() {
		if item.IsArray() {
			texts = append(texts, leaves(item)...)
		} else {
			texts = append(texts, item.String())
		}
	}
	return texts
}
