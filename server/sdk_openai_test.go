package server_test

import (
	"errors"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"tcserve/chat"
)

const imageURL = "data:image/png;base64,AAAA"

var efforts = map[bool]shared.ReasoningEffort{true: "high", false: "none"}

func openAIRefusal(err error) error {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		return refusal{e.StatusCode, e.Code, e.Message}
	}
	return err
}

func talkChat(s *site, a ask) (outcome, error) {
	params := chatParams(a)
	got, message, err := sendChat(s, a, params)
	if err != nil || !a.answered {
		return got, openAIRefusal(err)
	}
	s.restart()
	back := message.ToAssistantMessageParam()
	back.SetExtraFields(map[string]any{"reasoning_content": got.Reasoning})
	params.Messages = append(params.Messages, openai.ChatCompletionMessageParamUnion{OfAssistant: &back})
	for _, call := range got.Calls {
		params.Messages = append(params.Messages, openai.ToolMessage(call.Name, call.ID))
	}
	got, _, err = sendChat(s, a, params)
	return got, err
}

func chatParams(a ask) openai.ChatCompletionNewParams {
	p := openai.ChatCompletionNewParams{Model: "any"}
	if a.system != "" {
		p.Messages = append(p.Messages, openai.SystemMessage(a.system))
	}
	parts := []openai.ChatCompletionContentPartUnionParam{openai.TextContentPart(question)}
	if a.image {
		parts = append(parts, openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: imageURL}))
	}
	p.Messages = append(p.Messages, openai.UserMessage(parts))
	if a.tools {
		p.Tools = append(p.Tools, openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name: toolName, Description: openai.String(toolAbout), Parameters: cityMap(), Strict: openai.Bool(a.strict),
		}))
		p.ToolChoice.OfAuto, p.ParallelToolCalls = openai.String(modeNames[a.choice.Mode]), openai.Bool(!a.single)
	}
	for _, name := range a.choice.Names {
		p.ToolChoice = openai.ToolChoiceOptionFunctionToolChoice(openai.ChatCompletionNamedToolChoiceFunctionParam{Name: name})
	}
	if a.schema {
		p.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "city", Schema: cityMap(), Strict: openai.Bool(true)},
		}
	}
	if a.think != nil {
		p.ReasoningEffort = efforts[*a.think]
	}
	if a.tuned {
		p.Temperature, p.MaxCompletionTokens = openai.Float(0.5), openai.Int(99)
	}
	if a.stop {
		p.Stop.OfString = openai.String(stopWord)
	}
	return p
}

func sendChat(s *site, a ask, params openai.ChatCompletionNewParams) (outcome, openai.ChatCompletionMessage, error) {
	client := s.sdk(option.WithAPIKey(a.key)).Chat.Completions
	thoughtIn := func(raw string) string { return chat.MustParseJSON(raw).Get("reasoning_content").Text() }
	if !a.streamed {
		whole, err := client.New(s.t.Context(), params)
		if err != nil {
			return outcome{}, openai.ChatCompletionMessage{}, err
		}
		return chatOutcome(whole, thoughtIn(whole.Choices[0].Message.RawJSON())), whole.Choices[0].Message, nil
	}
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	var all openai.ChatCompletionAccumulator
	var reasoning strings.Builder
	stream := client.NewStreaming(s.t.Context(), params)
	for stream.Next() {
		all.AddChunk(stream.Current())
		for _, choice := range stream.Current().Choices {
			reasoning.WriteString(thoughtIn(choice.Delta.RawJSON()))
		}
	}
	if stream.Err() != nil {
		return outcome{}, openai.ChatCompletionMessage{}, stream.Err()
	}
	return chatOutcome(&all.ChatCompletion, reasoning.String()), all.Choices[0].Message, nil
}

func chatOutcome(c *openai.ChatCompletion, reasoning string) outcome {
	only, u := c.Choices[0], c.Usage
	got := outcome{ID: c.ID, Model: c.Model, Reasoning: reasoning, Text: only.Message.Content, Cut: only.FinishReason == "length", Usage: chat.Usage{
		Prompt: int(u.PromptTokens), Cached: int(u.PromptTokensDetails.CachedTokens),
		Completion: int(u.TotalTokens - u.PromptTokens), Reasoning: int(u.CompletionTokensDetails.ReasoningTokens),
	}}
	for _, call := range only.Message.ToolCalls {
		if _, err := chat.ParseJSON(call.Function.Arguments); err == nil {
			got.Calls = append(got.Calls, chat.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		}
	}
	return got
}

func talkResponses(s *site, a ask) (outcome, error) {
	params := responsesParams(a)
	response, err := sendResponses(s, a, params)
	if err != nil {
		return outcome{}, openAIRefusal(err)
	}
	got := responsesOutcome(response)
	if !a.answered {
		return got, nil
	}
	s.restart()
	input := &params.Input.OfInputItemList
	for _, item := range response.Output {
		*input = append(*input, convert[responses.ResponseInputItemUnion](item.RawJSON()).ToParam())
	}
	for _, call := range got.Calls {
		result := responses.ResponseInputItemParamOfFunctionCallOutput(call.Name)
		result.OfFunctionCallOutput.CallID = openai.String(call.ID)
		*input = append(*input, result)
	}
	_, err = sendResponses(s, a, params)
	return got, err
}

func responsesParams(a ask) responses.ResponseNewParams {
	p := responses.ResponseNewParams{Model: "any", Instructions: openai.String(a.system)}
	parts := responses.ResponseInputMessageContentListParam{responses.ResponseInputContentParamOfInputText(question)}
	if a.image {
		parts = append(parts, responses.ResponseInputContentUnionParam{OfInputImage: &responses.ResponseInputImageParam{ImageURL: openai.String(imageURL)}})
	}
	p.Input.OfInputItemList = append(p.Input.OfInputItemList, responses.ResponseInputItemParamOfMessage(parts, "user"))
	if a.tools {
		p.Tools = append(p.Tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name: toolName, Description: openai.String(toolAbout), Parameters: cityMap(), Strict: openai.Bool(a.strict),
		}})
		p.ToolChoice.OfToolChoiceMode = openai.Opt(responses.ToolChoiceOptions(modeNames[a.choice.Mode]))
		p.ParallelToolCalls = openai.Bool(!a.single)
	}
	for _, name := range a.choice.Names {
		p.ToolChoice = responses.ResponseNewParamsToolChoiceUnion{OfFunctionTool: &responses.ToolChoiceFunctionParam{Name: name}}
	}
	if a.schema {
		p.Text.Format.OfJSONSchema = &responses.ResponseFormatTextJSONSchemaConfigParam{Name: "city", Schema: cityMap(), Strict: openai.Bool(true)}
	}
	if a.think != nil {
		p.Reasoning.Effort = efforts[*a.think]
	}
	if a.tuned {
		p.Temperature, p.MaxOutputTokens = openai.Float(0.5), openai.Int(99)
	}
	return p
}

// sendResponses takes a stream's items from their own events, as Codex does.
func sendResponses(s *site, a ask, params responses.ResponseNewParams) (*responses.Response, error) {
	client := s.sdk(option.WithAPIKey(a.key)).Responses
	if !a.streamed {
		return client.New(s.t.Context(), params)
	}
	var last responses.Response
	var items []responses.ResponseOutputItemUnion
	stream := client.NewStreaming(s.t.Context(), params)
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.output_item.done":
			items = append(items, event.Item)
		case "response.completed", "response.incomplete":
			last = event.Response
		case "response.failed":
			return nil, refusal{message: event.Response.Error.Message}
		}
	}
	last.Output = items
	return &last, stream.Err()
}

func responsesOutcome(r *responses.Response) outcome {
	u := r.Usage
	got := outcome{ID: r.ID, Model: r.Model, Text: r.OutputText(), Cut: r.IncompleteDetails.Reason == "max_output_tokens", Usage: chat.Usage{
		Prompt: int(u.InputTokens), Cached: int(u.InputTokensDetails.CachedTokens),
		Completion: int(u.TotalTokens - u.InputTokens), Reasoning: int(u.OutputTokensDetails.ReasoningTokens),
	}}
	for _, item := range r.Output {
		switch item := item.AsAny().(type) {
		case responses.ResponseReasoningItem:
			got.Reasoning += item.Summary[0].Text
		case responses.ResponseFunctionToolCall:
			if item.Status == "completed" {
				got.Calls = append(got.Calls, chat.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
			}
		}
	}
	return got
}
