package jinja

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A layout says how one field of a format string is printed.
type layout struct {
	fill      string
	align     byte   // <, >, ^, or = to fill after the sign
	plus      string // the sign of a number that is not negative
	prefixed  bool   // Python's alternate form
	width     int
	grouping  string
	precision int // negative: none
	verb      byte
}

var formatSpec = regexp.MustCompile(`(?s)^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d*)([,_])?(?:\.(\d+))?([bcdeEfFgGnosxX%])?$`)

// layOut is Python's format(v, spec).
func (r *render) layOut(v value, spec string) string {
	if spec == "" {
		return r.str(v)
	}
	n := numberOf(v)
	l := parseLayout(spec, n != nil)
	switch {
	case isString(v) && (l.verb == 0 || l.verb == 's') && l.plus+l.grouping == "" && l.align != '=':
		return r.layOutString(asString(v), l)
	case n == nil || l.verb == 's':
	case strings.IndexByte("eEfFgG%", l.verb) >= 0 || is[float64](n) && (l.verb == 0 || l.verb == 'n'):
		return r.layOutFloat(toFloat(n), l)
	case l.precision < 0:
		return r.layOutInteger(n, l)
	}
	panic(failf("cannot format %s with %.20q", typeName(v), spec))
}

func parseLayout(spec string, numeric bool) layout {
	m := formatSpec.FindStringSubmatch(spec)
	if m == nil || m[7] != "" && strings.ContainsAny(m[9], choose(m[7] == ",", "cnboxX", "cn")) {
		panic(failf("malformed format %.20q", spec))
	}
	fill, align, sign, hash, zero, width, grouping, precision, verb := m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8], m[9]
	return layout{
		fill:      cmp.Or(fill, zero, " "),
		align:     cmp.Or(align, choose(numeric, choose(zero != "", "=", ">"), "<"))[0],
		plus:      strings.TrimPrefix(sign, "-"),
		prefixed:  hash != "",
		width:     atoi(width),
		grouping:  grouping,
		precision: atoi(cmp.Or(precision, "-1")),
		verb:      cmp.Or(verb, "\x00")[0],
	}
}

func (r *render) pad(sign, body string, l layout) string {
	room := l.width - len(sign) - utf8.RuneCountInString(body)
	r.extend(0, len(body))
	switch l.align {
	case '<':
		return sign + body + r.repeatString(l.fill, room)
	case '^':
		return r.repeatString(l.fill, room/2) + sign + body + r.repeatString(l.fill, room-room/2)
	case '=':
		return sign + r.repeatString(l.fill, room) + body
	}
	return r.repeatString(l.fill, room) + sign + body
}

func (r *render) layOutString(s string, l layout) string {
	r.scan(s)
	if l.precision >= 0 {
		s = s[:byteOffset(s, l.precision)]
	}
	return r.pad("", s, l)
}

var integerBases = map[byte]int{'b': 2, 'o': 8, 'x': 16, 'X': 16}

func (r *render) layOutInteger(v value, l layout) string {
	if l.verb == 'c' {
		return r.pad("", string(rune(asInt(v))), l)
	}
	n, base := toBig(v), cmp.Or(integerBases[l.verb], 10)
	r.spend(n.BitLen())
	sign, digits := choose(n.Sign() < 0, "-", l.plus), new(big.Int).Abs(n).Text(base)
	digits = r.repeatString("0", l.precision-len(digits)) + digits
	if l.prefixed && base != 10 {
		sign += "0" + string(l.verb)
	}
	if l.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	return r.padNumber(sign, digits, "", choose(base == 10, 3, 4), l)
}

func (r *render) layOutFloat(f float64, l layout) string {
	if l.precision > maxDigits {
		panic(failf("a format asks for over %d digits", maxDigits))
	}
	r.spend(fieldSteps + callSteps*l.precision)
	sign, text := choose(math.Signbit(f) && !math.IsNaN(f), "-", l.plus), floatDigits(math.Abs(f), l)
	if l.verb >= 'A' && l.verb <= 'Z' {
		text = strings.ToUpper(text)
	}
	rest := strings.TrimLeft(text, "0123456789")
	return r.padNumber(sign, text[:len(text)-len(rest)], rest, 3, l)
}

func floatDigits(f float64, l layout) string {
	precision, percent := choose(l.precision < 0, 6, l.precision), choose(l.verb == '%', "%", "")
	if math.IsInf(f, 0) || math.IsNaN(f) || l.verb == 0 && l.precision < 0 {
		return formatFloat(f) + percent
	}
	flags := choose(l.prefixed, "%#.*", "%.*")
	switch l.verb {
	case '%':
		return fmt.Sprintf(flags+"f%%", precision, f*100)
	case 'f', 'F':
		return fmt.Sprintf(flags+"f", precision, f)
	case 'e', 'E':
		return fmt.Sprintf(flags+"e", precision, f)
	}
	precision = max(precision, 1)
	mantissa, exponent, _ := strings.Cut(fmt.Sprintf(flags+"e", precision-1, f), "e")
	if e := atoi(exponent); e >= -4 && e < choose(l.verb == 0, precision-1, precision) {
		mantissa, exponent = fmt.Sprintf(flags+"f", precision-1-e, f), ""
	}
	if !l.prefixed && strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if exponent != "" {
		return mantissa + "e" + exponent
	}
	return mantissa + choose(l.verb == 0 && !strings.Contains(mantissa, "."), ".0", "")
}

// padNumber groups the whole digits, and the zeros that fill them out, then pads the number.
func (r *render) padNumber(sign, whole, rest string, groupSize int, l layout) string {
	if l.grouping == "" || whole == "" {
		return r.pad(sign, whole+rest, l)
	}
	if room := l.width - len(sign) - len(rest); l.fill == "0" && l.align == '=' {
		whole = r.repeatString("0", room-(room-1)/(groupSize+1)-len(whole)) + whole
	}
	r.spend(len(whole))
	return r.pad(sign, r.build(func() {
		for i := range len(whole) {
			r.write(choose(i > 0 && (len(whole)-i)%groupSize == 0, l.grouping, ""))
			r.write(whole[i : i+1])
		}
	})+rest, l)
}
