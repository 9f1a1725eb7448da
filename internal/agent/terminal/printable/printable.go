// Package printable makes text from a model or a tool safe for a terminal. Whatever could move the
// cursor, reorder text or hide is spelled out, as \x1b or \u202e, and never just dropped.
package printable

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Prose keeps newlines, tabs, and the invisible characters that emoji and some scripts are written with.
func Prose(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	})
}

// Exact is for what the user approves. It keeps nothing invisible but the newline, the tab and the plain space.
func Exact(text string) string {
	const brailleBlank = 0x2800
	return escape(text, func(r rune) bool {
		return !unicode.IsPrint(r) || r == brailleBlank || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	})
}

func escape(text string, unsafe func(rune) bool) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\n' || r == '\t' || !unsafe(r) && (r != utf8.RuneError || size > 1):
			out.WriteRune(r)
		case size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
		text = text[size:]
	}
	return out.String()
}
