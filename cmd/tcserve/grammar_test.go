package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tcserve/grammar"
)

func runGrammarCommand(t *testing.T, file string) (stdout, stderr string, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	var out, warnings strings.Builder
	cmd := newGrammarCommand()
	cmd.SetArgs([]string{path})
	cmd.SetOut(&out)
	cmd.SetErr(&warnings)
	err = cmd.Execute()
	return out.String(), warnings.String(), err
}

func TestGrammarCommandPrintsGBNF(t *testing.T) {
	stdout, stderr, err := runGrammarCommand(t, "\uFEFF{\"type\": \"array\",\r\n\"items\": {\"type\": \"integer\"}, \"uniqueItems\": true}\r\n")
	if err != nil {
		t.Fatal(err)
	}
	e, err := grammar.Parse(stdout)
	if err != nil || !grammar.Matches(e, "[1, 2]") || grammar.Matches(e, "[true]") {
		t.Errorf("wrong grammar (%v):\n%s", err, stdout)
	}
	if !strings.Contains(stderr, "not enforced: #: uniqueItems") {
		t.Errorf("standard error is %q", stderr)
	}
}

func TestGrammarCommandNamesTheFault(t *testing.T) {
	for file, want := range map[string]string{
		`{"type": `:                     "schema.json: not valid JSON",
		`{"items": {"$ref": "#/gone"}}`: "schema.json: #/items: $ref",
	} {
		if _, _, err := runGrammarCommand(t, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", file, err, want)
		}
	}
}
