package markdown

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestLayout(t *testing.T) {
	for source, want := range map[string]string{
		"# Title\n\n**bold** and `a\\*b`":     "Title\n\nbold and a\\*b",
		"안녕하세요 여러분 반갑습니다":                     "안녕하세요\n여러분\n반갑습니다",
		"가나다라마바사아자":                           "가나다라마바사\n아자",
		"- one two three four\n  - five":      "• one two three\n  four\n  • five",
		"3. a\n4. b":                          "3. a\n4. b",
		"> a\n> b":                            "│ a\n│ b",
		"```go\nif a {\n\tb\n":                "if a {\n    b",
		"| a | b |\n|---|---|\n| 한글 | c |":    "a    │ b\n한글 │ c",
		"2*3*4 __init__ a/*.c b/*.h *x*":      "2*3*4 __init__\na/*.c b/*.h x",
		"| a |\n|---|\n| `ls | wc` |":         "| a |\n|---|\n| ls | wc |",
		"**\"가\"**은 **5%**가":                  "\"가\"은 5%가",
		"[1]: http://b":                       "[1]: http://b",
		"![a](b.png) <a@b.c>":                 "a (b.png)\n<a@b.c>",
		"[a](http://b)":                       "a (http://b)",
		"&#27;[2J &amp;":                      `\x1b[2J &`,
		"<tool_call>\n\nsnake_case_name <br>": "<tool_call>\n\nsnake_case_name\n<br>",
	} {
		if got := strings.Join(Render(source, 15, false), "\n"); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestStyleIsCarriedOverABreak(t *testing.T) {
	if got, want := Render("**aa bb**", 3, true), []string{bold + "aa" + reset, bold + "bb" + reset}; got[0] != want[0] || got[1] != want[1] {
		t.Errorf("got %q", got)
	}
}

func TestAnyTextIsSafeAndFits(t *testing.T) {
	pieces := []string{"\n", "\n\n", " ", "\t", "**", "`", "```", "- ", "> ", "# ", "1. ", "|", "|-|-|\n", "[a](", ")", "<b>", "한글", "word",
		"\x1b[2J", "&#27;", "&#10;", "&#x202e;", "\r", "---", "👍"}
	ours := regexp.MustCompile("\x1b\\[(1|2|3|36)?m")
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var text strings.Builder
		for range 30 {
			text.WriteString(pieces[rng.IntN(len(pieces))])
		}
		source := text.String()
		for _, line := range Render(source, 20, true) {
			if ansi.StringWidth(line) > 20 || strings.ContainsAny(ours.ReplaceAllString(line, ""), "\x1b\r\n\t\u202e") {
				t.Fatalf("%q has the line %q", source, line)
			}
		}
	}
}
