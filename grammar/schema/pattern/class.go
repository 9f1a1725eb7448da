package pattern

import (
	"slices"
	"sync"
	"unicode"

	"tcserve/grammar"
)

// A class is a set of characters, as sorted ranges that do not touch. It holds no surrogates.
type class []grammar.Range

var allChars = class{}.invert()

// spans returns the class whose ranges run between successive pairs of characters.
func spans(ends ...rune) class {
	var c class
	for pair := range slices.Chunk(ends, 2) {
		c = append(c, grammar.Range{Lo: pair[0], Hi: pair[1]})
	}
	return union(c).intersect(allChars)
}

func union(classes ...class) class { return grammar.Merged(slices.Concat(classes...)) }

func (c class) intersect(d class) class {
	var both class
	for len(c) > 0 && len(d) > 0 {
		if lo, hi := max(c[0].Lo, d[0].Lo), min(c[0].Hi, d[0].Hi); lo <= hi {
			both = append(both, grammar.Range{Lo: lo, Hi: hi})
		}
		if c[0].Hi < d[0].Hi {
			c = c[1:]
		} else {
			d = d[1:]
		}
	}
	return both
}

func (c class) invert() class { return grammar.OtherChars(c) }

func (c class) has(r rune) bool {
	return slices.ContainsFunc(c, func(s grammar.Range) bool { return s.Lo <= r && r <= s.Hi })
}

// foreignCases are the characters outside ASCII that some engines take for a case of a letter.
var foreignCases = map[rune]class{'i': spans('İ', 'ı'), 'k': spans('\u212A', '\u212A'), 's': spans('ſ', 'ſ')}

// foldCase adds the other case of each ASCII letter and, if asked, its foreign cases.
func (c class) foldCase(foreign bool) class {
	var others class
	for _, r := range c.intersect(letters) {
		others = append(others, grammar.Range{Lo: r.Lo ^ 0x20, Hi: r.Hi ^ 0x20})
	}
	c = union(c, others)
	for letter, cases := range foreignCases {
		if foreign && c.has(letter) {
			c = union(c, cases)
		}
	}
	return c
}

func fromTables(tables ...*unicode.RangeTable) class {
	var ends []rune
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			ends = append(ends, lo, hi)
			return
		}
		for r := lo; r <= hi; r += stride {
			ends = append(ends, r, r)
		}
	}
	for _, t := range tables {
		for _, r := range t.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range t.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return spans(ends...)
}

// A dialect is one engine's idea of the shorthand classes.
type dialect struct{ digit, word, space class }

var (
	letters = spans('A', 'Z', 'a', 'z')
	blanks  = union(fromTables(unicode.Z), spans('\t', '\r'))

	re2        = dialect{spans('0', '9'), union(letters, spans('0', '9', '_', '_')), spans('\t', '\n', '\f', '\r', ' ', ' ')}
	ecmaScript = dialect{re2.digit, re2.word, union(blanks, spans(0xFEFF, 0xFEFF))}
	python     = sync.OnceValue(func() dialect {
		word := union(re2.word, fromTables(unicode.L, unicode.N))
		return dialect{fromTables(unicode.Nd), word, union(blanks, spans(0x1C, 0x1F, 0x85, 0x85))}
	})

	dots = [...]*Language{
		Narrow: oneOf(spans('\n', '\n', '\r', '\r', 0x2028, 0x2029).invert()),
		Wide:   oneOf(spans('\n', '\n').invert()),
	}
)

func (d dialect) shorthand(letter rune) class {
	switch letter {
	case 'd':
		return d.digit
	case 'w':
		return d.word
	case 's':
		return d.space
	}
	return d.shorthand(unicode.ToLower(letter)).invert()
}

// A bracket is a class as written, before a dialect gives its shorthands a meaning.
type bracket struct {
	chars      class
	shorthands []rune
	negated    bool
}

func (b bracket) in(d dialect) class {
	parts := []class{b.chars}
	for _, letter := range b.shorthands {
		parts = append(parts, d.shorthand(letter))
	}
	if b.negated {
		return union(parts...).invert()
	}
	return union(parts...)
}

func (b bracket) read(r Reading) class {
	switch {
	case len(b.shorthands) == 0:
		return b.in(ecmaScript)
	case r == Narrow:
		return b.in(ecmaScript).intersect(b.in(re2)).intersect(b.in(python()))
	}
	return union(b.in(ecmaScript), b.in(re2), b.in(python()))
}
