// Package corpus finds the outside test data that lies beside the checkout, in ../shared/data.
// None of it is committed, so tests that need it are skipped, and say so, where it is missing.
package corpus

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Find returns the path of a file or folder in the corpus, and whether it exists.
func Find(name string) (string, bool) {
	_, self, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(self), "../../../shared/data", name)
	_, err := os.Stat(path)
	return path, err == nil
}

// Path is [Find] for a test that cannot go on without the file.
func Path(t testing.TB, name string) string {
	t.Helper()
	path, ok := Find(name)
	if !ok {
		t.Skipf("../shared/data/%s is not here", name)
	}
	return path
}

// Read returns the text of a file in the corpus, or skips the test.
func Read(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
