package grammar_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	g "tcserve/grammar"
)

// A specimen is a random expression together with a naive recogniser for it, which shares no code
// with the matcher.
type specimen struct {
	expr g.Expr
	name string
	// ends returns the offsets at which a match can end that starts at offset i of text.
	ends func(text string, i int) offsets
}

type offsets map[int]bool

func (s specimen) matches(text string) bool { return s.ends(text, 0)[len(text)] }

// then returns where s can end, starting from any of starts.
func (s specimen) then(text string, starts offsets) offsets {
	out := offsets{}
	for i := range starts {
		maps.Copy(out, s.ends(text, i))
	}
	return out
}

// newSpecimen remembers the recogniser's answers for the latest text, to keep it polynomial.
func newSpecimen(expr g.Expr, name string, ends func(string, int) offsets) specimen {
	latest, known := "", map[int]offsets{}
	return specimen{expr, name, func(text string, i int) offsets {
		if text != latest {
			latest, known = text, map[int]offsets{}
		}
		if known[i] == nil {
			known[i] = ends(text, i)
		}
		return known[i]
	}}
}

// where is a specimen that matches the texts that pass a test.
func where(expr g.Expr, name string, test func(string) bool) specimen {
	return newSpecimen(expr, name, func(text string, i int) offsets {
		out := offsets{}
		for j := i; j <= len(text); j++ {
			if utf8.ValidString(text[i:j]) && test(text[i:j]) {
				out[j] = true
			}
		}
		return out
	})
}

var alphabet = []string{"a", "b", "c", "é"}

type breeder struct {
	*rand.Rand
	self *specimen // A rule to refer to, or nil.
}

func (b breeder) word(most int) string {
	var word strings.Builder
	for range 1 + b.IntN(most) {
		word.WriteString(alphabet[b.IntN(len(alphabet))])
	}
	return word.String()
}

func literal(word string) specimen {
	return where(g.Lit(word), fmt.Sprintf("%q", word), func(s string) bool { return s == word })
}

func isChar(s string) bool { return utf8.RuneCountInString(s) == 1 }

func (b breeder) leaf() specimen {
	switch b.IntN(9) {
	case 0:
		return where(g.Class(g.Range{Lo: 'a', Hi: 'b'}), "[ab]", func(s string) bool { return s == "a" || s == "b" })
	case 1:
		return where(g.NotClass(g.Range{Lo: 'a', Hi: 'a'}), "[^a]", func(s string) bool { return isChar(s) && s != "a" })
	case 2:
		return where(g.AnyChar(), ".", isChar)
	case 3:
		x, y := b.word(3), b.word(2)
		return where(g.Without(x, y), fmt.Sprintf("without(%s,%s)", x, y), func(s string) bool { return !strings.Contains(s, x) && !strings.Contains(s, y) })
	case 5:
		chars := []specimen{where(g.AnyChar(), ".", isChar), choose(literal("a"), literal("é"))}[b.IntN(2)]
		return meet(repeat(chars, 0, g.Unbounded), choose(literal(b.word(3)), literal(b.word(1))), false)
	case 4:
		return where(g.Automaton(thirds), "thirds", func(s string) bool { return strings.Trim(s, "ab") == "" && strings.Count(s, "a")%3 == 2 })
	}
	return literal(b.word(2))
}

// thirds takes a's and b's, and accepts when the a's are one short of a multiple of three.
var thirds = g.DFA{
	Key: "thirds", Alphabet: "ab",
	Step:    func(state int, c byte) (int, bool) { return (state + int('b'-c)) % 3, true },
	Accepts: func(state int) bool { return state == 2 },
}

func (b breeder) grow(depth int, regular bool) specimen {
	if depth == 0 {
		return b.leaf()
	}
	switch choice := b.IntN(12); {
	case choice < 3:
		return sequence(b.grow(depth-1, regular), b.grow(depth-1, regular))
	case choice < 5:
		return choose(b.grow(depth-1, regular), b.grow(depth-1, regular))
	case choice < 7:
		least := b.IntN(3)
		return repeat(b.grow(depth-1, regular), least, []int{g.Unbounded, least + 1, least + 2, 10 + b.IntN(4)}[b.IntN(4)])
	case choice < 9:
		return meet(b.grow(depth-1, true), b.grow(depth-1, true), choice == 7)
	case regular:
		return b.leaf()
	case choice == 9:
		return b.set(depth - 1)
	case b.self != nil:
		return sequence(literal(b.word(1)), *b.self)
	}
	return b.rule(depth)
}

func sequence(x, y specimen) specimen {
	return newSpecimen(g.Seq(x.expr, y.expr), "("+x.name+" "+y.name+")", func(text string, i int) offsets {
		return y.then(text, x.ends(text, i))
	})
}

func choose(x, y specimen) specimen {
	return newSpecimen(g.Alt(x.expr, y.expr), "("+x.name+"|"+y.name+")", func(text string, i int) offsets {
		out := maps.Clone(x.ends(text, i))
		maps.Copy(out, y.ends(text, i))
		return out
	})
}

func repeat(x specimen, least, most int) specimen {
	return newSpecimen(g.Repeat(x.expr, least, most), fmt.Sprintf("%s{%d,%d}", x.name, least, most), func(text string, i int) offsets {
		out, at := offsets{}, offsets{i: true}
		for count := 0; count <= most || most == g.Unbounded && count <= least+len(text); count++ {
			if count >= least {
				maps.Copy(out, at)
			}
			at = x.then(text, at)
		}
		return out
	})
}

func meet(x, y specimen, both bool) specimen {
	expr, name := g.Minus(x.expr, y.expr), "("+x.name+" - "+y.name+")"
	if both {
		expr, name = g.And(x.expr, y.expr), "("+x.name+" & "+y.name+")"
	}
	return newSpecimen(expr, name, func(text string, i int) offsets {
		out := maps.Clone(x.ends(text, i))
		maps.DeleteFunc(out, func(j int, _ bool) bool { return y.ends(text, i)[j] != both })
		return out
	})
}

func (b breeder) rule(depth int) specimen {
	rule := g.NewRule("self")
	var body specimen
	self := newSpecimen(rule.Ref(), "self", func(text string, i int) offsets { return body.ends(text, i) })
	b.self = &self
	nested := sequence(literal(b.word(1)), sequence(self, b.grow(depth-1, false)))
	body = choose(b.grow(depth-1, false), nested)
	rule.Define(body.expr)
	return specimen{self.expr, "self=" + body.name, self.ends}
}

func (b breeder) set(depth int) specimen {
	part := func() specimen { return sequence(literal(b.word(1)), b.grow(depth/2, false)) }
	set := g.Set{Min: b.IntN(3), Max: []int{g.Unbounded, g.Unbounded, 0, 1, 2, 3}[b.IntN(6)]}
	separator, parts, required := repeat(literal("c"), b.IntN(2), 1), []specimen{}, 0
	for i := range b.IntN(4) {
		parts = append(parts, part())
		set.Members = append(set.Members, g.Member{Expr: parts[i].expr, Required: b.IntN(3) == 0})
		if set.Members[i].Required {
			required |= 1 << i
		}
	}
	if set.Separator = separator.expr; b.IntN(2) == 0 {
		parts = append(parts, part())
		set.Extra = parts[len(set.Members)].expr
	}
	names := []string{fmt.Sprintf("set(%d..%d, %d members, required %b", set.Min, set.Max, len(set.Members), required), separator.name}
	for _, p := range parts {
		names = append(names, p.name)
	}
	return newSpecimen(g.Unordered(set), strings.Join(names, ", ")+")", func(text string, i int) offsets {
		out := offsets{}
		for count, reached := 0, map[int]offsets{0: {i: true}}; len(reached) > 0 && (count <= set.Max || set.Max < 0); count++ {
			next := map[int]offsets{}
			for used, at := range reached {
				if count >= set.Min && used&required == required {
					maps.Copy(out, at)
				}
				if count > 0 {
					at = separator.then(text, at)
				}
				for k, p := range parts {
					bit := 1 << k & (1<<len(set.Members) - 1) // None for the extra.
					if ends := p.then(text, at); used&bit == 0 && len(ends) > 0 {
						maps.Copy(ends, next[used|bit])
						next[used|bit] = ends
					}
				}
			}
			reached = next
		}
		return out
	})
}

// texts returns every text over the alphabet of up to most characters.
func texts(most int) []string {
	all, level := []string{""}, []string{""}
	for range most {
		var longer []string
		for _, text := range level {
			for _, c := range alphabet {
				longer = append(longer, text+c)
			}
		}
		all, level = slices.Concat(all, longer), longer
	}
	return all
}
