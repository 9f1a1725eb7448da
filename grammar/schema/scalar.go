package schema

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"tcserve/grammar/schema/number"
	"tcserve/grammar/schema/pattern"
)

// A text is the strings of some lengths that are in some languages and not in others.
type text struct {
	min, max     int
	match, avoid []*pattern.Language
}

var anyText = &text{max: unlimited}

func (t *text) fits(word string) bool {
	n := utf8.RuneCountInString(word)
	return t.min <= n && n <= t.max
}

func (c *compiler) textHas(t *text, word string) bool {
	has := func(l *pattern.Language) bool {
		has, err := l.Has(word, &c.Budget)
		if err != nil { // With the budget gone, whatever rests on this answer is loosened.
			c.Spend(maxWork)
		}
		return has
	}
	lacks := func(l *pattern.Language) bool { return !has(l) }
	return t.fits(word) && !slices.ContainsFunc(t.match, lacks) && !slices.ContainsFunc(t.avoid, has)
}

func (c *compiler) hasWord(s *shape, word string) bool {
	c.Spend(1 + len(s.words)/16)
	return slices.Contains(s.words, word) || slices.ContainsFunc(s.texts, func(t *text) bool { return c.textHas(t, word) })
}

// maxPatternedLength bounds a minLength beside a pattern. To rule out dead ends, the matcher
// may have to search for a string of that length.
const maxPatternedLength = 10_000

var errLongMinimum = fmt.Errorf("it needs more than %d characters", maxPatternedLength)

// spell returns t's strings, or nil if there are none. It adds one condition at a time, so that
// it stops at the first contradiction or once the budget is spent. Lengths multiply states, and go last.
func (c *compiler) spell(t *text) (*pattern.Language, error) {
	if t.min > maxPatternedLength && len(t.match)+len(t.avoid) > 0 {
		return nil, errLongMinimum
	}
	l := pattern.Any
	for i := range len(t.match) + 2 {
		switch {
		case i < len(t.match):
			l = pattern.And(l, t.match[i])
		case i == len(t.match):
			l = pattern.Minus(l, pattern.Or(t.avoid...))
		default:
			l = l.Within(t.min, t.max)
		}
		if empty, err := l.IsEmpty(&c.Budget); empty || err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (c *compiler) meetTexts(a, b *text) []*text {
	switch {
	case a == anyText || a == b:
		return []*text{b}
	case b == anyText:
		return []*text{a}
	}
	t := &text{
		min: max(a.min, b.min), max: min(a.max, b.max),
		match: unique(slices.Concat(a.match, b.match)), avoid: unique(slices.Concat(a.avoid, b.avoid)),
	}
	c.Spend(len(t.match) + len(t.avoid))
	if t.min > t.max {
		return nil
	}
	return []*text{t}
}

func (c *compiler) commonWords(a, b *shape) []string {
	if len(a.words)+len(b.words) == 0 {
		return nil
	}
	words := intersection(a.words, b.words, func(word string) string { return word })
	c.Spend(len(a.words) + len(b.words))
	for _, pair := range [][2]*shape{{a, b}, {b, a}} {
		texts := &shape{texts: pair[1].texts}
		for _, word := range pair[0].words {
			if !c.Exhausted() && c.hasWord(texts, word) {
				words = append(words, word)
			}
		}
	}
	return unique(words)
}

// intersection returns the items of xs whose keys occur in ys.
func intersection[T any](xs, ys []T, key func(T) string) []T {
	if len(xs) == 0 || len(ys) == 0 {
		return nil
	}
	keys := make(map[string]bool, len(ys))
	for _, y := range ys {
		keys[key(y)] = true
	}
	var both []T
	for _, x := range xs {
		if keys[key(x)] {
			both = append(both, x)
		}
	}
	return both
}

// otherTexts returns the strings that a leaf's shape lacks. It has words, or lengths, or neither.
func otherTexts(s *shape) []*text {
	switch {
	case len(s.words) > 0:
		return []*text{{max: unlimited, avoid: []*pattern.Language{pattern.Words(s.words)}}}
	case len(s.texts) == 0:
		return everything.texts
	}
	return outside(s.texts[0].min, s.texts[0].max, func(least, most int) *text { return &text{min: least, max: most} })
}

// outside returns an alternative for each range of counts that lies outside least to most.
func outside[T any](least, most int, with func(least, most int) T) []T {
	var others []T
	if least > 0 {
		others = append(others, with(0, least-1))
	}
	if most < unlimited {
		others = append(others, with(most+1, unlimited))
	}
	return others
}

func (c *compiler) commonNumbers(a, b *shape) ([]number.Constant, []number.Set) {
	if len(a.constants)+len(a.numbers) == 0 || len(b.constants)+len(b.numbers) == 0 {
		return nil, nil
	}
	c.Spend(len(a.constants) + len(b.constants))
	constants := intersection(a.constants, b.constants, number.Constant.String)
	for _, pair := range [][2]*shape{{a, b}, {b, a}} {
		for _, set := range pair[1].numbers {
			if !c.Spend(len(pair[0].constants) * set.Cost()) {
				break
			}
			for _, constant := range pair[0].constants {
				if member, ok := constant.In(set); ok {
					constants = append(constants, member)
				}
			}
		}
	}
	sets := crossed(c, a.numbers, b.numbers, func(x, y number.Set) []number.Set {
		if both := x.Intersect(y); c.Spend(both.Cost()) && !both.IsEmpty() {
			return []number.Set{both}
		}
		return nil
	})
	return uniqueBy(constants, number.Constant.String), sets
}

// otherNumbers returns the numbers that a leaf's shape lacks. It has constants, or one set, or neither.
func otherNumbers(s *shape) []number.Set {
	if len(s.numbers) > 0 {
		return s.numbers[0].Complement()
	}
	return number.Between(s.constants)
}
