package template

import (
	"cmp"

	"tcserve/chat"
)

// thoughtPart is the reasoningKey of templates that read a thought from a part of the content.
const thoughtPart = "content[].thinking"

// encodeMessages writes entries in the shape of Chat Completions.
func (t traits) encodeMessages(entries []entry) chat.JSON {
	messages := make([]chat.JSON, len(entries))
	newest := -1
	for i := range entries {
		messages[i] = t.encodeMessage(&entries[i])
		if entries[i].role == chat.User {
			newest = i
		}
	}
	if t.userRepeatsTools && newest >= 0 { // No earlier message can equal it now.
		messages[newest] = messages[newest].With("newest", chat.NewBool(true))
	}
	return chat.NewArray(messages...)
}

func (t traits) encodeMessage(e *entry) chat.JSON {
	members := []chat.Member{member("role", string(e.role)), {Key: "content", Value: t.encodeContent(e)}}
	if e.name != "" {
		members = append(members, member("name", e.name))
	}
	if e.reasoning != "" && t.reasoningKey != "" && t.reasoningKey != thoughtPart {
		members = append(members, member(t.reasoningKey, e.reasoning))
	} else if t.needsThought && e.role == chat.Assistant {
		members = append(members, member(cmp.Or(t.reasoningKey, reasoningKeys[0]), ""))
	}
	if len(e.calls) > 0 {
		members = append(members, chat.Member{Key: "tool_calls", Value: t.encodeCalls(e.calls)})
	}
	if e.role == chat.ToolResult {
		members = append(members, member("tool_call_id", e.callID))
	}
	return chat.NewObject(members...)
}

func (t traits) encodeContent(e *entry) chat.JSON {
	switch text := e.text(); {
	case e.reasoning != "" && t.reasoningKey == thoughtPart:
		return chat.NewArray(part("thinking", e.reasoning), part("text", text))
	case text == "" && len(e.calls) > 0 && t.nullContent:
		return chat.NewNull()
	case t.needsParts:
		return chat.NewArray(part("text", text))
	case text == "" && len(e.calls) == 0 && t.refusesEmpty:
		return chat.NewString(" ")
	default:
		return chat.NewString(text)
	}
}

func (t traits) encodeCalls(calls []Call) chat.JSON {
	items := make([]chat.JSON, len(calls))
	for i, c := range calls {
		arguments := c.Arguments
		if t.stringArguments {
			arguments = chat.NewString(arguments.Spaced())
		}
		function := chat.NewObject(member("name", c.Name), chat.Member{Key: "arguments", Value: arguments})
		items[i] = chat.NewObject(member("id", c.ID), member("type", "function"), chat.Member{Key: "function", Value: function})
	}
	return chat.NewArray(items...)
}

func (t traits) encodeTools(tools []chat.Tool) chat.JSON {
	if len(tools) == 0 && !t.needsToolList {
		return chat.NewNull()
	}
	items := make([]chat.JSON, len(tools))
	for i, tool := range tools {
		members := []chat.Member{member("name", tool.Name)}
		if tool.Description != "" || t.needsDescription {
			members = append(members, member("description", tool.Description))
		}
		if tool.Strict {
			members = append(members, chat.Member{Key: "strict", Value: chat.NewBool(true)})
		}
		if !tool.Parameters.IsZero() {
			members = append(members, chat.Member{Key: "parameters", Value: tool.Parameters})
		}
		items[i] = chat.NewObject(member("type", "function"), chat.Member{Key: "function", Value: chat.NewObject(members...)})
	}
	return chat.NewArray(items...)
}

func part(kind, text string) chat.JSON {
	return chat.NewObject(member("type", kind), member(kind, text))
}

func member(key, text string) chat.Member { return chat.Member{Key: key, Value: chat.NewString(text)} }
