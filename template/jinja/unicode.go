package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// Python's classes of characters, and its case mappings.

func isASCII(c rune) bool        { return c < utf8.RuneSelf }
func isSpace(c rune) bool        { return unicode.IsSpace(c) || c >= 0x1c && c <= 0x1f }
func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsNumber(c) }
func isWord(c rune) bool         { return c == '_' || isAlphanumeric(c) }
func isCased(c rune) bool        { return unicode.IsLower(c) || unicode.IsUpper(c) || unicode.IsTitle(c) }

func isDigit(c rune) bool {
	return unicode.IsDigit(c) || strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉①②③④⑤⑥⑦⑧⑨", c)
}

func isLineBreak(c rune) bool {
	return c >= '\n' && c <= '\r' || c >= 0x1c && c <= 0x1e || c == 0x85 || c == 0x2028 || c == 0x2029
}

func isLower(s string) bool { return casedAre(s, unicode.IsLower) }
func isUpper(s string) bool { return casedAre(s, unicode.IsUpper) }
func isTitle(s string) bool { return strings.ContainsFunc(s, isCased) && s == title(s) }

func casedAre(s string, class func(rune) bool) bool {
	return strings.ContainsFunc(s, class) && !strings.ContainsFunc(s, func(c rune) bool { return isCased(c) && !class(c) })
}

func isIdentifier(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	return (first == '_' || unicode.IsLetter(first)) && strings.TrimLeftFunc(s, isWord) == ""
}

// scanned is str(v), paid for as if each character were looked up.
func (r *render) scanned(v value) string {
	s := r.str(v)
	r.spend(charSteps * len(s))
	return s
}

// recase applies a case mapping to a string or markup.
func (r *render) recase(v value, convert func(string) string) value {
	s := convert(r.scanned(v))
	r.extend(0, len(s))
	return textLike(v, s)
}

// caseMapping uses Unicode's full mappings, in which ß becomes SS, only where it has to.
func caseMapping(simple func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) func(string) string {
	return func(s string) string {
		if strings.TrimLeftFunc(s, isASCII) == "" {
			return simple(s)
		}
		return full(language.Und).String(s)
	}
}

var (
	upper     = caseMapping(strings.ToUpper, cases.Upper)
	lower     = caseMapping(strings.ToLower, cases.Lower)
	titleCase = caseMapping(strings.ToUpper, cases.Title)
)

func foldCase(s string) string { return cases.Fold().String(s) }

func capitalize(s string) string { return recaseWords(s, func(rune) bool { return true }, titleCase) }
func title(s string) string      { return recaseWords(s, isCased, titleCase) }

// recaseWords converts the first character of each word, and lowers the rest.
func recaseWords(s string, inWord func(rune) bool, convert func(string) string) string {
	var out strings.Builder
	for {
		word := strings.IndexFunc(s, inWord)
		if word < 0 {
			return out.String() + s
		}
		_, width := utf8.DecodeRuneInString(s[word:])
		rest := strings.TrimLeftFunc(s[word:], inWord)
		out.WriteString(s[:word] + convert(s[word:word+width]) + lower(s[word+width:len(s)-len(rest)]))
		s = rest
	}
}

func swapCase(s string) string {
	var out strings.Builder
	for _, c := range s {
		out.WriteString(choose(unicode.IsUpper(c), lower, upper)(string(c)))
	}
	return out.String()
}
