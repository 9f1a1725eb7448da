package grammar

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A Range is the characters from Lo to Hi, both included.
type Range struct{ Lo, Hi rune }

// scalars are the code points that UTF-8 can spell.
var scalars = []Range{{0, 0xD7FF}, {0xE000, unicode.MaxRune}}

var (
	anyChar = plain.class(scalars, 0)
	anyText = plain.repeat(anyChar, 0, Unbounded)
)

// AnyChar matches one character.
func AnyChar() Expr { return Expr{anyChar} }

// Class matches one character that lies in some range.
func Class(ranges ...Range) Expr { return Expr{plain.class(spellable(Merged(ranges)), 0)} }

// NotClass matches one character that lies in no range.
func NotClass(ranges ...Range) Expr { return Expr{plain.class(OtherChars(ranges), 0)} }

// OtherChars returns the characters that lie in no range, as [Merged] ranges with no surrogates.
func OtherChars(ranges []Range) []Range {
	return spellable(complement(Merged(ranges), unicode.MaxRune))
}

// Merged returns the same set as sorted ranges that do not touch.
func Merged(ranges []Range) []Range {
	sorted := slices.Clone(ranges)
	slices.SortFunc(sorted, func(a, b Range) int { return cmp.Compare(a.Lo, b.Lo) })
	out := sorted[:0]
	for _, r := range sorted {
		switch last := len(out) - 1; {
		case r.Lo > r.Hi:
		case last >= 0 && r.Lo-1 <= out[last].Hi:
			out[last].Hi = max(out[last].Hi, r.Hi)
		default:
			out = append(out, r)
		}
	}
	return out
}

// complement returns the values from 0 to top that merged ranges leave out.
func complement(ranges []Range, top rune) []Range {
	var out []Range
	next := rune(0)
	for _, r := range ranges {
		if r.Lo > next {
			out = append(out, Range{next, min(r.Lo-1, top)})
		}
		if r.Hi >= top {
			return out
		}
		next = max(next, r.Hi+1)
	}
	return append(out, Range{next, top})
}

func spellable(ranges []Range) []Range {
	return clip(clip(nil, ranges, scalars[0], 0), ranges, scalars[1], 0)
}

// clip appends the parts of ranges that lie in window, less base.
func clip(out, ranges []Range, window Range, base rune) []Range {
	for _, r := range ranges[search(ranges, window.Lo):] {
		if r.Lo > window.Hi {
			break
		}
		out = append(out, Range{max(r.Lo, window.Lo) - base, min(r.Hi, window.Hi) - base})
	}
	return out
}

// search returns the index of the first range that does not end before c.
func search(ranges []Range, c rune) int {
	i, _ := slices.BinarySearchFunc(ranges, c, func(r Range, c rune) int { return cmp.Compare(r.Hi, c) })
	return i
}

func contains(ranges []Range, c rune) bool {
	i := search(ranges, c)
	return i < len(ranges) && ranges[i].Lo <= c
}

func digestRanges(k kind, ranges []Range) digest {
	id := digestOf(k)
	for _, r := range ranges {
		id = id.withInts(int(r.Lo), int(r.Hi))
	}
	return id
}

// utf8Forms lists, by the number of continuation bytes, the characters so spelled and the fixed
// bits of their first byte.
var utf8Forms = [utf8.UTFMax]struct {
	chars Range
	lead  byte
}{{Range{0, 0x7F}, 0}, {Range{0x80, 0x7FF}, 0xC0}, {Range{0x800, 0xFFFF}, 0xE0}, {Range{0x10000, unicode.MaxRune}, 0xF0}}

const continuation = 0x80

// class matches one character of ranges. With pending above zero it matches only that many
// continuation bytes, and ranges are the values of the bits that they carry.
func (b *builder) class(ranges []Range, pending int) *node {
	if len(ranges) == 0 {
		return nothing
	}
	n := b.new(kindClass, digestRanges(kindClass, ranges).withInts(pending, 0))
	n.data, n.min, n.shortest = ranges, pending, length(max(pending, 1))
	n.traits = varied
	for _, r := range ranges {
		if pending > 0 {
			shift := 6 * (pending - 1)
			n.first.AddRange(continuation|byte(r.Lo>>shift), continuation|byte(r.Hi>>shift))
			continue
		}
		for more, form := range utf8Forms {
			if lo, hi := max(r.Lo, form.chars.Lo), min(r.Hi, form.chars.Hi); lo <= hi {
				n.first.AddRange(form.lead|byte(lo>>(6*more)), form.lead|byte(hi>>(6*more)))
			}
		}
	}
	return n
}

// anyTails are the classes of any one, two or three continuation bytes, which most classes end in.
var anyTails = [...]*node{
	1: plain.class([]Range{{0, 1<<6 - 1}}, 1),
	2: plain.class([]Range{{0, 1<<12 - 1}}, 2),
	3: plain.class([]Range{{0, 1<<18 - 1}}, 3),
}

// form says how class n reads its first byte c: how many bytes then remain, which bits of c are
// fixed, and which values can be spelled that way.
func form(n *node, c byte) (pending int, lead byte, limits Range) {
	if n.min > 0 {
		return n.min - 1, continuation, Range{0, unicode.MaxRune}
	}
	for pending = len(utf8Forms) - 1; c < utf8Forms[pending].lead; {
		pending--
	}
	return pending, utf8Forms[pending].lead, utf8Forms[pending].chars
}

// classAlike returns c with other first bytes of class n that leave the same to match.
func classAlike(n *node, c byte) (same byteSet) {
	pending, lead, limits := form(n, c)
	if pending == 0 {
		same.AddRange(lead, lead|0x7F)
		return same.And(&n.first)
	}
	// Bytes are alike if one range holds every character that they can start.
	shift, ranges := 6*pending, n.ranges()
	r := ranges[search(ranges, rune(c-lead)<<shift)]
	lo, hi := (max(r.Lo, limits.Lo)+1<<shift-1)>>shift, (min(r.Hi, limits.Hi)+1)>>shift-1
	if bits := rune(c - lead); lo <= bits && bits <= hi {
		same.AddRange(lead|byte(lo), lead|byte(hi))
	}
	same.Add(c)
	return same
}

// classAfter returns what is left of class n after c, which is one of its first bytes.
func (b *builder) classAfter(n *node, c byte) *node {
	pending, lead, limits := form(n, c)
	if pending == 0 {
		return empty
	}
	base, size := rune(c-lead)<<(6*pending), rune(1)<<(6*pending)
	window := Range{max(base, limits.Lo), min(base+size-1, limits.Hi)}
	var buffer [4]Range
	left := clip(buffer[:0], n.ranges(), window, base)
	if len(left) == 1 && left[0] == (Range{0, size - 1}) {
		return anyTails[pending]
	}
	return b.class(slices.Clone(left), pending)
}

func (n *node) ranges() []Range { return n.data.([]Range) }
