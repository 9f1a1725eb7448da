package anthropic

import (
	"cmp"

	"tcserve/chat"
	"tcserve/server/wire"
)

func readRequest(body wire.Field, history wire.History) *chat.Request {
	body.Ignore("metadata", "service_tier", "speed", "inference_geo", "cache_control", "context_management", "diagnostics")
	if body.Get("safeguards").IsSet() {
		wire.LogIgnored("a request for safety verdicts, so Claude Code's auto mode cannot work:", "safeguards")
	}
	if servers := body.Get("mcp_servers"); len(servers.JSON().Items()) > 0 {
		servers.Refuse("is not supported: tcserve does not reach other servers")
	}
	if field := body.Get("compaction"); field.IsSet() {
		field.Refuse("is not supported: ask for a summary in a message")
	}
	refuseThread(body.Get("thread"))
	c := conversation{history: history, tools: readTools(body.Get("tools"))}
	output, choice := body.Get("output_config"), body.Get("tool_choice")
	request := &chat.Request{
		Model:      body.Get("model").Text(),
		Messages:   c.read(body.Get("system"), body.Get("messages")),
		ToolChoice: readToolChoice(choice),
		SingleCall: choice.Get("disable_parallel_tool_use").BoolOr(false),
		Answer:     readFormat(output.Get("format"), body.Get("output_format")),
		Sampling:   wire.Sampling(body),
		MaxTokens:  1,
		Stop:       wire.Stops(body.Get("stop_sequences")),
	}
	if !onlyWarms(body) {
		request.MaxTokens = wire.TokenLimit(body.Get("max_tokens"))
	}
	request.Thinking = readThinking(body.Get("thinking"), cmp.Or(c.effort, wire.OneOf(output.Get("effort"), chat.Efforts...)))
	request.Tools = c.tools.callable() // Only now is it known which deferred tools were loaded.
	return request
}

// lostThread is the field of the refusal on which Anthropic's SDKs send the whole history again.
const lostThread = "thread.previous_message_id"

// refuseThread refuses a request that holds only the newest messages of its conversation.
func refuseThread(thread wire.Field) {
	if wire.OneOf(thread.Get("type"), "create", "continue") == "continue" {
		thread.Get("previous_message_id").Refuse("was not found: tcserve keeps no threads, so send the whole conversation")
	}
}

func readToolChoice(choice wire.Field) chat.ToolChoice {
	switch wire.OneOf(choice.Get("type"), "auto", "any", "tool", "none") {
	case "any":
		return chat.ToolChoice{Mode: chat.ToolsRequired}
	case "tool":
		return chat.ToolChoice{Mode: chat.ToolsRequired, Names: []string{choice.Get("name").Required().Text()}}
	case "none":
		return chat.ToolChoice{Mode: chat.ToolsNone}
	default:
		return chat.ToolChoice{}
	}
}

// readFormat takes the format from its present place, or from the one that it had in beta.
func readFormat(places ...wire.Field) chat.Answer {
	for _, format := range places {
		if format.IsSet() {
			wire.OneOf(format.StandsFor("response_format").Get("type"), "json_schema")
			return chat.Answer{Schema: format.Get("schema").Required().Object(), Strict: true}
		}
	}
	return chat.Answer{}
}

// readThinking leaves thinking off unless it is asked for, as Anthropic does: such a client
// expects the first block to be text.
func readThinking(thinking wire.Field, effort chat.Effort) chat.Thinking {
	thinking.Ignore("display")
	asked := chat.Thinking{Effort: effort, Budget: wire.Budget(thinking.Get("budget_tokens"))}
	switch wire.OneOf(thinking.Get("type"), "enabled", "adaptive", "disabled", "between_tools") {
	case "enabled":
		asked.Enabled = new(true)
	case "adaptive":
	default:
		return chat.Thinking{Enabled: new(false)}
	}
	return asked
}
