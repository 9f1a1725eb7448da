// Package textfile reads the text files that users hand to tcserve, as their editors saved them.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's text, in the encoding that its byte-order mark names and without the mark.
// With no mark it must be UTF-8, since other letters would be misread in silence.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := Decode(file)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") { // UTF-16 is full of zeros.
			return "", fmt.Errorf("%s:%d: the text is not UTF-8; save it again in that encoding", path, i+1)
		}
	}
	return text, nil
}

// Decode is [Read] for a stream, but lets any bytes through.
func Decode(r io.Reader) (string, error) {
	text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	return string(text), err
}
