package draft

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"tcserve/vocab"
)

func costsOf(milliseconds map[int]int) *Costs {
	var c Costs
	for tokens, ms := range milliseconds {
		c.Record(tokens, time.Duration(ms)*time.Millisecond)
	}
	return &c
}

var (
	m4     = costsOf(map[int]int{1: 172, 8: 1120, 64: 1120, 512: 7885})
	linear = costsOf(map[int]int{1: 26, 512: 512 * 26})
)

func count(from, to int) []vocab.Token {
	var tokens []vocab.Token
	for t := from; t < to; t++ {
		tokens = append(tokens, vocab.Token(t))
	}
	return tokens
}

func TestCostsFollowTheMeasuredCurve(t *testing.T) {
	for tokens, want := range map[int]float64{1: .172, 4: .578, 30: 1.12, 1024: 15.77} {
		if got := m4.Seconds(tokens); math.Abs(got-want) > .001 {
			t.Errorf("%d tokens take %.3f s, want %.3f", tokens, got, want)
		}
	}
}

func TestGuess(t *testing.T) {
	for _, c := range []struct {
		name         string
		tokens, want []vocab.Token
	}{
		{"nothing repeats", count(0, 50), nil},
		{"too short a match", slices.Concat(count(0, 50), count(10, 13)), nil},
		{"a copy", slices.Concat(count(0, 200), count(10, 14)), count(14, 14+MaxTokens)},
		{"the longer match wins", slices.Concat(count(0, 9), count(100, 200), count(5, 9), count(300, 400), count(0, 9)), count(100, 100+MaxTokens)},
	} {
		if got := new(Drafter).Guess(c.tokens); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

// secondsToWrite prices a reply on a hybrid model, with drafts.
func secondsToWrite(prompt, reply []vocab.Token, costs *Costs) float64 {
	var d Drafter
	var seconds float64
	for said, pending := 0, 1; said < len(reply); {
		guess := d.Guess(slices.Concat(prompt, reply[:said]))
		n := d.Worthwhile(len(guess), pending, costs, true)
		seconds += costs.Seconds(pending + n)
		right := 0
		for right < n && said+right < len(reply) && guess[right] == reply[said+right] {
			right++
		}
		if said += right + 1; right == n {
			pending = 1
		} else {
			pending += right + 1
		}
	}
	return seconds
}

func TestDraftsAreUsedOnlyWhereTheyPay(t *testing.T) {
	file := count(0, 600)
	// numbered puts a token before each line of the file, whose lengths are spread up to longest.
	numbered := func(longest int) (tokens []vocab.Token) {
		random := rand.New(rand.NewPCG(1, 1))
		for rest := file; len(rest) > 0; {
			n := min(1+random.IntN(longest), len(rest))
			tokens, rest = append(append(tokens, 1000+rest[0]), rest[:n]...), rest[n:]
		}
		return tokens
	}
	for _, c := range []struct {
		name   string
		prompt []vocab.Token
		costs  *Costs
		most   float64 // Of the time without drafts.
	}{
		{"a long copy on an M4", file, m4, .2},
		{"a long copy where batches save nothing", file, linear, 1.001},
		{"a copy of short numbered lines", numbered(12), m4, 1.03},
		{"a copy of longer ones", numbered(25), m4, 1.03},
		{"a copy of paragraphs", numbered(150), m4, .5},
	} {
		got := secondsToWrite(c.prompt, file, c.costs) / (600 * c.costs.Seconds(1))
		if t.Logf("%s: %.3f", c.name, got); got > c.most {
			t.Errorf("%s takes %.3f of the time without drafts, want at most %.3f", c.name, got, c.most)
		}
	}
}
