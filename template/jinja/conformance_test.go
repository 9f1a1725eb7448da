package jinja

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tcserve/chat"
)

// A probe is one line of testdata/*.txt: a template, in which ⏎ is a newline, then "⇒" and what
// Jinja2 3.1.6 makes of it with testdata/variables.json. That is a JSON string, "fails" or
// "does not compile".
type probe struct{ source, want string }

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readProbes(t testing.TB, topic string) []probe {
	t.Helper()
	var probes []probe
	for line := range strings.Lines(readFile(t, filepath.Join("testdata", topic+".txt"))) {
		if strings.HasPrefix(line, "# ") {
			continue
		}
		source, want, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "  ⇒ ")
		if !ok {
			t.Fatalf("malformed probe %q", line)
		}
		if text, err := chat.ParseJSON(want); err == nil {
			want = text.String()
		}
		probes = append(probes, probe{strings.ReplaceAll(source, "⏎", "\n"), want})
	}
	return probes
}

func probeVariables(t testing.TB) chat.JSON {
	t.Helper()
	return chat.MustParseJSON(readFile(t, "testdata/variables.json"))
}

// outcome runs a template, and spells the result as a probe does.
func outcome(source string, variables chat.JSON) (string, error) {
	template, err := Compile(source)
	if err != nil {
		return "does not compile", err
	}
	text, err := template.Render(context.Background(), variables, goldenTime)
	if err != nil {
		return "fails", err
	}
	return chat.NewString(text).String(), nil
}

var topics = []string{"syntax", "tags", "values", "filters"}

func TestProbesMatchJinja2(t *testing.T) {
	variables := probeVariables(t)
	for _, topic := range topics {
		t.Run(topic, func(t *testing.T) {
			for _, p := range readProbes(t, topic) {
				if got, err := outcome(p.source, variables); got != p.want {
					t.Errorf("%s\n got %s (%v)\nwant %s", p.source, got, err, p.want)
				}
			}
		})
	}
}
