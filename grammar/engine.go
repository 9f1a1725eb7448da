package grammar

import (
	"errors"
	"sync"

	"tcserve/vocab"
)

// cacheBudget is the most bytes of surveys that an engine keeps.
const cacheBudget = 64 << 20

// An Engine makes matchers for one vocabulary, and keeps what they learn about it for all later
// grammars. It is safe for concurrent use.
type Engine struct {
	vocab     *vocab.Vocab
	trie      *vocab.Trie
	summaries []vocab.Summary
	ends      []vocab.Token
	longest   int // Bytes in the longest token.
	none, all *survey
	surveys   surveyCache
	surveyors sync.Pool
}

// NewEngine returns an engine for v.
func NewEngine(v *vocab.Vocab) *Engine {
	e := &Engine{vocab: v, trie: v.Trie(), summaries: v.Summaries()}
	e.surveys.budget = cacheBudget
	for t := range vocab.Token(v.Len()) {
		if e.longest = max(e.longest, len(v.Piece(t))); v.Kind(t) == vocab.End {
			e.ends = append(e.ends, t)
		}
	}
	e.none = &survey{ranks: newMask(len(e.trie.Tokens)), mask: newMask(v.Len())}
	e.all = &survey{ranks: newMask(len(e.trie.Tokens)), mask: newMask(v.Len())}
	e.all.ranks.fill(0, int32(len(e.trie.Tokens)), true)
	e.all.mask.add(e.trie.Tokens)
	e.surveyors.New = func() any { return &surveyor{Engine: e, ranks: newMask(len(e.trie.Tokens))} }
	return e
}

var errMatchesNothing = errors.New("the grammar matches no text")

// NewMatcher returns a matcher at the start of e. It fails if e is ill-formed, too big or
// left-recursive, matches nothing, or names a token that the vocabulary lacks.
func (e *Engine) NewMatcher(expr Expr) (*Matcher, error) {
	n, err := resolve(expr.node())
	if err != nil {
		return nil, err
	}
	if n == nothing {
		return nil, errMatchesNothing
	}
	if err := checkTokens(n, e.vocab); err != nil {
		return nil, err
	}
	return &Matcher{machine: e.newMachine(), state: n}, nil
}

// CacheSize returns the bytes that the engine keeps for later grammars.
func (e *Engine) CacheSize() int { return e.surveys.size() }

// A surveyCache keeps the surveys that were used lately. When the young ones fill half of the
// budget they become the old ones, and an old one that is used becomes young again.
type surveyCache struct {
	mu                 sync.Mutex
	budget             int
	young, old         table[*survey]
	youngSize, oldSize int
}

func (c *surveyCache) get(key digest) *survey {
	c.mu.Lock()
	s, young := c.young.get(key)
	if !young {
		s, _ = c.old.get(key)
	}
	c.mu.Unlock()
	if s != nil && !young {
		c.put(key, s)
	}
	return s
}

func (c *surveyCache) put(key digest, s *survey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.youngSize+s.size() > c.budget/2 {
		c.old, c.oldSize = c.young, c.youngSize
		c.young, c.youngSize = table[*survey]{}, 0
	}
	c.young.put(key, s)
	c.youngSize += s.size()
}

func (c *surveyCache) size() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.youngSize + c.oldSize
}
