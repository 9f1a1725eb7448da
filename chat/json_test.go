package chat

import (
	"strings"
	"testing"
)

func TestJSONKeepsOrderAndSpelling_R31(t *testing.T) {
	for text, want := range map[string]string{
		`{"b": 1.0, "a": [1e3, -0, 12345678901234567890123]}`: `{"b":1.0,"a":[1e3,-0,12345678901234567890123]}`,
		`["<a>&", "\u00e9\n", null, true, {}, []]`:            `["<a>&","é\n",null,true,{},[]]`,
		`{"a": 1, "b": 2, "a": 3}`:                            `{"a":3,"b":2}`,
		`"half a pair: \ud83d"`:                               "\"half a pair: \uFFFD\"",
	} {
		if got, err := ParseJSON(text); err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestJSONRefusals(t *testing.T) {
	deep := strings.Repeat("[", 200000)
	for text, want := range map[string]string{``: "EOF", `{"a":`: "EOF", `[1,]`: "invalid", `1 2`: "invalid", deep: "levels deep"} {
		if _, err := ParseJSON(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %.200v, want %q", text, err, want)
		}
	}
}

func TestWithLeavesTheOriginal(t *testing.T) {
	original := MustParseJSON(`{"a":1,"b":[2,3]}`)
	changed := original.With("a", NewNull()).With("c", NewString("x"))
	if got, want := original.String()+changed.Spaced(), `{"a":1,"b":[2,3]}{"a": null, "b": [2, 3], "c": "x"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
