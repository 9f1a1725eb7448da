package lark

import (
	"fmt"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
	"tcserve/grammar/schema/pattern"
)

// edits uses all that Codex's grammar for patches does.
const edits = `start: open change+ close
open: "BEGIN" LF
close: "END" LF?

change: create | remove
create: "NEW " path LF added+
remove: "DEL " path LF
path: /(.+)/
added: ("+" | "> ") /(.*)/ LF -> line

%import common.LF
`

const sums = `
?start: sum // A comment.
?sum: product
    | sum "+" product -> add

    | sum "-" product
product.2: atom | product "*" atom
atom: NUMBER | "-" atom | "(" sum ")"
%import common (NUMBER, WS_INLINE)
%ignore WS_INLINE
`

func nested(levels int) string {
	return strings.Repeat("(", levels) + "1" + strings.Repeat(")", levels)
}

var languages = []struct {
	source  string
	yes, no []string
}{
	{edits, []string{"BEGIN\nNEW a b\n+x \"é\"\r\n+\nDEL c\nEND", "BEGIN\nDEL c\nEND\n"}, []string{"BEGIN\nEND", "BEGIN\nNEW a\nx\nEND", "BEGIN\nDEL \nEND"}},
	{"\uFEFF" + strings.ReplaceAll(edits, "\n", "\r\n"), []string{"BEGIN\nDEL c\nEND"}, []string{"BEGIN\r\nDEL c\nEND"}},
	{sums, []string{" 1 + 2.5*(3 - -4e1) ", strings.Repeat("1+", 200) + "1", strings.Repeat("-", 99) + "1", nested(maxNesting)}, []string{"1 2", "1+", "(1", nested(maxNesting + 1)}},
	{`start: "a"~2 "b"~1..2 "c"{2,} ["d" | "e"]`, []string{"aabcc", "aabbccce"}, []string{"abcc", "aabbbcc", "aabc", "aabccde"}},
	{`start: "go"i "a".."c" /x.y/is`, []string{"GObX\nY"}, []string{"godxzy"}},
	{`start: "\"\\\n\u00e9\d" /\//`, []string{"\"\\\né\\d/"}, nil},
	{"start: PAIR PAIR\nPAIR: D D\n%import common.DIGIT -> D\n%ignore \" \"", []string{"12 34", "1234"}, []string{"1 234"}},
	{"start: a\na: \"x\" b |\nb: \"y\" a", []string{"", "xyxy"}, []string{"x", "yx"}},
	{"start: NAME | \"(\" start (\",\" start)* \")\"\nNAME: /(?!if)[a-z]{1,8}/", []string{"(a,(b,i))"}, []string{"(a,(if))"}},
	{"start: ESCAPED_STRING C_COMMENT\n%import common (ESCAPED_STRING, C_COMMENT)", []string{`"a\"b"/* * **/`}, []string{`"a"b"/**/`, `""/* */ */`}},
}

func TestLanguages(t *testing.T) {
	for _, c := range languages {
		language, _, err := Compile(chat.InputGrammar{Source: c.source})
		if err != nil {
			t.Fatalf("%s: %v", c.source, err)
		}
		check(t, c.source, language, c.yes, c.no)
	}
}

func check(t *testing.T, source string, language *pattern.Language, yes, no []string) {
	t.Helper()
	for want, texts := range map[bool][]string{true: yes, false: no} {
		for _, text := range texts {
			if grammar.Matches(language.Spell(pattern.Raw), text) != want {
				t.Errorf("%s\nadmits %q: %t, want %t", source, text, !want, want)
			}
		}
	}
}

func TestRegexMatchesTheWholeInput(t *testing.T) {
	for _, source := range []string{`a+|b`, `^(?P<run>a+)$|b`} {
		language, _, err := Compile(chat.InputGrammar{Regex: true, Source: source})
		if err != nil {
			t.Fatal(err)
		}
		check(t, source, language, []string{"aa", "b"}, []string{"", "ab", "xa"})
	}
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		``:                              "start is not defined",
		`start: a`:                      "a is not defined",
		"start: \"a\"\nstart: \"b\"":    "line 2: start is defined twice",
		`start: ("a"`:                   `line 1: expected ")", not the end`,
		`start: "a")`:                   `line 1: expected a name, not ")"`,
		"\nstart: \"a":                  "line 2: cannot read",
		`start: /(?<=a)b/`:              "it has a lookbehind",
		`start: /a/x`:                   "the flag x is not supported",
		`start: "ab".."c"`:              "one character at each end",
		`start: "a"~3..2`:               "the count 2 is less than 3",
		`start: "(" start ")"`:          "no text matches it",
		`%declare A`:                    "%declare is not supported",
		`%import python.NAME`:           "only the module common",
		`%import common.NOPE`:           "common has no terminal NOPE",
		"start: " + nested(maxGroups+1): "brackets nest",
		strings.Repeat("#", 1<<17):      "longer than",

		`start: "x" | "(" ` + strings.Repeat("start ", 4000) + `")"`: "too large",
		"start: " + strings.Repeat(`/\p{L}/ `, 8000):                 "too large",
	} {
		if _, _, err := Compile(chat.InputGrammar{Source: source}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %q", source, err, want)
		}
	}
}

func TestRulesThatDoubleStaySmall(t *testing.T) {
	var source strings.Builder
	source.WriteString("start: r0\nr60: \"a\"?\n")
	for i := range 60 {
		fmt.Fprintf(&source, "r%d: r%d r%d\n", i, i+1, i+1)
	}
	language, _, err := Compile(chat.InputGrammar{Source: source.String()})
	if err != nil {
		t.Fatal(err)
	}
	check(t, "doubling", language, []string{""}, []string{"b"})
}

func TestArgumentFollowsTheGrammarInEveryFormat_R56(t *testing.T) {
	language, _, err := Compile(chat.InputGrammar{Source: edits})
	if err != nil {
		t.Fatal(err)
	}
	doc := chat.MustParseJSON(`{"properties":{"input":{"type":"string"}},"required":["input"]}`)
	s, err := schema.Compile(doc, schema.Options{Arguments: true, Strings: language})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{"BEGIN\nNEW a\n+\"\\\t\nEND": true, "BEGIN\nEND": false} {
		asJSON := grammar.Matches(s.Value(schema.JSON), chat.NewObject().With("input", chat.NewString(text)).String())
		asText := grammar.Matches(s.Objects()[0].Properties[0].Schema.Text(), text)
		if asJSON != want || asText != want {
			t.Errorf("%q: in JSON %t and between tags %t, want %t", text, asJSON, asText, want)
		}
	}
}
