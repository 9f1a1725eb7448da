package engine

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAModelsIdentityCoversEachOfItsFiles(t *testing.T) {
	for _, names := range [][]string{{"m.gguf"}, {"m-00001-of-00003.gguf", "m-00002-of-00003.gguf", "m-00003-of-00003.gguf"}} {
		dir := t.TempDir()
		write := func(name, content string) string {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			return identityOf(filepath.Join(dir, names[0]))
		}
		var before string
		for _, name := range names {
			before = write(name, "old")
		}
		if write("other.gguf", "new") != before {
			t.Errorf("%s changed with another model", names[0])
		}
		for _, name := range names {
			after := write(name, "newer")
			if after == before {
				t.Errorf("%s did not change with %s", names[0], name)
			}
			before = after
		}
	}
}
