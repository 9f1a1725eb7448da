// Package self finds the running program, so that it can start more of itself.
package self

import (
	"os"
	"path/filepath"
	"strings"
)

// Path returns the file that starts this program. Use it in place of [os.Executable], which names
// the loader when packaging/launcher.sh has started the program on a bundled C runtime.
func Path() (string, error) {
	path, err := os.Executable() //nolint:forbidigo // The one place that may.
	if strings.HasPrefix(filepath.Base(path), "ld-linux") {
		return filepath.Abs(os.Args[0])
	}
	return path, err
}
