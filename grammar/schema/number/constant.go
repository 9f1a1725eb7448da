package number

import (
	"math/big"
	"slices"

	"tcserve/grammar"
)

// A Constant is one number, as an enum lists it.
type Constant struct {
	value     *big.Rat
	spellings []string // The plain decimal comes first.
}

// ParseConstant returns the constant that a JSON number spells. It fails as [Parse] does.
func ParseConstant(spelling string) (Constant, bool) {
	value, ok := Parse(spelling)
	if !ok {
		return Constant{}, false
	}
	c := newConstant(value)
	if !slices.Contains(c.spellings, spelling) {
		c.spellings = append(c.spellings, spelling)
	}
	return c, true
}

func newConstant(x *big.Rat) Constant {
	plain := x.FloatString(decimals(x))
	if _, exact := x.Float64(); exact && x.IsInt() {
		return Constant{x, []string{plain, plain + ".0"}}
	}
	return Constant{x, []string{plain}}
}

// decimals returns the length of the fraction of a number that came from decimal digits.
func decimals(x *big.Rat) int {
	n, _ := x.FloatPrec()
	return n
}

// String returns the plain decimal, which equal constants share.
func (c Constant) String() string { return c.spellings[0] }

// IsInteger reports whether the constant has no fraction.
func (c Constant) IsInteger() bool { return c.value.IsInt() }

// In returns the constant as a member of s, if it is one.
func (c Constant) In(s Set) (Constant, bool) {
	if s.whole {
		c.spellings = c.spellings[:1]
	}
	return c, s.has(c.value)
}

// Listed returns the grammar of some constants, in each of their spellings.
func Listed(constants []Constant) grammar.Expr {
	var choices []grammar.Expr
	for _, c := range constants {
		for _, spelling := range c.spellings {
			choices = append(choices, grammar.Lit(spelling))
		}
	}
	return grammar.Alt(choices...)
}

// Between returns sets that together hold every number but the constants.
func Between(constants []Constant) []Set {
	sorted := slices.SortedFunc(slices.Values(constants), func(a, b Constant) int { return a.value.Cmp(b.value) })
	gaps := make([]Set, len(sorted)+1)
	for i, c := range sorted {
		gaps[i].hi, gaps[i+1].lo = bound{c.value, true}, bound{c.value, true}
	}
	return gaps
}

// Float returns the constant as a float64, which is how many validators tell numbers apart.
func (c Constant) Float() float64 {
	f, _ := c.value.Float64()
	return f
}
