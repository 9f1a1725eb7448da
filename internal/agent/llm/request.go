package llm

import (
	"maps"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"

	"tcserve/chat"
)

// A Request asks for the next message.
type Request struct {
	Model    string
	Messages []chat.Message
	Tools    []chat.Tool
	// NoCalls forbids calls. The tools stay in the prompt, so the server's cache holds.
	NoCalls   bool
	Answer    chat.Answer
	MaxTokens int // Zero leaves it to the server.
}

// ordered passes a schema through the SDK, whose maps would sort its keys.
type ordered struct{ value chat.JSON }

func (o ordered) MarshalJSON() ([]byte, error) { return []byte(o.value.String()), nil }

func (c *Client) params(r Request) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{Model: r.Model}
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	for _, m := range r.Messages {
		params.Messages = append(params.Messages, messageParam(m))
	}
	for _, t := range r.Tools {
		params.Tools = append(params.Tools, toolParam(t))
	}
	if r.NoCalls && len(r.Tools) > 0 {
		params.ToolChoice.OfAuto = openai.String("none")
	}
	if r.MaxTokens > 0 {
		params.MaxTokens = openai.Int(int64(r.MaxTokens))
	}
	if !r.Answer.Schema.IsZero() {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{
			Name: "answer", Strict: openai.Bool(r.Answer.Strict), Schema: ordered{r.Answer.Schema},
		}}
	}
	fields := map[string]any{}
	maps.Copy(fields, c.fields)
	if r.Answer.Grammar != "" {
		fields["grammar"] = r.Answer.Grammar
	}
	params.SetExtraFields(fields)
	return params
}

func toolParam(t chat.Tool) openai.ChatCompletionToolUnionParam {
	function := shared.FunctionDefinitionParam{Name: t.Name, Description: openai.String(t.Description)}
	if t.Strict {
		function.Strict = openai.Bool(true)
	}
	if !t.Parameters.IsZero() {
		function.SetExtraFields(map[string]any{"parameters": ordered{t.Parameters}})
	}
	return openai.ChatCompletionFunctionTool(function)
}

func messageParam(m chat.Message) openai.ChatCompletionMessageParamUnion {
	switch m.Role {
	case chat.System, chat.Developer:
		return openai.SystemMessage(m.Text)
	case chat.ToolResult:
		return openai.ToolMessage(m.Text, m.CallID)
	case chat.User:
		return openai.UserMessage(m.Text)
	}
	var said openai.ChatCompletionAssistantMessageParam
	said.Content.OfString = param.NewOpt(m.Text)
	for _, call := range m.Calls {
		said.ToolCalls = append(said.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
				ID:       call.ID,
				Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Arguments},
			},
		})
	}
	if m.Reasoning != "" {
		said.SetExtraFields(map[string]any{"reasoning_content": m.Reasoning})
	}
	return openai.ChatCompletionMessageParamUnion{OfAssistant: &said}
}
