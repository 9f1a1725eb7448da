package gemini

import (
	"math"
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

func readRequest(model string, body wire.Field, history wire.History) *chat.Request {
	config, calling := get(body, "generationConfig"), get(body, "toolConfig", "functionCallingConfig")
	refuseUnsupported(body, config)
	mode := enum(calling.StandsFor("tool_choice").Get("mode"), callingModes)
	request := &chat.Request{
		Model:       model,
		Messages:    readContents(&history, get(body, "systemInstruction"), body.Get("contents")),
		Tools:       readTools(body.Get("tools"), mode.strict),
		ToolChoice:  chat.ToolChoice{Mode: mode.ToolMode},
		Answer:      readAnswer(config),
		Thinking:    readThinking(get(config, "thinkingConfig")),
		Sampling:    readSampling(config),
		MaxTokens:   wire.TokenLimit(get(config, "maxOutputTokens")),
		Stop:        wire.Stops(get(config, "stopSequences")),
		Logprobs:    get(config, "responseLogprobs").BoolOr(false),
		TopLogprobs: wire.OrZero(config.Get("logprobs").Int(0, wire.MaxTopLogprobs)),
	}
	for name := range get(calling, "allowedFunctionNames").Items() {
		request.ToolChoice.Names = append(request.ToolChoice.Names, name.Text())
	}
	return request
}

func refuseUnsupported(body, config wire.Field) {
	body.Ignore("model", "labels", "safetySettings", "safety_settings")
	if field := get(body, "cachedContent"); field.Text() != "" {
		field.Refuse("is not supported: send the content, which is cached without being asked")
	}
	if field := get(config, "candidateCount"); wire.OrZero(field.Int64()) > 1 {
		field.Refuse("must be 1: a request has one reply")
	}
	for modality := range get(config, "responseModalities").Items() {
		enum(modality, map[string]bool{"TEXT": true})
	}
}

type callingMode struct {
	chat.ToolMode
	strict bool
}

var callingModes = map[string]callingMode{
	"AUTO":      {chat.ToolsAuto, false},
	"NONE":      {chat.ToolsNone, false},
	"ANY":       {chat.ToolsRequired, true},
	"VALIDATED": {chat.ToolsAuto, true},
}

func readTools(list wire.Field, strict bool) []chat.Tool {
	var tools []chat.Tool
	var searchesWeb bool
	for group := range each(list) { // Its other members are hosted tools, and are logged as unknown.
		for _, key := range []string{"googleSearch", "googleSearchRetrieval", "urlContext"} {
			if get(group, key).IsSet() {
				wire.LogIgnored("hosted tool", key)
				searchesWeb = true
			}
		}
		if computer := get(group, "computerUse"); computer.IsSet() {
			computer.Refuse(wire.NoVendorTool, wire.Quote("computerUse"))
		}
		for declaration := range each(get(group, "functionDeclarations")) {
			declaration.Ignore("response", "responseJsonSchema", "response_json_schema", "behavior")
			tool := wire.Tool(declaration, schemaOf(declaration, "parametersJsonSchema", "parameters"))
			tool.Parameters, tool.Strict = translate(tool.Parameters), strict
			tools = append(tools, tool)
		}
	}
	if searchesWeb && len(tools) == 0 {
		list.Refuse(wire.NoWebSearch)
	}
	return tools
}

func readAnswer(config wire.Field) chat.Answer {
	kind := wire.OneOf(get(config, "responseMimeType"), "text/plain", "application/json", "text/x.enum")
	switch schema := schemaOf(config, "responseJsonSchema", "responseSchema"); {
	case kind == "text/x.enum":
		return chat.Answer{Grammar: enumGrammar(schema.Required().StandsFor("grammar"))}
	case schema.IsSet():
		return chat.Answer{Schema: translate(schema.StandsFor("response_format").Object()), Strict: true}
	case kind == "application/json":
		return chat.Answer{Schema: objectOrArray}
	default:
		return chat.Answer{}
	}
}

var escapeLiteral = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace

// enumGrammar admits one of a schema's strings, without quotes.
func enumGrammar(schema wire.Field) string {
	schema.Ignore("type", "format", "title", "description")
	var literals []string
	for choice := range schema.Get("enum").Items() {
		literals = append(literals, `"`+escapeLiteral(choice.Text())+`"`)
	}
	if len(literals) == 0 {
		schema.Refuse("must have an enum for text/x.enum")
	}
	return "root ::= " + strings.Join(literals, " | ")
}

var objectOrArray = chat.MustParseJSON(`{"type":["object","array"]}`)

func readThinking(config wire.Field) chat.Thinking {
	levels := map[string]chat.Effort{}
	for _, effort := range chat.Efforts {
		levels[strings.ToUpper(string(effort))] = effort
	}
	config.Ignore("includeThoughts", "include_thoughts")
	thinking := chat.Thinking{Effort: enum(get(config, "thinkingLevel"), levels)}
	if budget := get(config, "thinkingBudget").Int(-1, math.MaxInt32); budget != nil && *budget >= 0 { // -1 leaves it to the server.
		thinking.Budget, thinking.Enabled = budget, new(*budget > 0)
	}
	return thinking
}

func readSampling(config wire.Field) chat.Sampling {
	return wire.SamplingNamed(wire.MaxSetting, func(name string) wire.Field { return config.FirstOf(camelCase(name), name) })
}
