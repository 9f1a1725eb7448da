package suite

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tcserve/chat"
)

func mustPattern(t *testing.T, source string) Pattern {
	t.Helper()
	p, err := newPattern(chat.MustParseJSON(source))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestMatches(t *testing.T) {
	for _, test := range [][3]string{ // A pattern, a value that meets it, and one that does not.
		{`"New York"`, `" new  york"`, `"New York City"`},
		{`"서울"`, `"\u1109\u1165\u110b\u116e\u11af"`, `"서울시"`},
		{`100`, `1.0e2`, `"100"`},
		{`9007199254740993`, `9007199254740993`, `9007199254740992`},
		{`true`, `true`, `"true"`},
		{`[1, 2]`, `[1, 2.0]`, `[2, 1]`},
		{`{"a": 1}`, `{"b": 2, "a": 1}`, `{"b": 1}`},
		{`{"a": {"$optional": 1}}`, `{}`, `{"a": 2}`},
		{`{"$any": [1, "x"]}`, `"X"`, `2`},
		{`{"$not": {"$regex": "^a"}}`, `"ba"`, `"Ab"`},
	} {
		if p := mustPattern(t, test[0]); !p.Matches(chat.MustParseJSON(test[1])) || p.Matches(chat.MustParseJSON(test[2])) {
			t.Errorf("%s should match %s and not %s", test[0], test[1], test[2])
		}
	}
}

func TestFoundIn(t *testing.T) {
	for _, test := range [][3]string{ // A pattern, a text that has it, and one that does not.
		{`18`, "기온은 18도입니다.", "It is 180, or 18.5, or -18."},
		{`-4`, "It is −4°C.", "Gate B-4"},
		{`204`, "KB-204", "1,204"},
		{`137400`, "₩137,400.00", "137, 400"},
		{`1500`, "거리는 1,500km입니다.", "1,5000 or 1,500,000km"},
		{`500`, "1, 500", "1,500km"},
		{`"KB-204"`, "KB\u2011204", "KB 204"},
		{`9`, "On 03-09.", "90"},
		{`"37"`, "36,37.", "37.5, 0.37 or 37,000"},
		{`"1.2"`, "Version 1.2.", "1.2.3"},
		{`"서울"`, "KTX서울역", "부산"},
		{`"°C"`, "18°C", "18°Cx"},
		{`"Oslo"`, "In OSLO.", "Czechoslovakia"},
		{`"대전"`, "대전에 있어요", "대구"},
		{`{"$not": "sorry"}`, "Done.", "Sorry!"},
	} {
		if p := mustPattern(t, test[0]); !p.FoundIn(test[1]) || p.FoundIn(test[2]) {
			t.Errorf("%s should be found in %q and not in %q", test[0], test[1], test[2])
		}
	}
}

const toolLine = `{"tools": [{"type": "function", "function": {"name": "f", "parameters": {"properties": {"a": {}}}}}]}` + "\r\n\r\n"

func TestParse(t *testing.T) {
	cases, err := Parse("my.jsonl", toolLine+`{"prompt": "A", "tools": ["f"], "calls": [{"name": "f"}]}
		{"id": "b", "prompt": "B", "tools": [{"function": {"name": "g", "strict": true}, "results": [{"result": {"x":1}}]}], "calls": []}`)
	if err != nil || len(cases) != 2 {
		t.Fatal(cases, err)
	}
	a, b := cases[0], cases[1]
	if got, want := fmt.Sprintln(a.ID, a.Task, a.Tools[0].Name, b.ID, b.Task, b.Tools[0].Results[0].Text), "my.jsonl:3 false f b true {\"x\": 1}\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadLines(t *testing.T) {
	const start = `{"prompt": "P", "tools": ["f"], `
	for line, want := range map[string]string{
		`{"prompt": "P",`:                "not one JSON value",
		`{} {}`:                          "not one JSON value",
		`[1]`:                            "a JSON object is needed",
		`{"prompt": 1}`:                  `"prompt" has the wrong kind`,
		`{"promt": "P"}`:                 `unknown field "promt"`,
		`{"tools": ["f"], "calls": []}`:  `"prompt" is missing`,
		`{"prompt": "P"}`:                `"calls" is missing`,
		`{"tools": ["g"]}`:               `no earlier line defines the tool "g"`,
		`{"tools": ["f", "f"]}`:          `two tools are named "f"`,
		`{"tools": [{}]}`:                `tool 1: "name" is missing`,
		`{"id": "a", "prompt": "Again"}`: `line 3 has the id "a" too`,
		`{"tools": [{"name": "g", "parameters": {"type": "dict"}}]}`:    "not a valid JSON Schema",
		`{"tools": [{"name": "g", "results": [{}]}]}`:                   `either "result" or "error"`,
		start + `"calls": [{"name": "g"}]}`:                             `"g", which is not in "tools"`,
		start + `"calls": [{"name": "f", "arguments": "{}"}]}`:          "must be an object",
		start + `"calls": [{"name": "f", "arguments": {"b": 1}}]}`:      `f has no parameter "b"`,
		start + `"calls": [], "answer": {"$regex": "("}}`:               "missing closing )",
		start + `"calls": [], "answer": {"$any": []}}`:                  "one or more",
		start + `"calls": [], "answer": {"$any": [1], "x": 2}}`:         "only key",
		start + `"calls": [], "answer": {"$regexp": "a"}}`:              `"answer" takes`,
		start + `"calls": [], "answer": ""}`:                            `"answer" takes`,
		start + `"calls": [], "answer": ` + strings.Repeat("[", 99_999): "",
	} {
		_, err := Parse("my.jsonl", toolLine+`{"id": "a", "prompt": "P", "calls": []}`+"\n"+line)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "my.jsonl:4: ") || !strings.Contains(got, want) {
			t.Errorf("%.80s: got %s, want %s", line, got, want)
		}
	}
	if _, err := Parse("my.jsonl", toolLine); err == nil {
		t.Error("a file with no cases was accepted")
	}
}

func TestSample(t *testing.T) {
	var cases []Case
	for i := range 100 {
		cases = append(cases, Case{ID: fmt.Sprintf("%02d", i)})
	}
	ids := func(n int, seed int64) (ids []string) {
		for _, c := range Sample(cases, n, seed) {
			ids = append(ids, c.ID)
		}
		return ids
	}
	small, large := ids(10, 1), ids(30, 1)
	if len(small) != 10 || !slices.IsSorted(small) || slices.Equal(small, ids(10, 2)) || len(ids(101, 1)) != 100 {
		t.Errorf("got %v, and with another seed %v", small, ids(10, 2))
	}
	if slices.ContainsFunc(small, func(id string) bool { return !slices.Contains(large, id) }) {
		t.Errorf("%v does not contain %v", large, small)
	}
}
