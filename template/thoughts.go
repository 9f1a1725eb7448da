package template

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"tcserve/chat"
)

// CloseThoughts mends past assistant messages whose text opens a thought and never closes it,
// which would leave the rest of the conversation inside that thought. Before calls, such text is
// the thought. Elsewhere it may hold the answer, so it stays and only the opener goes.
func (c Conversation) CloseThoughts(opener, closer string) {
	past := c.Messages
	if c.Unfinished() {
		past = past[:len(past)-1]
	}
	for i := range past {
		m := &past[i]
		if opener == "" || m.Role != chat.Assistant || !strings.Contains(m.Text, opener) {
			continue
		}
		closed := max(0, strings.LastIndex(m.Text, closer))
		text := m.Text[:closed] + withoutOpeners(m.Text[closed:], opener)
		if !strings.Contains(m.Text, closer) && strings.HasPrefix(strings.TrimSpace(m.Text), opener) && len(m.Calls) > 0 {
			m.Reasoning, text = paragraphs(m.Reasoning, strings.TrimSpace(text)), ""
		}
		m.Text = text
	}
}

// withoutOpeners removes each opener that is not a mention, as in "the <think> tag".
func withoutOpeners(text, opener string) string {
	var kept strings.Builder
	for i, part := range strings.Split(text, opener) {
		next, _ := utf8.DecodeRuneInString(part)
		if i > 0 && kept.Len() > 0 && part != "" && next != '\n' && !unicode.IsLetter(next) {
			kept.WriteString(opener)
		}
		kept.WriteString(part)
	}
	return kept.String()
}
