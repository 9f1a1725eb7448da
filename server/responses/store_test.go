package responses

import (
	"slices"
	"strings"
	"testing"

	"tcserve/chat"
)

func TestStoreForgetsTheOldest(t *testing.T) {
	s := newStore(2600)
	for _, step := range []struct {
		id    string
		bytes int
		kept  []string
	}{
		{"a", 1000, []string{"a"}},
		{"b", 1000, []string{"a", "b"}},
		{"c", 1000, []string{"b", "c"}},
		{"huge", 9000, []string{"b", "c"}},
		{"d", 2000, []string{"d"}},
	} {
		s.put(step.id, chat.Message{Text: strings.Repeat("x", step.bytes)})
		if !slices.Equal(s.order, step.kept) || len(s.entries) != len(step.kept) {
			t.Errorf("after %s: %v in %d entries, want %v", step.id, s.order, len(s.entries), step.kept)
		}
	}
}
