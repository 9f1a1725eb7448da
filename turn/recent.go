package turn

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// entryOverhead is charged for each entry of a cache, so that tiny ones are bounded in number.
const entryOverhead = 128

// A recent keeps the values that were used last, up to a total size. It is safe for concurrent use.
type recent[K comparable, V any] struct {
	mu       sync.Mutex
	entries  *simplelru.LRU[K, sized[V]]
	capacity int
	size     int
}

type sized[V any] struct {
	value V
	size  int
}

func newRecent[K comparable, V any](capacity int) *recent[K, V] {
	c := &recent[K, V]{capacity: capacity}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ K, e sized[V]) { c.size -= e.size }) // Only a count below one fails.
	return c
}

func (c *recent[K, V]) find(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, found := c.entries.Get(key)
	return e.value, found
}

func (c *recent[K, V]) keep(key K, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if size += entryOverhead; size > c.capacity || c.entries.Contains(key) {
		return
	}
	c.entries.Add(key, sized[V]{value, size})
	for c.size += size; c.size > c.capacity; {
		c.entries.RemoveOldest()
	}
}
