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
	"tcserve/grammar/schema"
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

// TestMaskBenchSample guards coverage. "make maskbench" runs the whole corpus.
func TestMaskBenchSample(t *testing.T) {
	groups := maskBench(t, 25)
	var sc score
	for _, g := range groups {
		sc.add(t, g)
	}
	if sc.passing*100 < len(groups)*95 {
		t.Errorf("%d of %d schemas pass: %+v", sc.passing, len(groups), sc)
	}
}

func BenchmarkCompile(b *testing.B) {
	groups := maskBench(b, 25)
	for b.Loop() {
		for _, g := range groups {
			if s, err := schema.Compile(g.Schema, strict); err == nil {
				s.Value(schema.JSON)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*len(groups)), "µs/schema")
}
