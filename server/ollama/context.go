package ollama

import (
	"bytes"

	"github.com/go-json-experiment/json"

	"tcserve/chat"
	"tcserve/server/wire"
)

// A transcript is what the context of /api/generate holds. Applications only pass it back, so it
// is text and not Ollama's tokens, and the template lays it out as any other conversation.
type transcript struct {
	System string   `json:"system"`
	Turns  []string `json:"turns"` // Prompts and answers by turns.
}

// bytesPerNumber keeps a context about as long as a list of tokens, and its numbers within 32 bits.
const bytesPerNumber = 3

// context returns the transcript, with the answer to its last prompt, as numbers.
func (t transcript) context(answer string) []int {
	t.Turns = append(t.Turns[:len(t.Turns):len(t.Turns)], answer)
	text, _ := json.Marshal(t, chat.Lenient) // Lenient leaves nothing to refuse.
	numbers := make([]int, (len(text)+bytesPerNumber-1)/bytesPerNumber)
	for i, b := range text {
		numbers[i/bytesPerNumber] |= int(b) << (i % bytesPerNumber * 8)
	}
	return numbers
}

func readContext(field wire.Field) (t transcript) {
	var text []byte
	for item := range field.Items() {
		number := wire.OrZero(item.Int64())
		for i := range bytesPerNumber {
			text = append(text, byte(number>>(i*8)))
		}
	}
	if len(text) > 0 && (json.Unmarshal(bytes.TrimRight(text, "\x00"), &t) != nil || len(t.Turns)%2 != 0) {
		field.Refuse("must be the whole context of a reply from tcserve")
	}
	return t
}
