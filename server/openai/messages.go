package openai

import (
	"tcserve/chat"
	"tcserve/server/wire"
)

// functionRole is what tool results were called before there were tools.
const functionRole chat.Role = "function"

func readMessages(list wire.Field) []chat.Message {
	var history wire.History
	for item := range list.Required().Items() {
		history.Add(readMessage(item.Required(), &history))
	}
	return history.Required(list)
}

func readMessage(item wire.Field, history *wire.History) chat.Message {
	role := wire.OneOf(item.Get("role").Required(), chat.System, chat.Developer, chat.User, chat.Assistant, chat.ToolResult, functionRole)
	message := chat.Message{Role: role, Name: item.Get("name").Text(), Text: history.OpenAIContent(item.Get("content"))}
	switch role {
	case chat.Assistant:
		readAssistant(item, &message)
	case chat.ToolResult, functionRole:
		message.Role, message.CallID = chat.ToolResult, item.Get("tool_call_id").Text()
	default:
		item.Get("content").Required()
	}
	return message
}

func readAssistant(item wire.Field, message *chat.Message) {
	item.Ignore("annotations")
	if audio := item.Get("audio"); audio.IsSet() {
		audio.Refuse("is not supported: %s", textOnly)
	}
	message.Text += item.Get("refusal").Text()
	message.Reasoning = item.Get("reasoning_content").Text()
	if reasoning := item.Get("reasoning"); message.Reasoning == "" {
		message.Reasoning = reasoning.Text()
	}
	message.Calls = wire.PastCalls(item.Get("tool_calls"))
	if function := item.Get("function_call"); function.IsSet() {
		message.Calls = append(message.Calls, wire.PastCall("", function.Get("name"), function.Get("arguments")))
	}
}
