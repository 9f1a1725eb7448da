package printable

import "testing"

func TestEscapes(t *testing.T) {
	for _, c := range [][3]string{ // The text, as prose, and exactly.
		{"한글 é\ta\n", "한글 é\ta\n", "한글 é\ta\n"},
		{"\x1b]0;x\a", `\x1b]0;x\x07`, `\x1b]0;x\x07`},
		{"a\rb\b\x7f\r\n", `a\x0db\x08\x7f` + "\n", `a\x0db\x08\x7f\x0d` + "\n"},
		{"\u009b\x9b", `\u009b\x9b`, `\u009b\x9b`},
		{"\u202e\u2066\u200f\u2028", `\u202e\u2066\u200f\u2028`, `\u202e\u2066\u200f\u2028`},
		{"\u200d\u00a0\u3164\ufe0f\U000e0041", "\u200d\u00a0\u3164\ufe0f\U000e0041", `\u200d\u00a0\u3164\ufe0f\U000e0041`},
	} {
		if got := [3]string{c[0], Prose(c[0]), Exact(c[0])}; got != c {
			t.Errorf("got %q, want %q", got, c)
		}
	}
}
