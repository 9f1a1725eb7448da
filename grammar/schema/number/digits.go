package number

import (
	"math/big"
	"strconv"
	"strings"

	"tcserve/grammar"
)

var (
	digit   = digits('0', '9')
	nonzero = digits('1', '9')
	point   = grammar.Lit(".")
	padding = grammar.Repeat(grammar.Lit("0"), 0, 2)

	exact = grammar.Seq(grammar.Opt(minus), grammar.Repeat(grammar.Seq(digit, grammar.Opt(point)), 1, exactDigits))
)

// digitRanges holds each range of digits by its ends, since a bound takes several at every place.
var digitRanges = func() (ranges [10][10]grammar.Expr) {
	for lo := range ranges {
		for hi := range ranges[lo] {
			ranges[lo][hi] = grammar.Class(grammar.Range{Lo: '0' + rune(lo), Hi: '0' + rune(hi)})
		}
	}
	return ranges
}()

func digits(lo, hi byte) grammar.Expr {
	if lo > hi {
		return grammar.Nothing()
	}
	return digitRanges[lo-'0'][hi-'0']
}

// A grid is the plain decimals with a bounded whole part and fraction.
type grid struct {
	whole, places int
	padded        bool // An integer may end in .0 even if there are no places.
}

// between returns the grid's unsigned numbers from least to most, which may be nil.
func (g grid) between(least, most *big.Rat) grammar.Expr {
	scale := power(g.places)
	scaled := func(x *big.Rat) *big.Int { return floor(new(big.Rat).Mul(x, scale)) }
	lo := scaled(new(big.Rat).Neg(least))
	from, to := g.write(lo.Neg(lo)), strings.Repeat("9", g.whole+g.places)
	if most != nil {
		hi := scaled(most)
		if hi.Cmp(lo) < 0 {
			return grammar.Nothing()
		}
		if written := g.write(hi); len(written) <= len(to) {
			to = written
		}
	}
	e := g.anyLength(from, to)
	if g.places == 0 && g.padded {
		return grammar.Seq(e, grammar.Opt(grammar.Seq(grammar.Lit(".0"), padding)))
	}
	return e
}

// write returns the digits of a scaled number, with at least one before the point.
func (g grid) write(n *big.Int) string {
	text := n.String()
	return strings.Repeat("0", max(0, g.places+1-len(text))) + text
}

// anyLength splits a range of scaled numbers by the length of their whole parts.
func (g grid) anyLength(from, to string) grammar.Expr {
	if len(from) == len(to) {
		return g.sameLength(from, to)
	}
	choices := []grammar.Expr{g.sameLength(from, strings.Repeat("9", len(from)))}
	shortest, longest := len(from)+1-g.places, len(to)-g.places
	if strings.Trim(to, "9") != "" {
		choices = append(choices, g.sameLength("1"+strings.Repeat("0", len(to)-1), to))
		longest--
	}
	if shortest <= longest {
		choices = append(choices, grammar.Seq(nonzero, g.free(shortest-1, longest-1)))
	}
	return grammar.Alt(choices...)
}

// free returns least to most digits of a whole part, and then any fraction.
func (g grid) free(least, most int) grammar.Expr {
	whole := grammar.Repeat(digit, least, most)
	if g.places == 0 {
		return whole
	}
	return grammar.Seq(whole, grammar.Opt(grammar.Seq(point, grammar.Repeat(digit, 1, g.places))))
}

// sameLength returns the last len(from) digits of a number, where they lie from from to to.
func (g grid) sameLength(from, to string) grammar.Expr {
	left := len(from)
	mayStop := strings.Trim(from, "0") == ""
	if left == 0 {
		return grammar.Empty()
	}
	var rest grammar.Expr
	switch anyRest := mayStop && strings.Trim(to, "9") == ""; {
	case anyRest && left > g.places:
		return g.free(left-g.places, left-g.places)
	case anyRest:
		rest = grammar.Repeat(digit, 1, left)
	case left <= g.places && strings.Trim(to, "0") == "":
		rest = grammar.Repeat(digits('0', '0'), 1, left)
	default:
		rest = g.nextDigit(from, to)
	}
	if left == g.places {
		rest = grammar.Seq(point, rest)
	}
	if left <= g.places && mayStop {
		return grammar.Opt(rest)
	}
	return rest
}

func (g grid) nextDigit(from, to string) grammar.Expr {
	branch := func(lo, hi byte, from, to string) grammar.Expr {
		return grammar.Seq(digits(lo, hi), g.sameLength(from, to))
	}
	lo, hi := from[0], to[0]
	if from, to = from[1:], to[1:]; lo == hi {
		return branch(lo, hi, from, to)
	}
	zeros, nines := strings.Repeat("0", len(from)), strings.Repeat("9", len(from))
	var choices []grammar.Expr
	if from != zeros {
		choices = append(choices, branch(lo, lo, from, nines))
		lo++
	}
	if to != nines {
		choices = append(choices, branch(hi, hi, zeros, to))
		hi--
	}
	return grammar.Alt(append(choices, branch(lo, hi, zeros, nines))...)
}

// The exponents of numbers that are neither infinite nor denormal as float64, whatever the mantissa.
const minExponent, maxExponent = -307, 307

var mantissa = grammar.Seq(nonzero, grid{places: maxPlaces}.free(0, 0), grammar.Class(grammar.Range{Lo: 'E', Hi: 'E'}, grammar.Range{Lo: 'e', Hi: 'e'}))

// scientific returns the numbers such as 1.5e-7 in each power of ten that lies wholly in a range.
func scientific(least, most *big.Rat) grammar.Expr {
	lo, hi := minExponent, maxExponent
	if least.Sign() > 0 {
		first := magnitude(least)
		if power(first).Cmp(least) < 0 {
			first++
		}
		lo = max(lo, first)
	}
	if most != nil {
		if most.Sign() == 0 {
			return grammar.Nothing()
		}
		hi = min(hi, magnitude(most)-1)
	}
	return grammar.Seq(mantissa, grammar.Alt(
		grammar.Seq(grammar.Opt(grammar.Lit("+")), exponents(max(lo, 0), hi)),
		grammar.Seq(minus, exponents(max(-hi, 1), -lo)),
	))
}

// exponents returns the integers from lo to hi, where one digit may have a zero before it.
func exponents(lo, hi int) grammar.Expr {
	if lo > hi {
		return grammar.Nothing()
	}
	e := grid{}.anyLength(strconv.Itoa(lo), strconv.Itoa(hi))
	if lo > 9 {
		return e
	}
	return grammar.Alt(e, grammar.Seq(grammar.Lit("0"), digits('0'+byte(lo), '0'+byte(min(hi, 9)))))
}
