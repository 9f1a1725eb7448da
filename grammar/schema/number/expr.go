package number

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"sync"

	"tcserve/grammar"
)

const (
	// maxWhole bounds the digits before the point. A uint64 has 20.
	maxWhole = 30
	// maxPlaces bounds a fraction. It fits any float64 that Python writes without an exponent.
	maxPlaces = 20
	// exactDigits is how many digits survive float64, and so bounds a number that must be, or not be, a multiple.
	exactDigits = 15
	// maxListed is the size of a set of multiples that is listed instead of computed.
	maxListed = 128
	// maxAvoided bounds the divisors that a number must not have. The matcher divides by each at every digit.
	maxAvoided = 8
)

var errDivisors = errors.New("its divisors are too many or have too many digits")

var (
	minus = grammar.Lit("-")

	anyNumber  = sync.OnceValue(func() grammar.Expr { return grammar.Named("number", Set{}.signed()) })
	anyInteger = sync.OnceValue(func() grammar.Expr { return grammar.Named("integer", Integers().signed()) })
)

// Expr returns the grammar of the set. With an error, it is that of a larger set.
func (s Set) Expr(b *grammar.Budget) (grammar.Expr, error) {
	switch {
	case s.IsAll():
		return anyNumber(), nil
	case s.isUnbounded() && s.whole && s.step == one:
		return anyInteger(), nil
	case s.isRange():
		return b.Keep(s.signed()), nil
	}
	if members, few := s.List(maxListed); few {
		b.Spend(maxListed * s.Cost() / 4)
		return b.Keep(Listed(members)), nil
	}
	return s.divided(b)
}

// isRange reports whether the digits of a member need no arithmetic.
func (s Set) isRange() bool {
	return len(s.avoid) == 0 && (s.step == nil || s.step.Cmp(one) == 0)
}

// divided returns the grammar of a range, less what the set's divisors rule out.
func (s Set) divided(b *grammar.Budget) (e grammar.Expr, err error) {
	whole := b.Keep(s.signed())
	e = b.And(whole, exact)
	apply := func(step *big.Rat, combine func(x, y grammar.Expr) grammar.Expr) {
		if multiples, ok := multiplesOf(step); ok {
			e = combine(e, multiples)
		} else {
			err = errDivisors
		}
	}
	if s.step != nil {
		apply(s.step, b.And)
	}
	for _, step := range s.avoid[:min(len(s.avoid), maxAvoided)] {
		apply(step, b.Minus)
	}
	if _, failure := grammar.IsEmpty(e); failure != nil {
		return whole, errDivisors
	}
	if len(s.avoid) > maxAvoided {
		err = errDivisors
	}
	return e, err
}

// signed returns the grammar of the set's range.
func (s Set) signed() grammar.Expr {
	zero := new(big.Rat)
	positive := s.magnitudes(s.lo.tighter(bound{value: zero}, +1), s.hi)
	if s.lo.value == nil && s.hi.value == nil {
		return grammar.Seq(grammar.Opt(minus), positive)
	}
	// -0.0 is the one spelling of zero with a sign, and programs do write it.
	negative := s.magnitudes(s.hi.negated().tighter(bound{zero, s.whole || !s.lo.admits(big.NewRat(-1, 1e9), +1)}, +1), s.lo.negated())
	return grammar.Alt(positive, grammar.Seq(minus, negative))
}

// magnitudes returns the unsigned numbers between two bounds, the lower of which is not negative.
func (s Set) magnitudes(lo, hi bound) grammar.Expr {
	least, most := lo.closed(+1), hi.closed(-1)
	if least == nil || most != nil && most.Cmp(least) < 0 {
		return grammar.Nothing()
	}
	g := grid{whole: max(maxWhole, magnitude(least)+2), places: maxPlaces, padded: !s.whole}
	switch {
	case s.step != nil:
		g.places = decimals(s.step)
	case most != nil && most.Sign() > 0:
		g.places -= min(0, magnitude(most)+4)
	}
	plain := g.between(least, most)
	if s.step != nil || len(s.avoid) > 0 {
		return plain
	}
	return grammar.Alt(plain, scientific(least, most))
}

// closed returns the last value that b admits, on the given side, even after rounding to float64.
// It returns nil if there is no bound, or no float64 beyond it.
func (b bound) closed(side int) *big.Rat {
	if !b.exclusive {
		return b.value
	}
	f, _ := b.value.Float64()
	next, _ := Parse(strconv.FormatFloat(math.Nextafter(f, math.Inf(side)), 'e', -1, 64))
	return next
}

// magnitude returns the exponent of a positive number in scientific notation, and 0 for zero.
func magnitude(x *big.Rat) int {
	n := len(x.Num().String()) - len(x.Denom().String())
	if x.Sign() > 0 && x.Cmp(power(n)) < 0 {
		n--
	}
	return n
}

func power(n int) *big.Rat {
	p := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(n, -n))), nil))
	if n < 0 {
		p.Inv(p)
	}
	return p
}
