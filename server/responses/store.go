package responses

import (
	"sync"

	"tcserve/chat"
)

// maxStoredBytes holds about 250 conversations that each fill a window of 64,000 tokens.
const maxStoredBytes = 64 << 20

// overhead is about what an entry, a message or a call takes beside its text.
const overhead = 128

// A store keeps conversations and output items by id, in memory. When it is full the oldest go:
// a conversation that is in use has a new entry for each reply.
type store struct {
	mu          sync.Mutex
	limit, used int
	entries     map[string][]chat.Message
	order       []string
}

func newStore(bytes int) *store { return &store{limit: bytes, entries: map[string][]chat.Message{}} }

// put keeps messages, which nobody may change afterwards, under a new id.
func (s *store) put(id string, messages ...chat.Message) {
	size := sizeOf(messages)
	if size > s.limit {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries[id], s.order = messages, append(s.order, id)
	for s.used += size; s.used > s.limit; s.order = s.order[1:] {
		s.used -= sizeOf(s.entries[s.order[0]])
		delete(s.entries, s.order[0])
	}
}

func (s *store) get(id string) ([]chat.Message, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	messages, ok := s.entries[id]
	return messages, ok
}

// sizeOf counts text that entries share once for each, so it errs on the safe side.
func sizeOf(messages []chat.Message) int {
	size := overhead
	for _, m := range messages {
		size += overhead + len(m.Text) + len(m.Reasoning) + len(m.CallID) + len(m.Name)
		for _, c := range m.Calls {
			size += overhead + len(c.ID) + len(c.Name) + len(c.Arguments)
		}
	}
	return size
}
