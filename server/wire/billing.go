package wire

import (
	"regexp"

	"tcserve/chat"
)

// billingLine matches only the key=value pairs, since a proxy that joins the system blocks may
// put real text on the same line.
var billingLine = regexp.MustCompile(`(?i)^\s*x-anthropic-billing-header:(?:[ \t]*[\w-]+=[^;\s]*;?)*\s*`)

// withoutBillingLine removes the line with which Claude Code opens its system text. It holds
// a hash that differs between conversations, so no two of them would share a cached prefix.
func withoutBillingLine(messages []chat.Message) []chat.Message {
	if len(messages) == 0 || messages[0].Role != chat.System && messages[0].Role != chat.Developer {
		return messages
	}
	line := billingLine.FindString(messages[0].Text)
	if line != "" && line == messages[0].Text && len(messages) > 1 {
		return messages[1:]
	}
	messages[0].Text = messages[0].Text[len(line):]
	return messages
}
