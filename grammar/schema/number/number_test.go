package number

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"tcserve/grammar"
	"tcserve/grammar/grammartest"
)

func value(t *testing.T, spelling string) *big.Rat {
	t.Helper()
	x, ok := Parse(spelling)
	if !ok {
		t.Fatalf("%s does not parse", spelling)
	}
	return x
}

func TestSpellings(t *testing.T) {
	for _, c := range []struct {
		set            Set
		takes, refuses string
	}{
		{Set{}, "0 -0.0 1.50 1e3 2.5E+10 1e-07 0.00012345678901234567", "+1 01 1. .5 1e 1e999 1e-999 0." + strings.Repeat("1", 21)},
		{Integers(), "0 -1 9223372036854775808", "1.0 1e2 " + strings.Repeat("1", 31)},
		{Above(value(t, "0"), false), "0 0.0 1e300", "-1 -0.0"},
		{Below(value(t, "1"), true), "0.9999999999999999 -1e300", "1 1.0 0.99999999999999999"},
		{Below(value(t, "1.7976931348623157e308"), false), "5 1e307", "9e308"},
		{Above(value(t, "1e40"), false).Intersect(Integers()), "1" + strings.Repeat("0", 40), "1"},
		{Above(value(t, "1e-30"), false).Intersect(Below(value(t, "2e-30"), false)), "0." + strings.Repeat("0", 29) + "15", "0 1e-29"},
		{Multiples(value(t, "2")), "4 4.0 -6", "3 4.5 20000000000000000002"},
		{Integers().Complement()[0], "0.5 -1.25", "1 1.0 1.00000000000000000001"},
	} {
		e, err := c.set.Expr(grammar.Unmetered())
		if err != nil {
			t.Fatal(err)
		}
		for want, texts := range map[bool]string{true: c.takes, false: c.refuses} {
			for text := range strings.FieldsSeq(texts) {
				if grammar.Matches(e, text) != want {
					t.Errorf("%v: matches %s is %v", c.set, text, !want)
				}
			}
		}
	}
}

func TestParseRefusesWhatFloat64CannotHold(t *testing.T) {
	for _, spelling := range []string{"1e309", "1e-999999999", strings.Repeat("1", 500)} {
		if _, ok := Parse(spelling); ok {
			t.Errorf("%.20s parses", spelling)
		}
	}
}

func randomDecimal(rng *rand.Rand) string {
	x := float64(rng.IntN(2001) - 1000)
	return strconv.FormatFloat(x/[]float64{1000, 100, 10, 1, 0.125}[rng.IntN(5)], 'f', -1, 64)
}

func TestGrammarAgreesWithArithmetic(t *testing.T) {
	rng, tokens := rand.New(rand.NewPCG(1, 2)), grammartest.Vocab()
	engine := grammar.NewEngine(tokens)
	for range 400 {
		lo, hi, step := randomDecimal(rng), randomDecimal(rng), []string{"0.01", "0.25", "1.5", "3", "10"}[rng.IntN(5)]
		set, multiples := Set{}, Multiples(value(t, step))
		for _, part := range []Set{Above(value(t, lo), rng.IntN(2) == 0), Below(value(t, hi), rng.IntN(2) == 0), Integers(), multiples, multiples.Complement()[0]} {
			if rng.IntN(5) < 2 {
				set = set.Intersect(part)
			}
		}
		e, err := set.Expr(grammar.Unmetered())
		if err != nil {
			t.Fatal(err)
		}
		texts := []string{lo, hi, step, "0"}
		for range 20 {
			texts = append(texts, randomDecimal(rng))
		}
		for _, text := range texts {
			if got := grammar.Matches(e, text); got != set.has(value(t, text)) {
				t.Fatalf("%v: matches %s is %v", set, text, got)
			}
		}
		for range 5 {
			m, err := engine.NewMatcher(e)
			if err != nil {
				break
			}
			text := grammartest.Text(tokens, grammartest.Walk(rng, m, tokens, 200))
			rounded, _ := strconv.ParseFloat(text, 64)
			if !set.has(value(t, text)) || !set.has(value(t, fmt.Sprint(rounded))) {
				t.Fatalf("%v admits %s", set, text)
			}
		}
	}
}
