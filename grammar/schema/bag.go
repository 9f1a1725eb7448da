package schema

import (
	"slices"

	"tcserve/grammar/schema/number"
)

// A bag is the form of an array of different values from a short list.
type bag struct {
	values   []*form
	min, max int
}

// maxListedNumbers bounds a range of numbers that is listed so that each can be used once.
const maxListedNumbers = 128

func (b *bag) possible() bool { return b.min <= len(b.values) }

// addBag adds an array with uniqueItems, if its items can be listed. Otherwise it leaves a note.
func (c *compiler) addBag(f *form, a *array) bool {
	s := c.solve(a.rest)
	constants, few := listNumbers(s)
	if !few || len(a.prefix)+len(a.quotas)+len(s.texts)+len(s.arrays)+len(s.objects)+len(s.notes) > 0 || c.Exhausted() {
		f.loosen(origin{a.unique, "uniqueItems"}, Array, "a grammar can keep items apart only if it can list them")
		return false
	}
	b := &bag{min: a.min, max: a.max}
	for _, atom := range []atoms{atomNull, atomTrue, atomFalse} {
		if s.atoms&atom != 0 {
			b.values = append(b.values, &form{atoms: atom})
		}
	}
	for i := range constants {
		b.values = append(b.values, &form{constants: constants[i : i+1]})
	}
	for i := range s.words {
		b.values = append(b.values, &form{words: s.words[i : i+1]})
	}
	c.keep(len(b.values)*memberCost + s.cost())
	f.bags = append(f.bags, b)
	return true
}

func listNumbers(s *shape) (constants []number.Constant, few bool) {
	constants = slices.Clone(s.constants)
	for _, set := range s.numbers {
		members, few := set.List(maxListedNumbers)
		if !few {
			return nil, false
		}
		constants = append(constants, members...)
	}
	return uniqueBy(constants, number.Constant.Float), true
}
