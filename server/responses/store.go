package responses

import (
	"container/list"
	"sync"

	"tcserve/chat"
)

// maxStoredBytes holds about 250 conversations that each fill a window of 64,000 tokens.
const maxStoredBytes = 64 << 20

// overhead is about what an entry, a message or a call takes beside its text.
const overhead = 128

// A store keeps conversations and output items by id, in memory. When it is full, those go that
// have been unused for longest: a client may refer to its first item in every request.
type store struct {
	mu          sync.Mutex
	limit, used int
	entries     map[string]*list.Element
	order       list.List // Of entry, the next to go first.
}

type entry struct {
	id       string
	messages []chat.Message
	size     int
}

func newStore(bytes int) *store { return &store{limit: bytes, entries: map[string]*list.Element{}} }

// put keeps messages, which nobody may change afterwards, under a new id.
func (s *store) put(id string, messages ...chat.Message) {
	size := sizeOf(messages)
	if size > s.limit {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries[id] = s.order.PushBack(entry{id, messages, size})
	for s.used += size; s.used > s.limit; {
		stale := s.order.Remove(s.order.Front()).(entry)
		s.used -= stale.size
		delete(s.entries, stale.id)
	}
}

func (s *store) get(id string) ([]chat.Message, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, ok := s.entries[id]
	if !ok {
		return nil, false
	}
	s.order.MoveToBack(found)
	return found.Value.(entry).messages, true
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
