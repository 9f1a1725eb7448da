package turn

import (
	"container/list"
	"sync"

	"tcserve/chat"
	"tcserve/grammar/schema"
	"tcserve/parser"
)

// schemaCacheBytes bounds the JSON text of the schemas kept compiled. An agent's tools take 20 to
// 100 KB.
const schemaCacheBytes = 1 << 20

// schemaOverhead is charged for each schema, so that tiny ones are bounded in number.
const schemaOverhead = 128

// A schemaCache keeps the schemas that were used last. Agents send the same tools with every
// request, and a schema that is used again brings its grammars and their masks with it.
type schemaCache struct {
	mu      sync.Mutex
	entries map[schemaKey]*list.Element
	order   list.List // Of cachedSchema, from newest to oldest.
	bytes   int
}

type schemaKey struct {
	text   string
	strict bool

	// Of a tool.
	name     string
	input    chat.InputGrammar
	protocol *parser.Protocol
}

type compiled struct {
	*schema.Schema
	tool *parser.Tool // Nil for an answer's schema.
}

type cachedSchema struct {
	key schemaKey
	compiled
}

// get returns what is kept under key, or else compiles it. Other requests go on meanwhile.
func (c *schemaCache) get(key schemaKey, compile func() (compiled, error)) (compiled, error) {
	if s, found := c.find(key); found {
		return s, nil
	}
	s, err := compile()
	if err == nil {
		c.keep(key, s)
	}
	return s, err
}

func (c *schemaCache) find(key schemaKey) (compiled, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[key]
	if entry == nil {
		return compiled{}, false
	}
	c.order.MoveToFront(entry)
	return entry.Value.(cachedSchema).compiled, true
}

func (c *schemaCache) keep(key schemaKey, s compiled) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] != nil || key.size() > schemaCacheBytes {
		return
	}
	if c.entries == nil {
		c.entries = map[schemaKey]*list.Element{}
	}
	c.entries[key] = c.order.PushFront(cachedSchema{key, s})
	for c.bytes += key.size(); c.bytes > schemaCacheBytes; {
		oldest := c.order.Remove(c.order.Back()).(cachedSchema).key
		delete(c.entries, oldest)
		c.bytes -= oldest.size()
	}
}

func (k schemaKey) size() int {
	return len(k.text) + len(k.name) + len(k.input.Source) + schemaOverhead
}
