package schema_test

import (
	"compress/gzip"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"tcserve/chat"
	"tcserve/internal/corpus"
)

// A group is a schema with labelled instances, as MaskBench and the official suite both give them.
type group struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Schema      chat.JSON `json:"schema"`
	Tests       []struct {
		Description string    `json:"description"`
		Data        chat.JSON `json:"data"`
		Valid       bool      `json:"valid"`
	} `json:"tests"`
}

// spaced writes a value as Python does by default, but with raw non-ASCII text.
func spaced(v chat.JSON) string {
	text, _ := json.Marshal(v, chat.Lenient, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	return string(text)
}

// maskBench returns every nth schema of the corpus.
func maskBench(t testing.TB, nth int) []group {
	t.Helper()
	file, err := os.Open(corpus.Path(t, "maskbench/maskbench.jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	lines, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	var groups []group
	for in, i := jsontext.NewDecoder(lines, chat.Lenient), 0; ; i++ {
		if i%nth == 0 {
			groups = append(groups, group{})
			err = json.UnmarshalDecode(in, &groups[len(groups)-1])
		} else {
			err = in.SkipValue()
		}
		if errors.Is(err, io.EOF) {
			return groups[:(i+nth-1)/nth]
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
