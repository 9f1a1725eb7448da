package cache

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"tcserve/engine/disk"
	"tcserve/vocab"
	"tcserve/vocab/vocabtest"
)

// tokenSource's state is the tokens that led to it, so that a test can tell whether a piece is right.
type tokenSource []vocab.Token

func encode(tokens []vocab.Token) []byte {
	state, _ := binary.Append(nil, binary.LittleEndian, tokens)
	return state
}

func (s tokenSource) Attention(_, end int) ([]byte, error) { return encode(s[:end]), nil }
func (s tokenSource) Snapshot() ([]byte, error)            { return encode(s), nil }

func add(t *testing.T, c *Cache, tokens []vocab.Token, rank Rank) {
	t.Helper()
	if err := c.Add(tokens, rank, tokenSource(tokens)); err != nil {
		t.Fatal(err)
	}
}

func reopen(t *testing.T, o Options, dir string) (*Cache, *disk.Store) {
	t.Helper()
	var err error
	if o.Store, o.Stored, err = disk.Open(disk.Options{Dir: dir, MaxBytes: 200 << 10, MaxAge: time.Hour}, ""); err != nil {
		t.Fatal(err)
	}
	return New(o), o.Store
}

func inMemory(s *segment) int {
	bytes := len(s.data)
	for _, snap := range s.snapshots {
		bytes += len(snap.data)
	}
	for _, child := range s.children {
		bytes += inMemory(child)
	}
	return bytes
}

// checkPieces checks that a match's pieces rebuild exactly the start of tokens.
func checkPieces(t *testing.T, c *Cache, tokens []vocab.Token, m Match) {
	t.Helper()
	at, snapshot := 0, false
	for _, p := range m.Pieces(0) {
		if p.State == nil {
			var err error
			if p.State, err = c.Read(p.File); err != nil {
				c.Forget(p)
				return
			}
		}
		if snapshot = p.Snapshot; snapshot {
			p.Start, p.End = at, len(p.State)/4
		}
		if p.Start != at || !slices.Equal(p.State[:4*p.End], encode(tokens[:p.End])) {
			t.Fatalf("the piece for [%d, %d) after %d is another sequence's", p.Start, p.End, at)
		}
		at = p.End
	}
	if at != m.Resumable || snapshot != (c.snapshots && at > 0) {
		t.Fatalf("the pieces reach %d of %d; snapshot: %t", at, m.Resumable, snapshot)
	}
}

func TestWhatComesBackIsWhatWentInWithinTheBudget(t *testing.T) {
	for seed := range uint64(6) {
		random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		o := Options{MaxBytes: 40 << 10, Snapshots: seed%2 == 0}
		c, store := reopen(t, o, dir)
		history, resumed := [][]vocab.Token{{}}, 0
		for range 200 {
			if random.IntN(30) == 0 {
				store.Close()
				c, store = reopen(t, o, dir)
			}
			base := history[max(len(history)-1-random.IntN(6), 0)]
			tokens := slices.Clone(base[:min(len(base), random.IntN(2000))])
			for range random.IntN(700) {
				tokens = append(tokens, random.Int32N(3))
			}
			m := c.Find(tokens)
			c.Use(m)
			checkPieces(t, c, tokens, m)
			add(t, c, tokens, Rank(random.IntN(3)))
			if bytes := inMemory(c.root); int64(bytes) > o.MaxBytes {
				t.Fatalf("seed %d: %d bytes in memory", seed, bytes)
			}
			history, resumed = append(history, tokens), resumed+m.Resumable
		}
		if store.Close(); resumed < 20000 {
			t.Errorf("seed %d: only %d tokens were resumed", seed, resumed)
		}
	}
}

func TestOnlyWhatIsWorthItsSizeIsWritten(t *testing.T) {
	for _, c := range []struct {
		tokens int
		rank   Rank
		want   bool
	}{{1000, Passing, false}, {2048, Passing, true}, {100, Anchor, false}, {200, Anchor, true}, {30, Final, false}, {100, Final, true}} {
		o, dir, tokens := Options{MaxBytes: 1 << 20, Snapshots: true}, t.TempDir(), make([]vocab.Token, c.tokens)
		cache, store := reopen(t, o, dir)
		add(t, cache, tokens, c.rank)
		store.Close()
		cache, store = reopen(t, o, dir)
		if got := cache.Find(tokens).Resumable == c.tokens; got != c.want {
			t.Errorf("%+v: written is %t", c, got)
		}
		store.Close()
	}
}

// sizedSource's snapshots are as large as 2,048 tokens of attention, much like a 27B hybrid's.
type sizedSource struct{}

func (sizedSource) Attention(start, end int) ([]byte, error) { return make([]byte, 4*(end-start)), nil }
func (sizedSource) Snapshot() ([]byte, error)                { return make([]byte, 4*2048), nil }

func TestAConversationWhoseSnapshotsFillTheDiskKeepsItsEnd(t *testing.T) {
	o, dir, tokens := Options{MaxBytes: 1 << 20, Snapshots: true}, t.TempDir(), make([]vocab.Token, 16*200)
	c, store := reopen(t, o, dir)
	for end := 200; end <= len(tokens); end += 200 {
		if err := c.Add(tokens[:end], Anchor, sizedSource{}); err != nil {
			t.Fatal(err)
		}
		store.Flush()
	}
	store.Close()
	c, store = reopen(t, o, dir)
	defer store.Close()
	for _, want := range []int{200, len(tokens)} {
		if got := c.Find(tokens[:want]).Resumable; got != want {
			t.Errorf("%d of the first %d tokens are on disk", got, want)
		}
	}
}

func TestRespell(t *testing.T) {
	v := vocabtest.New(vocabtest.Pieces{Text: []string{"ab", "bc", "abc"}, Tags: []string{"<t>"}})
	const long = "0123456789012345678"
	spell := func(pieces ...string) (tokens []vocab.Token) {
		for _, piece := range pieces {
			tokens = append(tokens, v.Tokenize(piece, true)...)
		}
		return tokens
	}
	for _, c := range []struct {
		name                 string
		cached, prompt, want []vocab.Token
	}{
		{"split", spell("x", "a", "bc", long), spell("xabc", long, "y"), spell("x", "a", "bc", long, "y")},
		{"overlapping", spell("a", "bc", long), spell("ab", "c", long), spell("a", "bc", long)},
		{"too little gain", spell("a", "bc", "12"), spell("abc12y"), spell("abc12y")},
		{"other text", spell("a", "bd", long), spell("abc", long), spell("abc", long)},
		{"text stays text", spell("<t>", long), spell("<", "t>", long), spell("<", "t>", long)},
		{"a marker stays one", spell("<", "t>", long), spell("<t>", long), spell("<t>", long)},
	} {
		cache := New(Options{MaxBytes: 1 << 20})
		add(t, cache, c.cached, Passing)
		r := cache.Respell(c.prompt, v.Vocab, 100)
		if end, ok := r.Position(len(c.prompt)); !slices.Equal(r.Tokens, c.want) || !ok || end != len(c.want) {
			t.Errorf("%s: got %v ending at %d, want %v", c.name, r.Tokens, end, c.want)
		}
	}
}
