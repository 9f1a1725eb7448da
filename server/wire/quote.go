package wire

import (
	"strconv"
	"strings"

	"tcserve/chat"
)

// maxQuoted is how many characters of a client's text a message or a log line repeats.
const maxQuoted = 80

// Quote makes a client's text safe to repeat: short, on one line, and without control characters.
func Quote(text string) string { return strconv.Quote(clip(text)) }

func clip(text string) string {
	count := 0
	for at := range text {
		if count == maxQuoted {
			return text[:at] + "..."
		}
		count++
	}
	return text
}

// maxMessageBytes bounds an error's message, in which a backend may quote any part of a request.
const maxMessageBytes = 2000

// abridge keeps both ends of a long message, which name the field and the cause.
func abridge(message string) string {
	if len(message) <= maxMessageBytes {
		return message
	}
	const half = maxMessageBytes / 2
	return strings.ToValidUTF8(message[:half]+"..."+message[len(message)-half:], "")
}

// describe names a value briefly, to follow "not".
func describe(value chat.JSON) string {
	switch value.Kind() {
	case chat.Absent:
		return "null"
	case chat.String:
		return Quote(value.Text())
	case chat.Array, chat.Object:
		return "an " + value.Kind().String()
	default:
		return clip(value.Text())
	}
}
