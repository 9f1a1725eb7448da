// Package number holds sets of JSON numbers and their grammars.
//
// Arithmetic is exact. A grammar admits only spellings that stay in the set when they are read
// as float64, and so bounds their digits; it leaves out no value that a program ordinarily writes.
package number

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// maxSpelling bounds the length of a number in a schema. The largest float64 has 309 digits.
const maxSpelling = 400

var one = big.NewRat(1, 1)

// Parse returns the value of a JSON number, unless it is beyond the range of float64.
func Parse(spelling string) (*big.Rat, bool) {
	if n, err := strconv.ParseInt(spelling, 10, 64); err == nil {
		return new(big.Rat).SetInt64(n), true
	}
	f, err := strconv.ParseFloat(spelling, 64)
	if err != nil || len(spelling) > maxSpelling || math.IsInf(f, 0) {
		return nil, false
	}
	if f == 0 {
		mantissa, _, _ := strings.Cut(strings.ToLower(spelling), "e")
		return new(big.Rat), !strings.ContainsAny(mantissa, "123456789")
	}
	return new(big.Rat).SetString(spelling)
}

// A bound is one end of a range. Without a value there is no end.
type bound struct {
	value     *big.Rat
	exclusive bool
}

// admits reports whether x is on the given side of b: +1 for above, -1 for below.
func (b bound) admits(x *big.Rat, side int) bool {
	if b.value == nil {
		return true
	}
	order := x.Cmp(b.value)
	return order == side || order == 0 && !b.exclusive
}

func (b bound) tighter(other bound, side int) bound {
	if other.value != nil && b.admits(other.value, side) {
		return other
	}
	return b
}

func (b bound) negated() bound {
	if b.value != nil {
		b.value = new(big.Rat).Neg(b.value)
	}
	return b
}

// A Set is the numbers in a range that are multiples of one number and of none of some others.
// The zero Set holds every number.
type Set struct {
	lo, hi bound
	step   *big.Rat
	avoid  []*big.Rat
	whole  bool // Members are integers, and are written without a fraction.
}

// Integers returns the set of all integers.
func Integers() Set { return Set{step: one, whole: true} }

// Above returns the numbers from x up.
func Above(x *big.Rat, exclusive bool) Set { return Set{lo: bound{x, exclusive}} }

// Below returns the numbers up to x.
func Below(x *big.Rat, exclusive bool) Set { return Set{hi: bound{x, exclusive}} }

// Multiples returns the multiples of a positive number.
func Multiples(step *big.Rat) Set { return Set{step: step} }

// IsAll reports whether the set holds every number.
func (s Set) IsAll() bool { return s.isUnbounded() && s.step == nil }

func (s Set) isUnbounded() bool { return s.lo.value == nil && s.hi.value == nil && len(s.avoid) == 0 }

// IsIntegral reports whether the set holds only integers.
func (s Set) IsIntegral() bool { return s.step != nil && s.step.IsInt() }

// Cost returns the price of arithmetic on the set, in steps of a grammar.Budget. Common multiples
// grow without limit, and reducing a fraction takes the square of its length.
func (s Set) Cost() int {
	cost := 1
	for _, x := range append([]*big.Rat{s.lo.value, s.hi.value, s.step}, s.avoid...) {
		if x != nil {
			words := (x.Num().BitLen() + x.Denom().BitLen()) / 64
			cost += 2 + words + words*words/16
		}
	}
	return cost
}

// Intersect returns the numbers that are in both sets.
func (s Set) Intersect(t Set) Set {
	return Set{
		lo: s.lo.tighter(t.lo, +1), hi: s.hi.tighter(t.hi, -1),
		step: commonMultiple(s.step, t.step), avoid: slices.Concat(s.avoid, t.avoid), whole: s.whole || t.whole,
	}
}

func commonMultiple(a, b *big.Rat) *big.Rat {
	switch {
	case a == nil || a == b:
		return b
	case b == nil:
		return a
	}
	ratio := new(big.Rat).Quo(a, b)
	return ratio.Mul(a, new(big.Rat).SetInt(ratio.Denom()))
}

// Complement returns sets that together hold all other numbers.
func (s Set) Complement() []Set {
	var others []Set
	if s.lo.value != nil {
		others = append(others, Below(s.lo.value, !s.lo.exclusive))
	}
	if s.hi.value != nil {
		others = append(others, Above(s.hi.value, !s.hi.exclusive))
	}
	if s.step != nil {
		others = append(others, Set{avoid: []*big.Rat{s.step}})
	}
	for _, step := range s.avoid {
		others = append(others, Multiples(step))
	}
	return others
}

func (s Set) has(x *big.Rat) bool {
	return s.lo.admits(x, +1) && s.hi.admits(x, -1) && (s.step == nil || divides(s.step, x)) && !s.avoids(x)
}

func (s Set) avoids(x *big.Rat) bool {
	return slices.ContainsFunc(s.avoid, func(step *big.Rat) bool { return divides(step, x) })
}

func divides(step, x *big.Rat) bool {
	if step == one {
		return x.IsInt()
	}
	return new(big.Rat).Quo(x, step).IsInt()
}

// IsEmpty reports whether the set is plainly empty.
func (s Set) IsEmpty() bool {
	if s.step != nil && s.avoids(s.step) {
		return true
	}
	members, few := s.List(2)
	return few && len(members) == 0
}

// List returns the members of a set that has no more than limit candidates.
func (s Set) List(limit int) (members []Constant, few bool) {
	if s.lo.value == nil || s.hi.value == nil {
		return nil, false
	}
	x, step := s.lo.value, s.step
	if step != nil {
		x = new(big.Rat).Mul(step, new(big.Rat).SetInt(floor(new(big.Rat).Quo(x, step))))
	} else if step = one; x.Cmp(s.hi.value) < 0 {
		return nil, false
	}
	if reach := new(big.Rat).Mul(step, big.NewRat(int64(limit), 1)); reach.Add(reach, x).Cmp(s.hi.value) < 0 {
		return nil, false
	}
	for ; x.Cmp(s.hi.value) <= 0; x = new(big.Rat).Add(x, step) {
		if c, ok := newConstant(x).In(s); ok {
			members = append(members, c)
		}
	}
	return members, true
}

func floor(x *big.Rat) *big.Int { return new(big.Int).Div(x.Num(), x.Denom()) }

// String returns a description that only equal sets share.
func (s Set) String() string {
	return fmt.Sprint(s.lo.value, s.lo.exclusive, s.hi.value, s.hi.exclusive, s.step, s.avoid, s.whole)
}
