package openai

import (
	"cmp"

	"tcserve/chat"
	"tcserve/server/wire"
)

// readThinking takes each server's spelling of the same three settings. Where two spellings
// disagree, the one that is listed first wins.
func readThinking(body wire.Field) chat.Thinking {
	think := wire.Think(body.Get("think")) // Ollama's.
	reasoning := body.Get("reasoning")     // OpenRouter's.
	thinking := body.Get("thinking")       // Anthropic's and DeepSeek's.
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
			wire.Budget(body.FirstOf("thinking_budget_tokens", "reasoning_budget_tokens", "thinking_token_budget", "thinking_budget")),
			wire.Budget(reasoning.Get("max_tokens")),
			wire.Budget(thinking.Get("budget_tokens")),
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
