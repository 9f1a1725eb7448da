package textfile

import (
	"os"
	"testing"
)

func TestRead(t *testing.T) {
	t.Chdir(t.TempDir())
	const advice = ": the text is not UTF-8; save it again in that encoding"
	for content, want := range map[string]string{
		"\ufeffcafé":            "café",
		"\xff\xfea\x00\xe9\x00": "aé",
		"a\r\ncaf\xe9":          "f:2" + advice,
		"a\x00b\x00":            "f:1" + advice,
	} {
		if err := os.WriteFile("f", []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Read("f")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	}
}
