package wire

import (
	"strings"

	"tcserve/chat"
)

// A History gathers a request's messages. The zero value is ready for use.
//
// It also applies the rule for images and other media. One in the message that the user is
// asking about is refused, since the reply would be a guess. Any other becomes a placeholder,
// since the client will send it again with every later request.
type History struct {
	counting bool // The request gets no reply, so all media become placeholders.

	messages []chat.Message
	open     *chat.Reply // An assistant's message to which more may be added.
	hasText  bool        // Of the open message.

	afterResult bool
	reading     media // In the message that has not been added yet.
	newest      media // In the user's newest message.
}

type media struct {
	part Field
	kind string
}

// Unreadable notes media of a kind such as "image" in the next message to be added, and
// returns the text that stands for it.
func (h *History) Unreadable(part Field, kind string) string {
	h.reading = media{part, kind}
	return "[" + kind + " omitted: this model reads only text]"
}

// Add appends a message.
func (h *History) Add(m chat.Message) {
	h.close()
	h.messages = append(h.messages, m)
	switch {
	case m.Role == chat.ToolResult:
		h.newest, h.afterResult = media{}, true
	case m.Role == chat.User && h.afterResult: // Where an API has no room for a tool's image.
		h.afterResult = false
	case m.Role == chat.User:
		h.newest = h.reading
	case m.Role == chat.Assistant:
		h.afterResult = false
	}
	h.reading = media{}
}

// Extend adds to the assistant's current message, or starts one. The separator goes between texts.
func (h *History) Extend(piece chat.Message, separator string) {
	if h.open == nil {
		h.Add(chat.Message{Role: chat.Assistant})
		h.open, h.hasText = &chat.Reply{}, false
	}
	h.reading = media{}
	if piece.Text != "" && h.hasText {
		piece.Text = separator + piece.Text
	}
	h.hasText = h.hasText || piece.Text != ""
	h.open.Add(chat.Event{Kind: chat.ReasoningDelta, Text: piece.Reasoning})
	h.open.Add(chat.Event{Kind: chat.TextDelta, Text: piece.Text})
	for _, call := range piece.Calls {
		h.open.Add(chat.Event{Kind: chat.CallStart, CallID: call.ID, CallName: call.Name})
		h.open.Add(chat.Event{Kind: chat.ArgumentsDelta, Text: call.Arguments})
	}
}

func (h *History) close() {
	if h.open != nil {
		h.messages[len(h.messages)-1], h.open = h.open.Message(), nil
	}
}

// Messages returns what was added, after recording a fault for media that cannot be passed over.
func (h *History) Messages() []chat.Message {
	h.close()
	if h.newest.kind != "" && !h.counting {
		h.newest.part.Refuse("%s input is not supported: tcserve reads only text", h.newest.kind)
	}
	return h.messages
}

// Required is [History.Messages] for a list that must not be empty.
func (h *History) Required(list Field) []chat.Message {
	if list.StandsFor("messages"); len(h.messages) == 0 {
		list.Refuse("must hold at least one message")
	}
	return h.Messages()
}

// Content reads a string, or an array whose parts read turns into text. A newline goes between
// parts that would otherwise run together.
func Content(content Field, read func(part Field) string) string {
	switch content.Kind() {
	case chat.Absent, chat.String:
		return content.Text()
	case chat.Array:
		var whole strings.Builder
		for part := range content.Items() {
			text := read(part)
			if runTogether(whole.String(), text) {
				whole.WriteByte('\n')
			}
			whole.WriteString(text)
		}
		return whole.String()
	default:
		content.Expected("a string or an array of parts")
		return ""
	}
}

// runTogether reports whether two texts would meet with no whitespace between them.
func runTogether(a, b string) bool {
	const blanks = " \t\r\n"
	return a != "" && b != "" && !strings.ContainsAny(a[len(a)-1:]+b[:1], blanks)
}

var openAIMedia = map[string]string{
	"image_url": "image", "input_image": "image", "input_audio": "audio", "video_url": "video", "file": "file", "input_file": "file",
}

// OpenAIContent reads the content of a message in either of OpenAI's APIs.
func (h *History) OpenAIContent(content Field) string {
	return Content(content, func(part Field) string {
		part.Ignore("cache_control", "prompt_cache_breakpoint", "annotations", "logprobs")
		switch kind := part.Get("type").Required().Text(); {
		case kind == "text" || kind == "input_text" || kind == "output_text":
			return part.Get("text").Required().Text()
		case kind == "refusal":
			return part.Get("refusal").Text()
		case openAIMedia[kind] != "":
			part.Ignore(kind, "image_url", "detail", "file_id", "file_data", "filename")
			return h.Unreadable(part, openAIMedia[kind])
		default:
			part.Refuse("a part of type %s is not supported", Quote(kind))
			return ""
		}
	})
}
