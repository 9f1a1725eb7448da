package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tcserve/grammar"
	"tcserve/vocab"
)

func smallTokenizer(t *testing.T, merges ...string) *tokenizer {
	t.Helper()
	var file strings.Builder
	for rank := range 256 + len(merges) {
		piece := []byte{byte(rank)}
		if rank >= 256 {
			piece = []byte(merges[rank-256])
		}
		fmt.Fprintf(&file, "%s %d\r\n", base64.StdEncoding.EncodeToString(piece), rank)
	}
	tokenizer, err := parseTokenizer(file.String())
	if err != nil {
		t.Fatal(err)
	}
	return tokenizer
}

func TestTokenizerMergesLowestRankFirstWithinWords(t *testing.T) {
	got := smallTokenizer(t, "bc", "ab", "c1", " a").tokenize("abc1 ab")
	if want := []vocab.Token{'a', 256, '1', ' ', 257}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func writeData(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestScoresCountEachKindOfFailure(t *testing.T) {
	cases, err := readCases(writeData(t, "\uFEFF"+`{"schema":{"type":"array"},"tests":[{"data":[1,2],"valid":true},{"data":1,"valid":false}]}
{"schema":{"type":"integer","minimum":10},"tests":[{"data":1,"valid":false}]}
{"schema":{"type":"string"},"tests":[{"data":"labelled wrongly","valid":false}]}
{"schema":{"type":"string"},"tests":[{"data":7,"valid":true}]}
{"schema":{"type":"array","uniqueItems":true}}`), 1, 0)
	if err != nil {
		t.Fatal(err)
	}
	tokenizer := smallTokenizer(t)
	for i := range cases {
		cases[i].tokenize(tokenizer)
	}
	outcomes := measureAll(grammar.NewEngine(tokenizer.vocab), cases)
	var out strings.Builder
	if err := report(&out, cases, outcomes, outcomes, outcomes, 0); err != nil {
		t.Fatal(err)
	}
	want := "\n" + `{"tcserve":{"schemas":5,"passing":2,"not_compiled":1,"invalid_accepted":1,"valid_refused":1,"mask_mean_us":`
	if !strings.Contains(out.String(), want) || cases[0].texts[0] != "[1, 2]" {
		t.Errorf("the first instance is %s, and the report is:\n%s", cases[0].texts[0], &out)
	}
}

func TestTimesCountOnlyWhereBothEnginesWent(t *testing.T) {
	cases := []benchCase{{valid: []bool{true}}, {valid: []bool{true}}}
	own := []outcome{{true, 2e6, []replay{{true, []int64{1000, 3000, 9000}}}}, {true, 9e6, []replay{{true, []int64{9000}}}}}
	rival := []outcome{{true, 1, []replay{{false, []int64{1, 1}}}}, {}}
	if s := newScore(cases, own, rival); s.MaskMean != 2 || s.MaskP99 != 3 || s.FirstMask != 2 || s.Passing != 2 {
		t.Errorf("got %+v", s)
	}
}

func TestBadDataIsNamed(t *testing.T) {
	for content, want := range map[string]string{"": "has no cases", `{"schema":{}} {"tests":[]}`: "case 2: there is no schema", `{"schema":`: "case 1"} {
		if _, err := readCases(writeData(t, content), 1, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}
