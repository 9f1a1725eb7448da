package pattern

import (
	"fmt"
	"strings"
	"sync"
)

// Dates and times, after RFC 3339. Python has no year 0, and most libraries no leap second.
const (
	year     = `(\d{3}[1-9]|\d\d[1-9]0|\d[1-9]00|[1-9]000)`
	fourth   = `(0[48]|[2468][048]|[13579][26])`
	monthDay = `((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)`
	date     = `(` + year + `-` + monthDay + `|(\d\d` + fourth + `|` + fourth + `00)-02-29)`
	clock    = `([01]\d|2[0-3]):[0-5]\d`
	fullTime = clock + `:[0-5]\d(\.\d{1,12})?([Zz]|[+-]` + clock + `)`

	amount   = `\d{1,5}` // More would overflow the types that durations are read into.
	seconds  = `\d{1,9}S`
	hours    = `T(` + amount + `H(` + amount + `M(` + seconds + `)?)?|` + amount + `M(` + seconds + `)?|` + seconds + `)`
	days     = `(` + amount + `Y(` + amount + `M(` + amount + `D)?)?|` + amount + `M(` + amount + `D)?|` + amount + `D)`
	duration = `P(` + days + `(` + hours + `)?|` + hours + `|` + amount + `W)`
)

// Hosts and mailboxes. A label with -- in its third and fourth places would have to be Punycode.
const (
	hexDigit = `[0-9A-Fa-f]`
	octet    = `(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	ipv4     = octet + `(\.` + octet + `){3}`
	alnum    = `[A-Za-z0-9]`
	inner    = `[A-Za-z0-9-]`
	label    = alnum + `(` + inner + `{0,2}` + alnum + `|` + inner + `(` + alnum + inner + `|-` + alnum + `)` + inner + `{0,58}` + alnum + `)?`
	hostname = `(?=[^]{1,253}$)` + label + `(\.` + label + `)*`
	atom     = "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
	email    = `(?=[^]{1,254}$)(?=[^@]{1,64}@)` + atom + `(\.` + atom + `)*@` + label + `(\.` + label + `)*`

	// International names keep to common scripts, and are short enough to fit as Punycode.
	worldLetter = `[a-z0-9à-öø-ÿα-ρσ-ωа-яぁ-ゖァ-ヺ一-龥가-힣]`
	worldWord   = worldLetter + `{1,10}`
	worldHost   = worldLetter + `{1,13}(\.` + worldLetter + `{1,13}){0,3}`
)

// Pointers and templates, after RFCs 6901 and 6570.
const (
	percent       = `%` + hexDigit + `{2}`
	pointer       = `(/([^/~]|~[01])*)*`
	variable      = `\w+(\.\w+)*(:[1-9]\d{0,2}|\*)?`
	expansion     = `\{[+#./;?&]?` + variable + `(,` + variable + `)*\}`
	scheme        = `[A-Za-z][A-Za-z0-9+.-]*:`
	international = `\u00A0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF\u{10000}-\u{1FFFD}\u{20000}-\u{2FFFD}`
)

func ipv6() string {
	const group = hexDigit + `{1,4}`
	forms := []string{fmt.Sprintf(`(%s:){6}(%[1]s:%[1]s|%s)`, group, ipv4)}
	for before := range 8 {
		head, tail, room := "", "", 7-before
		if before > 0 {
			head = fmt.Sprintf(`%s(:%[1]s){%d}`, group, before-1)
		}
		if room > 0 {
			tail = fmt.Sprintf(`%s(:%[1]s){0,%d}`, group, room-1)
		}
		if room > 1 {
			tail += fmt.Sprintf(`|(%s:){0,%d}%s`, group, room-2, ipv4)
		}
		forms = append(forms, head+`::(`+tail+`)?`)
	}
	return `(` + strings.Join(forms, "|") + `)`
}

// reference returns RFC 3986's absolute and relative references, with more characters for an IRI.
func reference(more string) (absolute, relative string) {
	const plain = `\w.~!$&'()*+,;=\-`
	char := func(others string) string { return `([` + plain + more + others + `]|` + percent + `)` }
	authority := `//(` + char(":") + `*@)?(\[` + ipv6() + `\]|[` + plain + more + `]*)(:\d{0,5})?`
	path := `(/` + char(":@/") + `*)?`
	rooted := authority + path + `|/(` + char(":@") + char(":@/") + `*)?`
	tail := `(\?` + char(":@/?") + `*)?(#` + char(":@/?") + `*)?`
	return scheme + `(` + rooted + `|` + char(":@") + char(":@/") + `*)?` + tail,
		`(` + rooted + `|` + char("@") + `+` + path + `)?` + tail
}

func uriTemplate() string {
	segment := `([\w.~!$&()*+,;=@-]|` + percent + `|` + expansion + `)*`
	origin := scheme + `//([\w.-]|` + expansion + `)*(:\d{1,5})?`
	return `(` + origin + `|` + segment + `)([/?#]([\w.~!$&()*+,;=:@/?-]|` + percent + `|` + expansion + `)*)?`
}

// regex returns a part of the regular expressions that every engine compiles. Nesting is not
// regular, so it stops at three groups.
func regex() string {
	const (
		escape = `\\[dDwWsSnrt\\/.*+?()\[\]{}|^$]`
		joiner = `[&~|]` // Doubled, these are operators on sets in some engines.
	)
	span := `a-[b-z]|A-[B-Z]|` + ascending('0', '9', `%c-[%c-%c]`)
	class := `\[\^?-?(` + joiner + `|` + joiner + `?((` + span + `|[^\\\[\]^&~|\x00-\x1F-]|` + escape + `|\\-)\^?` + joiner + `?)+)-?\]`
	small := `\d,?|` + ascending('0', '9', `%c,[%c-%c]`)
	quantity := `(([*+?]|\{(` + small + `|\d,[1-9]\d|[1-9]\d,?|` + ascending('1', '9', `%c\d,[%c-%c]\d`) + `)\})\??)?`
	body := func(groups string) string {
		return `([|^$]|\\b|([^\\*+?()\[\]{}|^$\x00-\x1F]|` + escape + `|` + class + `)` + quantity + groups + `)*`
	}
	// Go limits the product of nested counts to 1,000, so only an innermost group has one.
	counted := `|\((\?:)?` + body("") + `\)\{(` + small + `)\}`
	whole := body("")
	for range 3 {
		whole = body(counted + `|\((\?:)?` + whole + `\)([*+?]\??)?`)
	}
	return whole
}

// ascending returns a choice of rising pairs. The layout takes a character, the next and the last.
func ascending(first, last rune, layout string) string {
	var pairs []string
	for r := first; r < last; r++ {
		pairs = append(pairs, fmt.Sprintf(layout, r, r+1, last))
	}
	return strings.Join(pairs, "|")
}

// A format has a narrow pattern, and a wide one that holds whatever some validator lets pass.
type format [2]func() *Language

func newFormat(narrow, wide string) format {
	whole := func(source string) func() *Language {
		return sync.OnceValue(func() *Language {
			l := Whole(source)
			if l.searches > 0 { // Otherwise the first schema to use it would pay for all.
				l.Spell(Raw)
				l.Spell(DoubleQuoted)
			}
			return l
		})
	}
	return format{Narrow: whole(narrow), Wide: whole(wide)}
}

var formats = sync.OnceValue(func() map[string]format {
	uri, relativeURI := reference("")
	iri, relativeIRI := reference(international)
	const roughDate, roughTime = `\d{4}-\d\d-\d\d`, `\d\d:\d\d:\d\d[^]*`
	return map[string]format{
		"date":                  newFormat(date, roughDate),
		"time":                  newFormat(fullTime, roughTime),
		"date-time":             newFormat(date+`[Tt]`+fullTime, roughDate+`[Tt ]`+roughTime),
		"duration":              newFormat(duration, `[+-]?P[\d.,+TYMWDHS-]*`),
		"email":                 newFormat(email, `[^]*@[^]*`),
		"hostname":              newFormat(hostname, `[^ /:@]*`),
		"idn-email":             newFormat(email+`|`+worldWord+`(\.`+worldWord+`)?@`+worldHost, `[^]*@[^]*`),
		"idn-hostname":          newFormat(hostname+`|`+worldHost, `[^ /:@]*`),
		"ipv4":                  newFormat(ipv4, `\d+(\.\d+){3}`),
		"ipv6":                  newFormat(ipv6(), `[0-9A-Fa-f.]*:[0-9A-Fa-f.:]*`),
		"uuid":                  newFormat(hexDigit+`{8}(-`+hexDigit+`{4}){3}-`+hexDigit+`{12}`, `[0-9A-Fa-f-]{36,}`),
		"uri":                   newFormat(uri, scheme+`[^]*`),
		"uri-reference":         newFormat(uri+`|`+relativeURI, `[^\\]*`),
		"iri":                   newFormat(iri, scheme+`[^]*`),
		"iri-reference":         newFormat(iri+`|`+relativeIRI, `[^\\]*`),
		"uri-template":          newFormat(uriTemplate(), `[^]*`),
		"json-pointer":          newFormat(pointer, pointer),
		"relative-json-pointer": newFormat(`(0|[1-9]{1,8}0?)(#|`+pointer+`)`, `\d[^]*`),
		"regex":                 newFormat(regex(), `[^]*`),
	}
})

// IsFormat reports whether we know a format. Any other is an annotation.
func IsFormat(name string) bool {
	_, known := formats()[name]
	return known
}

// Format returns the strings of a known format.
func Format(name string, r Reading) *Language { return formats()[name][r]() }
