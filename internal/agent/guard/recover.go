package guard

import (
	"errors"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"tcserve/chat"
)

const (
	opener, closer               = "<tool_call>", "</tool_call>"
	thoughtOpener, thoughtCloser = "<think>", "</think>"
)

// ErrUnreadable is for text that starts a call which cannot be read.
var ErrUnreadable = errors.New(`the call could not be read; write it as <tool_call>{"name": ..., "arguments": {...}}</tool_call> with valid JSON`)

var (
	callStart   = regexp.MustCompile(`^\s*(\{|\[|<function=)`)
	functionTag = regexp.MustCompile(`(?s)^\s*<function=([^>\s]+)>(.*?)</function>`)
	// A value may be XML with such a closer of its own, so the real one has no tag after it but the next parameter.
	parameterTag = regexp.MustCompile(`(?s)<parameter=([^>\s]+)>\n?(.*?)\n?</parameter>[^<]*(<parameter=.*|$)`)
)

// Recover takes the calls out of a reply's text, and returns the rest. It reads a JSON object, a list
// of them, and Qwen's tags. A tag in Markdown code, in a closed thought, or with no call after it, is only a mention.
func Recover(text string) (prose string, calls []chat.Call, err error) {
	var kept strings.Builder
	thought := thoughtIn(text)
	kept.WriteString(thought)
	backticks := 0
	for rest := text[len(thought):]; ; {
		before, after, found := strings.Cut(rest, opener)
		kept.WriteString(before)
		backticks += strings.Count(before, "`")
		switch {
		case !found && calls == nil:
			return text, nil, nil
		case !found:
			return strings.TrimSpace(kept.String()), calls, nil
		case backticks%2 == 1 || !callStart.MatchString(after):
			kept.WriteString(opener)
			rest = after
			continue
		}
		more, length := readCalls(after)
		if len(more) == 0 {
			return text, nil, ErrUnreadable
		}
		calls = append(calls, more...)
		rest = strings.TrimPrefix(strings.TrimSpace(after[length:]), closer)
	}
}

// thoughtIn returns the thought that a server left at the start of a text. Its opener may be in the
// prompt, but a closer within a call's arguments ends nothing. A thought that nothing follows is the reply.
func thoughtIn(text string) string {
	end := strings.Index(text, thoughtCloser)
	if end < 0 || strings.TrimSpace(text[end+len(thoughtCloser):]) == "" {
		return ""
	}
	isInCall := strings.LastIndex(text[:end], opener) > strings.LastIndex(text[:end], closer)
	if isInCall && !strings.HasPrefix(strings.TrimSpace(text), thoughtOpener) {
		return ""
	}
	return text[:end+len(thoughtCloser)]
}

// AfterThought returns a plan or program without the thought that a server left before it. A closer
// within the plan or program itself ends nothing.
func AfterThought(text string) string {
	thought, start := thoughtIn(text), strings.TrimSpace(text)
	isQuoted := strings.HasPrefix(start, "{") || strings.Count(thought, "```")%2 == 1
	if isQuoted && !strings.HasPrefix(start, thoughtOpener) {
		return text
	}
	return text[len(thought):]
}

// Answer returns prose without the thought that a server left before it, finished or not. Prose may
// mention the tags, so a closer whose opener was in the prompt counts only at the start of a line, outside code.
func Answer(text string) string {
	thought, answer, _ := strings.Cut(text, thoughtCloser)
	isClosed := len(thought) < len(text) && (thought == "" || strings.HasSuffix(thought, "\n"))
	isQuoted := strings.Contains(thought, thoughtOpener) || strings.Count(thought, "```")%2 == 1
	if strings.HasPrefix(strings.TrimSpace(text), thoughtOpener) || isClosed && !isQuoted {
		return strings.TrimLeft(answer, "\r\n")
	}
	return text
}

// readCalls returns the calls at the start of text, and how long they are.
func readCalls(text string) (calls []chat.Call, length int) {
	if function := functionTag.FindStringSubmatch(text); function != nil {
		arguments := chat.NewObject()
		for p := parameterTag.FindStringSubmatch(function[2]); p != nil; p = parameterTag.FindStringSubmatch(p[3]) {
			arguments = arguments.With(p[1], chat.NewString(p[2]))
		}
		return []chat.Call{{Name: function[1], Arguments: arguments.String()}}, len(function[0])
	}
	var value chat.JSON
	decoder := jsontext.NewDecoder(strings.NewReader(text), chat.Lenient)
	if json.UnmarshalDecode(decoder, &value) != nil {
		return nil, 0
	}
	items := value.Items()
	if value.Kind() == chat.Object {
		items = []chat.JSON{value}
	}
	for _, item := range items {
		if item.Get("name").Kind() != chat.String {
			return nil, 0
		}
		arguments := item.Get("arguments")
		if arguments.IsZero() {
			arguments = item.Get("parameters")
		}
		calls = append(calls, chat.Call{Name: item.Get("name").Text(), Arguments: arguments.String()})
	}
	return calls, int(decoder.InputOffset())
}
