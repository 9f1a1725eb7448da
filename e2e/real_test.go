package e2e

import (
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"

	"tcserve/chat"
	"tcserve/internal/testmodel"
)

// Nothing is scripted here. The model is too small to decide on a call, so the request requires one.
func TestRoundTripOnRealWeights(t *testing.T) {
	s := start(t, testmodel.Spec{Shape: testmodel.SmolLM135M}, "--ctx-size", "2048")
	if !strings.Contains(s.log(), "a prompt of ours") {
		t.Errorf("start-up does not say how tools reach this model:\n%s", s.log())
	}
	params := openai.ChatCompletionNewParams{
		Model:    "any",
		Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("What is the weather in Seoul?")},
		Tools: []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: "get_weather", Description: openai.String("Get the weather in a city."), Strict: openai.Bool(true),
			Parameters: openai.FunctionParameters{"type": "object", "properties": map[string]any{"city": map[string]any{"type": "string"}}, "required": []string{"city"}},
		})},
		ToolChoice:        openai.ChatCompletionToolChoiceOptionUnionParam{OfAuto: openai.String("required")},
		ParallelToolCalls: openai.Bool(false),
		Temperature:       openai.Float(0),
		MaxTokens:         openai.Int(60),
	}
	first, err := s.client.Chat.Completions.New(t.Context(), params)
	must(t, err)
	asking, got := first.Choices[0].Message, newReply(t, first, "")
	if got.Finish != "tool_calls" || len(got.Calls) != 1 || got.Calls[0] != (call{"get_weather", `{"city":"Seoul"}`}) ||
		chat.MustParseJSON(asking.RawJSON()).Get("content").Kind() != chat.Null {
		t.Fatalf("got %s", first.RawJSON())
	}

	params.Messages = append(params.Messages, asking.ToParam(), openai.ToolMessage("It is 21 degrees and sunny in Seoul.", asking.ToolCalls[0].ID))
	params.ToolChoice.OfAuto = openai.String("none")
	second, err := s.client.Chat.Completions.New(t.Context(), params)
	must(t, err)
	if got := newReply(t, second, ""); !strings.Contains(got.Text, "21") || got.Usage.Cached < first.Usage.PromptTokens {
		t.Errorf("got %s\n%s", second.RawJSON(), s.log())
	}
}
