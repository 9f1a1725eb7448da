package openai

import (
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

// functionRole is what tool results were called before there were tools.
const functionRole chat.Role = "function"

func readMessages(list wire.Field) []chat.Message {
	var messages []chat.Message
	for item := range list.Required().Items() {
		messages = append(messages, readMessage(item.Required()))
	}
	if len(messages) == 0 {
		list.Refuse("must hold at least one message")
	}
	return messages
}

func readMessage(item wire.Field) chat.Message {
	role := wire.OneOf(item.Get("role").Required(), chat.System, chat.Developer, chat.User, chat.Assistant, chat.ToolResult, functionRole)
	message := chat.Message{Role: role, Name: item.Get("name").Text(), Text: readContent(item.Get("content"))}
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
	for call := range item.Get("tool_calls").Items() {
		call.Ignore("index")
		wire.OneOf(call.Get("type"), "function")
		message.Calls = append(message.Calls, readCall(call.Get("id").Text(), call.Get("function").Required()))
	}
	if function := item.Get("function_call"); function.IsSet() {
		message.Calls = append(message.Calls, readCall("", function))
	}
}

// readCall takes any arguments at all: refusing a broken call in the history would refuse
// every later request of the conversation too.
func readCall(id string, function wire.Field) chat.Call {
	call := chat.Call{ID: id, Name: function.Get("name").Required().Text()}
	if arguments := function.Get("arguments"); arguments.Kind() == chat.String {
		call.Arguments = arguments.Text()
	} else if arguments.IsSet() {
		call.Arguments = arguments.JSON().String()
	}
	return call
}

// readContent joins parts with a newline, so that one part reads the same as a plain string.
func readContent(content wire.Field) string {
	switch content.Kind() {
	case chat.Absent, chat.String:
		return content.Text()
	case chat.Array:
		var texts []string
		for part := range content.Items() {
			texts = append(texts, readPart(part))
		}
		return strings.Join(texts, "\n")
	default:
		content.Expected("a string or an array of parts")
		return ""
	}
}

func readPart(part wire.Field) string {
	part.Ignore("cache_control", "prompt_cache_breakpoint")
	switch kind := part.Get("type").Required().Text(); kind {
	case "text", "input_text", "output_text":
		return part.Get("text").Required().Text()
	case "refusal":
		return part.Get("refusal").Text()
	default:
		part.Refuse("a part of type %s is not supported: %s", wire.Quote(kind), textOnly)
		return ""
	}
}
