package vocab

import (
	"slices"
	"testing"
)

var sample = New(
	[]string{"ab", "a", "abc", "ab", "<t>", "<|c|>", "", "é", "b\xc3", "c\xa9"},
	[]Kind{Text, Text, Text, Text, Tag, Control, Unused, Text, Text, Text},
)

func TestTrieFilesTokensByTheirBytes(t *testing.T) {
	for spelling, want := range map[string][]Token{"a": {1}, "ab": {0, 3}, "<t>": {4}, "<": nil, "": nil} {
		if got := slices.Sorted(slices.Values(sample.Trie().At(sample.Trie().Find(spelling)))); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", spelling, got, want)
		}
	}
	if sample.Trie().Find("<|c|>") != -1 {
		t.Error("a control token is in the trie")
	}
}

func TestExtends(t *testing.T) {
	for prefix, want := range map[string]bool{"": true, "a": true, "ab": true, "abc": false, "<t": false, "\xc3": true, "x": false} {
		if sample.Extends(prefix) != want {
			t.Errorf("Extends(%q) = %v", prefix, !want)
		}
	}
}

func TestSummaries(t *testing.T) {
	const a, b, c = 1 << ('a' - 64), 1 << ('b' - 64), 1 << ('c' - 64)
	for prefix, want := range map[string]Summary{
		"a":  {Chars{ASCII: [2]uint64{1: a | b | c}}, false, 3},
		"ab": {Chars{ASCII: [2]uint64{1: b | c}}, false, 3},
		"b":  {Chars{[2]uint64{1: b}, true}, false, 2},
		"c":  {Chars{[2]uint64{1: c}, true}, true, 2},
	} {
		if got := sample.Summaries()[sample.Trie().Find(prefix)]; got != want {
			t.Errorf("%q: got %+v, want %+v", prefix, got, want)
		}
	}
}

func TestByteSetRanges(t *testing.T) {
	for _, r := range [][2]int{{0, 0}, {0, 255}, {63, 64}, {5, 200}, {255, 255}} {
		var set ByteSet
		set.AddRange(byte(r[0]), byte(r[1]))
		if all := slices.Collect(set.All); set.Len() != r[1]-r[0]+1 || int(set.Least()) != r[0] || int(all[len(all)-1]) != r[1] {
			t.Errorf("%v: got %v", r, all)
		}
	}
}
