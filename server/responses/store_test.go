package responses

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"tcserve/chat"
)

func TestStoreForgetsWhatIsUnused(t *testing.T) {
	s := newStore(2600)
	for _, step := range []struct {
		used, id string
		bytes    int
		kept     []string
	}{
		{"", "a", 1000, []string{"a"}},
		{"", "b", 1000, []string{"a", "b"}},
		{"", "c", 1000, []string{"b", "c"}},
		{"", "huge", 9000, []string{"b", "c"}},
		{"b", "d", 1000, []string{"b", "d"}},
		{"", "e", 2000, []string{"e"}},
	} {
		s.get(step.used)
		s.put(step.id, chat.Message{Text: strings.Repeat("x", step.bytes)})
		if kept := slices.Sorted(maps.Keys(s.entries)); !slices.Equal(kept, step.kept) {
			t.Errorf("after %s: %v, want %v", step.id, kept, step.kept)
		}
	}
}
