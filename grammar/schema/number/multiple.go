package number

import (
	"math/big"

	"tcserve/grammar"
)

// maxModulus bounds a divisor's digits, read as an integer. The matcher may visit a state for
// each remainder at each length while it rules out dead ends.
const maxModulus = 2048

// A division reads a plain decimal and keeps the remainder of its digits.
// Its divisor is modulus / 10^places.
type division struct{ modulus, places int }

// multiplesOf returns an automaton that tells which plain decimals are multiples of step.
func multiplesOf(step *big.Rat) (grammar.Expr, bool) {
	places := decimals(step)
	modulus := floor(new(big.Rat).Mul(step, power(places)))
	if places >= exactDigits || modulus.Cmp(big.NewInt(maxModulus)) > 0 {
		return grammar.Expr{}, false
	}
	d := division{int(modulus.Int64()), places}
	return grammar.Automaton(grammar.DFA{
		Key:      "multiple-of-" + step.FloatString(places),
		Alphabet: "-.0123456789",
		Step:     d.step,
		Accepts:  func(state int) bool { shortfall, _ := d.shortfall(state); return shortfall == 0 },
	}), true
}

// A state is a remainder plus modulus times a phase. Phase 0 is before the point, and phase n+1
// is after n places.
func (d division) step(state int, c byte) (int, bool) {
	remainder, phase := state%d.modulus, state/d.modulus
	switch {
	case c == '-':
		return state, state == 0
	case c == '.' && phase > 0:
		return 0, false
	case c == '.':
		phase = 1
	case phase > d.places:
		return state, c == '0'
	case phase == 0:
		return (remainder*10 + int(c-'0')) % d.modulus, true
	default:
		remainder, phase = (remainder*10+int(c-'0'))%d.modulus, phase+1
	}
	state = remainder + phase*d.modulus
	shortfall, room := d.shortfall(state)
	return state, shortfall < room
}

// shortfall returns what the unread places must add to make a multiple, and how many values they have.
func (d division) shortfall(state int) (shortfall, room int) {
	room = 1
	for range d.places - max(0, state/d.modulus-1) {
		room *= 10
	}
	return (d.modulus - state%d.modulus*room%d.modulus) % d.modulus, room
}
