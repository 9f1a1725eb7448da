package jinja

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// unordered is how NaN compares with anything.
const unordered = 2

// numberOf returns v as an int, *big.Int or float64, or nil if it is not a number.
func numberOf(v value) value {
	switch v {
	case true:
		return 1
	case false:
		return 0
	}
	switch v.(type) {
	case int, *big.Int, float64:
		return v
	}
	return nil
}

func asNumber(v value) value {
	n := numberOf(v)
	if n == nil {
		panic(mismatch(v, "a number"))
	}
	return n
}

// numberLiteral reads a number of a template or of JSON.
func numberLiteral(text string) value {
	if n := parseInt(text, 0); n != nil {
		return n
	}
	if f, ok := parseFloat(text); ok && strings.ContainsAny(text, ".eE") {
		return f
	}
	panic(failf("the number %.40q is malformed, or has over %d digits", text, maxDigits))
}

var (
	intSyntax   = regexp.MustCompile(`(?i)^([-+]?)(?:(0[box])_?)?([0-9a-z]+(?:_[0-9a-z]+)*)$`)
	floatSyntax = regexp.MustCompile(strings.ReplaceAll(`(?i)^[-+]?(?:(?:D\.?(?:D)?|\.D)(?:e[-+]?D)?|inf|infinity|nan)$`, "D", `\d+(?:_\d+)*`))
	prefixBases = map[string]int{"": 10, "0b": 2, "0o": 8, "0x": 16}
)

// parseInt is Python's int(text, base), or nil.
func parseInt(text string, base int) value {
	if n, err := strconv.Atoi(text); err == nil && (base == 10 || base == 0 && text[0] != '0') {
		return n
	}
	if len(text) > maxDigits || base < 0 || base == 1 || base > 36 {
		return nil
	}
	parts := intSyntax.FindStringSubmatch(text)
	if parts == nil {
		return nil
	}
	sign, prefix, digits := parts[1], strings.ToLower(parts[2]), strings.ReplaceAll(parts[3], "_", "")
	if base == 0 {
		if prefix == "" && digits[0] == '0' && strings.Trim(digits, "0") != "" {
			return nil
		}
		base = prefixBases[prefix]
	} else if base != prefixBases[prefix] {
		digits = prefix + digits
	}
	if n, ok := new(big.Int).SetString(sign+digits, base); ok {
		return fromBig(n)
	}
	return nil
}

func parseFloat(text string) (float64, bool) {
	f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return f, (err == nil || errors.Is(err, strconv.ErrRange)) && floatSyntax.MatchString(text)
}

func toBig(n value) *big.Int {
	if b, ok := n.(*big.Int); ok {
		return b
	}
	return big.NewInt(int64(asInt(n)))
}

func fromBig(n *big.Int) value {
	if n.IsInt64() {
		return int(n.Int64())
	}
	checkBits(n.BitLen())
	return n
}

func checkBits(bits int) {
	if bits > maxIntBits {
		panic(failf("an integer has over %d digits", maxDigits))
	}
}

func toFloat(v value) float64 {
	switch n := asNumber(v).(type) {
	case float64:
		return n
	case *big.Int:
		f, _ := n.Float64()
		return finite(f)
	}
	return float64(asInt(v))
}

func finite(f float64) float64 {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		panic(failf("a number is out of range"))
	}
	return f
}

// truncate is Python's int(number).
func truncate(v value) value {
	f, ok := v.(float64)
	if !ok {
		return asNumber(v)
	}
	n, _ := big.NewFloat(finite(f)).Int(nil)
	return fromBig(n)
}

func orderNumbers(a, b value) int {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y)
		}
	}
	var exact [2]big.Float
	for i, n := range []value{a, b} {
		if f, ok := n.(float64); !ok {
			exact[i].SetInt(toBig(n))
		} else if math.IsNaN(f) {
			return unordered
		} else {
			exact[i].SetFloat64(f)
		}
	}
	return exact[0].Cmp(&exact[1])
}

// signed applies unary plus or minus.
func (r *render) signed(op string, v value) value {
	if op == "+" {
		return asNumber(v)
	}
	return r.arithmetic("*", asNumber(v), -1)
}

func (r *render) arithmetic(op string, a, b value) value {
	if !truth(b) && (op == "/" || op == "//" || op == "%") {
		panic(failf("division by zero"))
	}
	if is[float64](a) || is[float64](b) || op == "**" && orderNumbers(b, 0) < 0 {
		return floatArithmetic(op, toFloat(a), toFloat(b))
	}
	x, xFits := a.(int)
	y, yFits := b.(int)
	if xFits && yFits && x == int(int32(x)) && y == int(int32(y)) {
		switch op {
		case "+":
			return x + y
		case "-":
			return x - y
		case "*":
			return x * y
		case "%":
			return (x%y + y) % y
		}
	}
	n := bigArithmetic(op, toBig(a), toBig(b))
	bits := toBig(a).BitLen() + toBig(b).BitLen()
	if large, ok := n.(*big.Int); ok {
		bits += large.BitLen()
		r.allocate(bits / 8)
	}
	r.spend(2*callSteps + bits/8)
	return n
}

func bigArithmetic(op string, a, b *big.Int) value {
	n := new(big.Int)
	switch op {
	case "+":
		return fromBig(n.Add(a, b))
	case "-":
		return fromBig(n.Sub(a, b))
	case "*":
		return fromBig(n.Mul(a, b))
	case "/":
		f, _ := new(big.Rat).SetFrac(a, b).Float64()
		return finite(math.Copysign(f, float64(cmp.Or(a.Sign(), 1)*b.Sign())))
	case "**":
		if a.BitLen() > 1 {
			checkBits(times(a.BitLen()-1, asInt(fromBig(b))))
		}
		return fromBig(n.Exp(a, b, nil))
	}
	quotient, rest := n.QuoRem(a, b, new(big.Int))
	if rest.Sign()*b.Sign() < 0 {
		quotient.Sub(quotient, big.NewInt(1))
		rest.Add(rest, b)
	}
	if op == "%" {
		return fromBig(rest)
	}
	return fromBig(quotient)
}

func floatArithmetic(op string, a, b float64) float64 {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return a / b
	case "**":
		return finite(math.Pow(a, b))
	}
	rest := math.Mod(a, b)
	quotient := math.Round((a - rest) / b)
	if rest != 0 && (rest < 0) != (b < 0) {
		quotient, rest = quotient-1, rest+b
	}
	if op == "%" {
		return math.Copysign(rest, b)
	}
	return math.Copysign(quotient, a/b)
}

// formatFloat is Python's repr(f).
func formatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size >= 1e16 || size < 1e-4 && size != 0:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
