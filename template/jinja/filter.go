package jinja

import (
	"fmt"
	"math"
	"math/big"
	"strings"
)

// filters are what may follow "|". They are set in init, because map refers back to the table.
var filters map[string]builtin

func init() {
	filters = map[string]builtin{
		"attr":    attrFilter,
		"count":   plain((*render).length),
		"length":  plain((*render).length),
		"d":       defaultFilter,
		"default": defaultFilter,
		"tojson":  toJSON,

		"abs":            plain(absolute),
		"filesizeformat": fileSizeFilter,
		"float":          floatFilter,
		"int":            intFilter,
		"round":          roundFilter,

		"capitalize":  plain(func(r *render, v value) value { return r.recase(r.softStr(v), capitalize) }),
		"center":      centerFilter,
		"e":           plain((*render).escape),
		"escape":      plain((*render).escape),
		"forceescape": plain(func(r *render, v value) markup { return r.escape(r.str(v)) }),
		"format":      formatFilter,
		"indent":      indentFilter,
		"lower":       plain(func(r *render, v value) value { return r.recase(r.softStr(v), lower) }),
		"replace":     replaceFilter,
		"safe":        plain(func(r *render, v value) markup { return markup(r.str(v)) }),
		"string":      plain((*render).softStr),
		"title":       plain(func(r *render, v value) value { return r.recase(r.str(v), titleWords) }),
		"trim":        func(r *render, v value, a arguments) value { return strip(true, true)(r, r.softStr(v), a) },
		"truncate":    truncateFilter,
		"upper":       plain(func(r *render, v value) value { return r.recase(r.softStr(v), upper) }),
		"urlencode":   plain(urlEncode),
		"wordcount":   plain(wordCount),

		"batch":      batchFilter,
		"dictsort":   dictsortFilter,
		"first":      plain(first),
		"groupby":    groupbyFilter,
		"items":      plain(itemsFilter),
		"join":       joinFilter,
		"last":       plain(last),
		"list":       plain(func(r *render, v value) value { return r.newSequence(listKind, r.iterate(v)) }),
		"map":        streaming(mapStage),
		"max":        extreme(">"),
		"min":        extreme("<"),
		"reject":     selection(false, false),
		"rejectattr": selection(false, true),
		"reverse":    plain(reverse),
		"select":     selection(true, false),
		"selectattr": selection(true, true),
		"slice":      sliceFilter,
		"sort":       sortFilter,
		"sum":        sumFilter,
		"unique":     uniqueFilter,
	}
}

func attrFilter(r *render, v value, a arguments) value {
	name := a.bind(1, "name")[0]
	return orElse(r.attribute(defined(v), asString(name)), undefined{name})
}

func defaultFilter(_ *render, v value, a arguments) value {
	p := a.bind(0, "default_value", "boolean")
	if is[undefined](v) || truth(p[1]) && !truth(v) {
		return orElse(p[0], "")
	}
	return v
}

func absolute(r *render, v value) value {
	if f, ok := v.(float64); ok {
		return math.Abs(f)
	}
	return r.signed(choose(r.compare("<", v, 0), "-", "+"), v)
}

// floatOf is Python's float(v).
func (r *render) floatOf(v value) (float64, bool) {
	if s, ok := textOf(v); ok {
		r.spend(len(s))
		return parseFloat(strings.TrimFunc(s, isSpace))
	}
	if numberOf(defined(v)) == nil {
		return 0, false
	}
	return toFloat(v), true
}

func floatFilter(r *render, v value, a arguments) value {
	fallback := orElse(a.bind(0, "default")[0], 0.0)
	if f, ok := r.floatOf(v); ok {
		return f
	}
	return fallback
}

func intFilter(r *render, v value, a arguments) value {
	p := a.bind(0, "default", "base")
	if s, ok := textOf(v); ok {
		r.spend(len(s))
		if n := parseInt(strings.TrimFunc(s, isSpace), asInt(orElse(p[1], 10))); n != nil {
			return n
		}
	} else if n := numberOf(v); n != nil && !is[float64](n) {
		return n
	}
	if f, ok := r.floatOf(v); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return truncate(f)
	}
	return orElse(p[0], 0)
}

func roundFilter(r *render, v value, a arguments) value {
	p := a.bind(0, "precision", "method")
	if is[none](p[0]) {
		return truncate(r.roundHalfEven(asNumber(v), 0))
	}
	digits := asInt(orElse(p[0], 0))
	switch method := asString(orElse(p[1], "common")); method {
	case "common":
		return r.roundHalfEven(asNumber(v), min(max(digits, -maxDigits/2), maxDigits/2))
	case "ceil", "floor":
		scale := r.arithmetic("**", 10, digits)
		whole := choose(method == "ceil", math.Ceil, math.Floor)(toFloat(r.arithmetic("*", asNumber(v), scale)))
		return r.arithmetic("/", truncate(whole), scale)
	}
	panic(failf("round's method must be common, ceil or floor"))
}

// roundHalfEven is Python's round(n, digits), which works on the exact value of a float.
func (r *render) roundHalfEven(n value, digits int) value {
	exact := new(big.Rat)
	f, isFloat := n.(float64)
	if !isFloat {
		exact.SetInt(toBig(n))
	} else if exact.SetFloat64(f) == nil {
		return f
	}
	r.spend(100 + 10*max(digits, -digits))
	scale, _ := new(big.Rat).SetString(fmt.Sprint("1e", digits))
	exact.Mul(exact, scale)
	whole, rest := new(big.Int).DivMod(exact.Num(), exact.Denom(), new(big.Int))
	if half := rest.Lsh(rest, 1).Cmp(exact.Denom()); half > 0 || half == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	exact.Quo(exact.SetInt(whole), scale)
	if !isFloat {
		return fromBig(exact.Num())
	}
	rounded, _ := exact.Float64()
	return math.Copysign(rounded, f)
}

func fileSizeFilter(r *render, v value, a arguments) value {
	base, units := 1000.0, strings.Fields("kB MB GB TB PB EB ZB YB")
	if truth(a.bind(0, "binary")[0]) {
		base, units = 1024, strings.Fields("KiB MiB GiB TiB PiB EiB ZiB YiB")
	}
	size, ok := r.floatOf(v)
	switch {
	case !ok:
		panic(mismatch(v, "a number"))
	case size < base:
		return r.str(truncate(size)) + choose(size == 1, " Byte", " Bytes")
	}
	for size /= base; size >= base && len(units) > 1; size /= base {
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %s", size, units[0])
}
