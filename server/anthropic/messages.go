package anthropic

import (
	"cmp"
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

// A conversation reads a request's messages.
type conversation struct {
	history wire.History
	tools   toolbox
	effort  chat.Effort // Of the last message that sets one.
}

func (c *conversation) read(system, list wire.Field) []chat.Message {
	c.addSystem(system)
	if len(list.Required().JSON().Items()) == 0 {
		list.Refuse("must be an array of at least one message")
	}
	usersLeft := 0
	for _, item := range list.JSON().Items() {
		if item.Get("role").Text() == string(chat.User) {
			usersLeft++
		}
	}
	for item := range list.Items() {
		content, output := item.Get("content"), item.Get("output_config")
		if !output.IsSet() {
			content.Required()
		}
		c.effort = cmp.Or(wire.OneOf(output.Get("effort"), chat.Efforts...), c.effort)
		switch wire.OneOf(item.Get("role").Required(), chat.User, chat.Assistant, chat.System, chat.Developer) {
		case chat.User:
			c.addUser(content)
			usersLeft--
		case chat.Assistant:
			c.addAssistant(content)
		default:
			if wire.OneOf(item.Get("clear_at"), "never", "next_user_message") != "next_user_message" || usersLeft == 0 {
				c.addSystem(content)
			}
		}
	}
	return c.history.Required(list)
}

func (c *conversation) addSystem(content wire.Field) {
	if text := wire.Content(content, c.readBlock); text != "" {
		c.history.Add(chat.Message{Role: chat.System, Text: text})
	}
}

// addUser makes a message of each tool result, and then one of all the rest.
func (c *conversation) addUser(content wire.Field) {
	results := 0
	if content.Kind() == chat.Array {
		for block := range content.Items() {
			if typeOf(block) == "tool_result" {
				c.addResult(block)
				results++
			}
		}
	}
	if text := wire.Content(content, c.readBlock); text != "" || results == 0 {
		c.history.Add(chat.Message{Role: chat.User, Text: text})
	}
}

func (c *conversation) addResult(block wire.Field) {
	text := wire.Content(block.Get("content"), c.readBlock)
	if block.Get("is_error").BoolOr(false) && !strings.HasPrefix(text, "Error") {
		text = "Error: " + text
	}
	c.history.Add(chat.Message{Role: chat.ToolResult, CallID: block.Get("tool_use_id").Text(), Text: text})
}

func (c *conversation) addAssistant(content wire.Field) {
	if content.Kind() != chat.Array {
		c.history.Extend(chat.Message{Text: wire.Content(content, c.readBlock)}, "\n")
		return
	}
	for block := range content.Items() {
		var piece chat.Message
		switch typeOf(block) {
		case "thinking": // Some clients trim the text.
			piece.Reasoning = cmp.Or(wire.Carried(block.Get("signature")), block.Get("thinking").Text())
		case "tool_use":
			piece.Calls = []chat.Call{readCall(block)}
		default:
			piece.Text = c.readBlock(block)
		}
		c.history.Extend(piece, "\n")
	}
}

// readCall undoes what Claude Code does to an edit. It puts replace_all first, and adds it if the
// model left it out, so the whole edit would be computed again as part of the next prompt.
func readCall(block wire.Field) chat.Call {
	input := block.Get("input")
	call := wire.PastCall(block.Get("id").Text(), block.Get("name"), input)
	if members := input.JSON().Members(); call.Name == "Edit" && len(members) > 1 && members[0].Key == "replace_all" {
		written := chat.NewObject(members[1:]...)
		if all := members[0]; all.Value.String() != "false" {
			written = written.With(all.Key, all.Value)
		}
		call.Arguments = written.String()
	}
	return call
}

func typeOf(block wire.Field) string {
	block.Ignore("cache_control", "citations", "caller")
	return block.Get("type").Required().Text()
}

// readBlock returns the text that stands for a block.
func (c *conversation) readBlock(block wire.Field) string {
	switch typeOf(block) {
	case "document":
		return headed(c.readDocument(block), block.Get("title"), block.Get("context"))
	case "search_result":
		return headed(wire.Content(block.Get("content"), c.readLeaf), block.Get("title"), block.Get("source"))
	case "tool_reference":
		return c.tools.load(block.Get("tool_name").Required().Text())
	case "tool_addition":
		return c.tools.add(block.Get("tool").Required())
	case "tool_removal":
		return c.tools.remove(block.Get("tool").Required())
	case "compaction":
		block.Ignore("encrypted_content", "signature")
		return block.Get("content").Text()
	case "tool_result": // It has a message of its own.
		return ""
	default:
		return c.readLeaf(block)
	}
}

// readLeaf reads a block that holds no others. One that only Anthropic can read, such as a
// redacted thought, has no text.
func (c *conversation) readLeaf(block wire.Field) string {
	switch kind := typeOf(block); kind {
	case "text":
		return block.Get("text").Required().Text()
	case "image", "document":
		block.Ignore("source")
		return c.history.Unreadable(block, kind)
	case "container_upload":
		return c.history.Unreadable(block, "file")
	default:
		wire.LogIgnored("content block", kind)
		return ""
	}
}

func (c *conversation) readDocument(block wire.Field) string {
	switch source := block.Get("source").Required(); source.Get("type").Text() {
	case "text":
		source.Ignore("media_type")
		return source.Get("data").Text()
	case "content":
		return wire.Content(source.Get("content"), c.readLeaf)
	default:
		return c.readLeaf(block)
	}
}

// headed puts each heading that was sent on a line before the text.
func headed(text string, headings ...wire.Field) string {
	var lines []string
	for _, heading := range headings {
		if line := heading.Text(); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(append(lines, text), "\n")
}
