package openai

import (
	"cmp"
	"math"

	"tcserve/chat"
	"tcserve/server/wire"
)

// readThinking takes each server's spelling of the same three settings. Where two spellings
// disagree, the one that is listed first wins.
func readThinking(body wire.Field) chat.Thinking {
	var think chat.Thinking // Ollama's is a switch or an effort.
	if field := body.Get("think"); field.Kind() == chat.String {
		think.Effort = wire.OneOf(field, chat.Efforts...)
	} else {
		think.Enabled = field.Bool()
	}
	reasoning := body.Get("reasoning") // OpenRouter's.
	thinking := body.Get("thinking")   // Anthropic's and DeepSeek's.
	return chat.Thinking{
		Enabled: cmp.Or(
			enabledInTemplate(body.Get("chat_template_kwargs")),
			think.Enabled,
			body.Get("enable_thinking").Bool(),
			reasoning.Get("enabled").Bool(),
			enabledByType(thinking.Get("type")),
		),
		Effort: cmp.Or(
			wire.OneOf(body.Get("reasoning_effort"), chat.Efforts...),
			think.Effort,
			wire.OneOf(reasoning.Get("effort"), chat.Efforts...),
		),
		Budget: cmp.Or(
			readBudget(body.FirstOf("thinking_budget_tokens", "reasoning_budget_tokens", "thinking_token_budget", "thinking_budget")),
			readBudget(reasoning.Get("max_tokens")),
			readBudget(thinking.Get("budget_tokens")),
		),
	}
}

// enabledInTemplate does not use Get, which would have the other variables logged as unknown.
func enabledInTemplate(variables wire.Field) *bool {
	for name, value := range variables.Members() {
		if name == "enable_thinking" {
			return value.Bool()
		}
	}
	return nil
}

func enabledByType(kind wire.Field) *bool {
	name := wire.OneOf(kind, "enabled", "disabled", "adaptive")
	if name == "" || name == "adaptive" {
		return nil
	}
	return new(name == "enabled")
}

// readBudget takes -1 for as much as still leaves room to answer.
func readBudget(field wire.Field) *int {
	budget := field.Int(-1, math.MaxInt32)
	if budget != nil && *budget == -1 {
		return new(math.MaxInt32)
	}
	return budget
}
