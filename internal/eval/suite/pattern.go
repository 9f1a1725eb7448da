package suite

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"tcserve/chat"
)

// A Pattern is a JSON value that others are compared with. An object whose one key is $any, $not,
// $regex or $optional is an operator. The zero Pattern is met by everything.
type Pattern struct {
	source   chat.JSON
	operator string
	// parts are an operator's operands, an array's items or an object's members.
	parts []Pattern
	regex *regexp.Regexp
}

// MarshalJSONTo writes the pattern as it was read.
func (p Pattern) MarshalJSONTo(out *jsontext.Encoder) error { return p.source.MarshalJSONTo(out) }

func (p Pattern) String() string { return p.source.Spaced() }

func newPattern(source chat.JSON) (Pattern, error) {
	p, operands := Pattern{source: source}, source.Items()
	for _, m := range source.Members() {
		operands = append(operands, m.Value)
		if slices.Contains([]string{"$any", "$not", "$regex", "$optional"}, m.Key) {
			p.operator = m.Key
		}
	}
	var err error
	switch {
	case p.operator != "" && len(operands) > 1:
		err = fmt.Errorf("%s must be the only key of its object", p.operator)
	case p.operator == "$regex" && operands[0].Kind() != chat.String:
		err = errors.New("$regex takes a string")
	case p.operator == "$regex":
		p.regex, err = regexp.Compile("(?i)" + norm.NFC.String(operands[0].Text()))
	case p.operator == "$any":
		if operands = operands[0].Items(); len(operands) == 0 {
			err = errors.New("$any takes a list of one or more patterns")
		}
	}
	p.parts = make([]Pattern, len(operands))
	for i := 0; i < len(operands) && err == nil; i++ {
		p.parts[i], err = newPattern(operands[i])
	}
	return p, err
}

// holds applies the operators, and leaves the rest to literal.
func (p Pattern) holds(value chat.JSON, literal func(Pattern, chat.JSON) bool) bool {
	switch p.operator {
	case "$any":
		return slices.ContainsFunc(p.parts, func(part Pattern) bool { return part.holds(value, literal) })
	case "$not":
		return !p.parts[0].holds(value, literal)
	case "$optional":
		return value.IsZero() || value.Kind() == chat.Null || p.parts[0].holds(value, literal)
	case "$regex":
		return value.Kind() == chat.String && p.regex.MatchString(norm.NFC.String(value.Text()))
	}
	return literal(p, value)
}

// Matches compares strings without regard to case or spacing, numbers by value, arrays in order, and
// objects by the members that the pattern has.
func (p Pattern) Matches(value chat.JSON) bool { return p.holds(value, Pattern.equals) }

func (p Pattern) equals(value chat.JSON) bool {
	switch kind := p.source.Kind(); {
	case kind == chat.Absent:
		return true
	case kind != value.Kind():
		return false
	case kind == chat.Number:
		return decimal(p.source.Text()) == decimal(value.Text())
	case kind == chat.Array:
		return slices.EqualFunc(p.parts, value.Items(), Pattern.Matches)
	case kind == chat.Object:
		return p.check(value) == nil
	}
	return fold(p.source.Text()) == fold(value.Text())
}

// check is Matches for arguments, and names the first that is wrong.
func (p Pattern) check(arguments chat.JSON) error {
	if p.operator != "" && !p.Matches(arguments) {
		return fmt.Errorf("the arguments should be %s", p)
	}
	for i, m := range p.source.Members() {
		switch value := arguments.Get(m.Key); {
		case p.operator != "" || p.parts[i].Matches(value):
		case value.IsZero():
			return fmt.Errorf("%s is missing, and should be %s", m.Key, p.parts[i])
		default:
			return fmt.Errorf("%s is %s, and should be %s", m.Key, value.Spaced(), p.parts[i])
		}
	}
	return nil
}

// FoundIn reports whether a text holds the pattern. A number is found by its value, however it is
// grouped, and a string where it is not part of a longer Latin word or number.
func (p Pattern) FoundIn(text string) bool { return p.holds(chat.NewString(text), Pattern.occursIn) }

func (p Pattern) isForText() bool {
	if p.operator == "" {
		return p.source.Kind() == chat.Number || p.source.Kind() == chat.String && fold(p.source.Text()) != ""
	}
	return p.operator != "$optional" && !slices.ContainsFunc(p.parts, func(part Pattern) bool { return !part.isForText() })
}

// numeral takes a hyphen for a sign only where it does not join two things, as in A-12 and 3-5.
var numeral = regexp.MustCompile(`((?:\B-)?\d+(?:,\d{3})*(?:\.\d+)?)(?:\D|$)`)

// plainHyphens replaces the minus sign, and the hyphens that look just like ASCII's.
var plainHyphens = strings.NewReplacer("\u2212", "-", "\u2010", "-", "\u2011", "-").Replace

func (p Pattern) occursIn(text chat.JSON) bool {
	if p.source.Kind() == chat.Number {
		return slices.ContainsFunc(numeral.FindAllStringSubmatch(plainHyphens(text.Text()), -1), func(found []string) bool {
			return decimal(strings.ReplaceAll(found[1], ",", "")) == decimal(p.source.Text())
		})
	}
	word, folded := fold(plainHyphens(p.source.Text())), fold(plainHyphens(text.Text()))
	for start := range len(folded) {
		if strings.HasPrefix(folded[start:], word) && !splits(folded, start) && !splits(folded, start+len(word)) {
			return true
		}
	}
	return false
}

// joint has the offset in question as a NUL.
var joint = regexp.MustCompile(`[a-z0-9]\x00[a-z0-9]|\d\x00(\.\d|,\d{3})|\d(\.\x00\d|,\x00\d{3})`)

// splits reports whether an offset is within a Latin word or a number.
func splits(text string, at int) bool {
	const reach = len(",000")
	return joint.MatchString(text[max(at-reach, 0):at] + "\x00" + text[at:min(at+reach, len(text))])
}

func fold(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(text))), " ")
}

// decimal gives equal numbers one spelling. Integers keep all their digits, since they may be ids.
func decimal(spelling string) string {
	value, err := strconv.ParseFloat(spelling, 64)
	if err != nil || !strings.ContainsAny(spelling, ".eE") && spelling[0] != '0' {
		return spelling
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
