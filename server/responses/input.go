package responses

import (
	"cmp"

	"tcserve/chat"
	"tcserve/server/wire"
)

func (x *exchange) readConversation(previous, input wire.Field) {
	if previous.Text() != "" {
		for _, m := range x.recall(previous) {
			x.history.Add(m)
		}
	}
	if input.Kind() == chat.Array {
		for item := range input.Items() {
			x.readItem(item.Required())
		}
	} else if text := x.history.OpenAIContent(input); text != "" {
		x.history.Add(chat.Message{Role: chat.User, Text: text})
	}
	x.conversation = x.history.Messages()
}

// recall returns what is stored under an id, once, or a small request could ask for a huge prompt.
func (x *exchange) recall(id wire.Field) []chat.Message {
	messages, ok := x.store.get(id.Text())
	if !ok {
		id.Refuse("%s was not found: only recent responses are kept, in memory, and none with store set to false", wire.Quote(id.Text()))
	}
	if x.recalled[id.Text()] {
		id.Refuse("%s is a duplicate", wire.Quote(id.Text()))
	}
	x.recalled[id.Text()] = true
	return messages
}

// readItem joins the items that follow each other in a reply into one assistant's message.
func (x *exchange) readItem(item wire.Field) {
	item.Ignore("id", "status", "phase")
	switch kind := typeOf(item); kind {
	case messageItem:
		x.readMessage(item)
	case reasoningItem:
		x.extend(chat.Message{Reasoning: readThought(item)})
	case functionCall:
		call := wire.PastCall(item.Get("call_id").Text(), item.Get("name"), item.Get("arguments"))
		call.Name = flatName(item)
		x.extend(chat.Message{Calls: []chat.Call{call}})
	case customCall:
		arguments := chat.NewObject().With(inputArgument, chat.NewString(item.Get("input").Text()))
		x.extend(chat.Message{Calls: []chat.Call{{ID: item.Get("call_id").Text(), Name: flatName(item), Arguments: arguments.String()}}})
	case "function_call_output", "custom_tool_call_output":
		item.Ignore("name", "namespace")
		result := chat.Message{Role: chat.ToolResult, CallID: item.Get("call_id").Text(), Text: x.history.OpenAIContent(item.Get("output"))}
		if item.Get("name").Text() != "" { // The id is optional, and the name then finds the call.
			result.Name = flatName(item)
		}
		x.history.Add(result)
	case "additional_tools":
		item.Ignore("role")
		x.tools.read(item.Get("tools"))
	case "item_reference":
		for _, piece := range x.recall(item.Get("id").Required()) {
			x.extend(piece)
		}
	case "configuration_update":
		x.readUpdate(item)
	case "compaction_trigger":
		item.Refuse("compaction is not supported: ask for a summary in a message")
	default: // What a hosted tool did on another server.
		wire.LogIgnored("input item", kind)
	}
}

// readUpdate reads settings that replace the request's own.
func (x *exchange) readUpdate(item wire.Field) {
	x.effort = cmp.Or(wire.OneOf(item.Get("reasoning").Get("effort"), chat.Efforts...), x.effort)
	for _, key := range []string{"text", "tools"} {
		if field := item.Get(key); field.IsSet() {
			field.Refuse("cannot be changed by an item: change the request's %s", key)
		}
	}
}

func typeOf(item wire.Field) string {
	switch {
	case item.Get("type").IsSet():
		return item.Get("type").Text()
	case item.Get("id").IsSet() && !item.Get("role").IsSet():
		return "item_reference"
	default:
		return messageItem
	}
}

func (x *exchange) extend(piece chat.Message) {
	if piece.Text != "" || piece.Reasoning != "" || len(piece.Calls) > 0 {
		x.history.Extend(piece, "\n")
	}
}

func (x *exchange) readMessage(item wire.Field) {
	role := wire.OneOf(item.Get("role").Required(), chat.System, chat.Developer, chat.User, chat.Assistant)
	message := chat.Message{Role: role, Text: x.history.OpenAIContent(item.Get("content").Required())}
	if role == chat.Assistant {
		x.extend(message)
	} else {
		x.history.Add(message)
	}
}

// readThought prefers the carrier, because clients trim or drop the text.
func readThought(item wire.Field) string {
	text := func(part wire.Field) string {
		part.Ignore("type")
		return part.Get("text").Text()
	}
	return cmp.Or(wire.Carried(item.Get("encrypted_content")), wire.Content(item.Get("content"), text), wire.Content(item.Get("summary"), text))
}
