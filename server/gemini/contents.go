package gemini

import (
	"cmp"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

func readContents(history *wire.History, system, list wire.Field) []chat.Message {
	if text := readSystem(history, system); text != "" {
		history.Add(chat.Message{Role: chat.System, Text: text})
	}
	var turn []wire.Field // The model's parts. SDKs keep each chunk of a stream as a content of its own.
	endTurn := func(reply ...wire.Field) {
		addModel(history, turn)
		addUser(history, reply)
		turn = nil
	}
	for content := range each(list.Required()) {
		parts := slices.Collect(each(content.Required().Get("parts")))
		role := wire.OneOf(content.Get("role"), "user", "model", "function", "tool", "")
		if role != "model" && !slices.ContainsFunc(parts, isCall) { // The role is optional, and only the model calls.
			endTurn(parts...)
			continue
		}
		for _, part := range parts {
			if get(part, "functionResponse").IsSet() { // Some gateways give it the model's role.
				endTurn(part)
			} else {
				turn = append(turn, part)
			}
		}
	}
	endTurn()
	return history.Required(list)
}

func isCall(part wire.Field) bool { return get(part, "functionCall").IsSet() }

func readSystem(history *wire.History, system wire.Field) string {
	if system.Kind() == chat.String {
		return system.Text()
	}
	system.Ignore("role")
	return joinParts(history, slices.Collect(each(system.Get("parts"))))
}

// addModel prefers the thought in a signature, because clients drop the text of thoughts.
func addModel(history *wire.History, parts []wire.Field) {
	if len(parts) == 0 {
		return
	}
	var shown strings.Builder
	var carried string
	for _, part := range parts {
		carried = cmp.Or(wire.Carried(get(part, "thoughtSignature")), carried)
		switch call := get(part, "functionCall"); {
		case call.IsSet():
			history.Extend(chat.Message{Calls: []chat.Call{wire.PastCall(call.Get("id").Text(), call.Get("name"), call.Get("args"))}}, "")
		case part.Get("thought").BoolOr(false):
			shown.WriteString(part.Get("text").Text())
		default:
			history.Extend(chat.Message{Text: readPart(history, part)}, "")
		}
	}
	history.Extend(chat.Message{Reasoning: cmp.Or(carried, shown.String())}, "")
}

// addUser makes a message of each function's response, and then one of all the rest.
func addUser(history *wire.History, parts []wire.Field) {
	var rest []wire.Field
	for _, part := range parts {
		response := get(part, "functionResponse")
		if !response.IsSet() {
			rest = append(rest, part)
			continue
		}
		name := response.Get("name").Text()
		text := resultText(name, response.Get("response").JSON())
		if media := joinParts(history, slices.Collect(each(response.Get("parts")))); media != "" {
			text += "\n" + media
		}
		history.Add(chat.Message{Role: chat.ToolResult, CallID: response.Get("id").Text(), Name: name, Text: text})
	}
	if len(rest) > 0 {
		history.Add(chat.Message{Role: chat.User, Text: joinParts(history, rest)})
	}
}

// resultText takes a tool's text out of the object that the API makes clients wrap it in, so
// that the model does not have to read a file through JSON's escapes.
func resultText(function string, response chat.JSON) string {
	switch members := response.Members(); {
	case len(members) == 1 && slices.Contains([]string{"output", "result", "content"}, members[0].Key):
		response = members[0].Value
	case len(members) == 2 && function != "" && response.Get("name").Text() == function && !response.Get("content").IsZero():
		response = response.Get("content")
	}
	if response.Kind() == chat.String || response.IsZero() {
		return response.Text()
	}
	return response.String()
}

func joinParts(history *wire.History, parts []wire.Field) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = readPart(history, part)
	}
	return strings.Join(texts, "\n")
}

func readPart(history *wire.History, part wire.Field) string {
	for _, key := range []string{"inlineData", "fileData"} {
		if data := get(part, key); data.IsSet() {
			data.Ignore("data", "fileUri", "file_uri")
			kind, _, _ := strings.Cut(get(data, "mimeType").Text(), "/")
			if !slices.Contains([]string{"image", "audio", "video"}, kind) {
				kind = "file"
			}
			return history.Unreadable(part, kind)
		}
	}
	return part.Get("text").Text()
}
