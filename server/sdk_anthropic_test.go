package server_test

import (
	"errors"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"

	"tcserve/chat"
)

func (s *site) anthropic(key string) *anthropic.Client {
	return new(anthropic.NewClient(option.WithoutEnvironmentDefaults(),
		option.WithBaseURL(base), option.WithHTTPClient(s.client), option.WithAPIKey(key), option.WithMaxRetries(0)))
}

func talkMessages(s *site, a ask) (outcome, error) {
	params := messagesParams(a)
	message, err := sendMessages(s, a, params)
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		body := chat.MustParseJSON(e.RawJSON()).Get("error")
		err = refusal{e.StatusCode, body.Get("type").Text(), body.Get("message").Text()}
	}
	if err != nil {
		return outcome{}, err
	}
	got := messagesOutcome(message)
	if !a.answered {
		return got, nil
	}
	s.restart()
	var results []anthropic.ContentBlockParamUnion
	for _, call := range got.Calls {
		results = append(results, anthropic.NewToolResultBlock(call.ID, call.Name, false))
	}
	params.Messages = append(params.Messages, message.ToParam(), anthropic.NewUserMessage(results...))
	_, err = sendMessages(s, a, params)
	return got, err
}

func messagesParams(a ask) anthropic.MessageNewParams {
	p := anthropic.MessageNewParams{Model: "any", MaxTokens: 1000}
	if a.system != "" {
		p.System = []anthropic.TextBlockParam{{Text: a.system}}
	}
	blocks := []anthropic.ContentBlockParamUnion{anthropic.NewTextBlock(question)}
	if a.image {
		blocks = append(blocks, anthropic.NewImageBlockBase64("image/png", "AAAA"))
	}
	p.Messages = append(p.Messages, anthropic.NewUserMessage(blocks...))
	if a.tools {
		p.Tools = append(p.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: toolName, Description: anthropic.String(toolAbout), Strict: anthropic.Bool(a.strict),
			InputSchema: anthropic.ToolInputSchemaParam{Properties: cityMap()["properties"], Required: []string{"city"}},
		}})
	}
	switch {
	case len(a.choice.Names) > 0:
		p.ToolChoice = anthropic.ToolChoiceParamOfTool(a.choice.Names[0])
	case a.choice.Mode == chat.ToolsRequired:
		p.ToolChoice.OfAny = &anthropic.ToolChoiceAnyParam{}
	case a.choice.Mode == chat.ToolsNone:
		p.ToolChoice.OfNone = new(anthropic.NewToolChoiceNoneParam())
	case a.single:
		p.ToolChoice.OfAuto = &anthropic.ToolChoiceAutoParam{DisableParallelToolUse: anthropic.Bool(true)}
	}
	if a.schema {
		p.OutputConfig.Format.Schema = cityMap()
	}
	if a.think != nil && *a.think {
		p.Thinking = anthropic.ThinkingConfigParamOfEnabled(1000)
	}
	if a.tuned {
		p.Temperature, p.MaxTokens = anthropic.Float(0.5), 99
	}
	if a.stop {
		p.StopSequences = []string{stopWord}
	}
	return p
}

// sendMessages keeps only the blocks of a stream that were stopped, as Claude Code does.
func sendMessages(s *site, a ask, params anthropic.MessageNewParams) (*anthropic.Message, error) {
	client := s.anthropic(a.key).Messages
	if !a.streamed {
		return client.New(s.t.Context(), params)
	}
	var message anthropic.Message
	stopped := 0
	stream := client.NewStreaming(s.t.Context(), params)
	for stream.Next() {
		if err := message.Accumulate(stream.Current()); err != nil {
			return nil, err
		}
		if stream.Current().Type == "content_block_stop" {
			stopped++
		}
	}
	message.Content = message.Content[:stopped]
	return &message, stream.Err()
}

func messagesOutcome(m *anthropic.Message) outcome {
	u := m.Usage
	got := outcome{ID: m.ID, Model: m.Model, Cut: m.StopReason == "max_tokens", Usage: chat.Usage{
		Prompt: int(u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens), Cached: int(u.CacheReadInputTokens),
		Completion: int(u.OutputTokens), Reasoning: int(u.OutputTokensDetails.ThinkingTokens),
	}}
	for _, block := range m.Content {
		got.Reasoning, got.Text = got.Reasoning+block.Thinking, got.Text+block.Text
		if block.Type == "tool_use" {
			got.Calls = append(got.Calls, chat.Call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		}
	}
	return got
}
