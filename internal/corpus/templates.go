package corpus

import (
	"compress/gzip"
	"io"
	"slices"
	"strings"
	"testing"
)

// A Template is a model's chat template, with the spellings of its first and last tokens.
type Template struct {
	Name, Source, BOS, EOS string
}

// Templates returns the chat templates of the corpus, or skips the test.
func Templates(t testing.TB) []Template {
	t.Helper()
	lines := strings.Split(strings.TrimRight(Read(t, "templates/SOURCES.tsv"), "\n"), "\n")
	columns := strings.Split(lines[0], "\t")
	var templates []Template
	for _, line := range lines[1:] {
		row := strings.Split(line, "\t")
		templates = append(templates, Template{
			Name: row[0], Source: Read(t, "templates/templates/"+row[0]+".jinja"),
			BOS: row[slices.Index(columns, "bos_token")], EOS: row[slices.Index(columns, "eos_token")],
		})
	}
	return templates
}

// Goldens returns the JSON lines that say what Jinja2 makes of each template and conversation.
func Goldens(t testing.TB) string {
	t.Helper()
	unzipped, err := gzip.NewReader(strings.NewReader(Read(t, "templates/goldens.jsonl.gz")))
	if err != nil {
		t.Fatal(err)
	}
	lines, err := io.ReadAll(unzipped)
	if err != nil {
		t.Fatal(err)
	}
	return string(lines)
}
