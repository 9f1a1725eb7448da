package workspace

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const (
	maxFileBytes = 16 << 20
	utf8BOM      = "\xef\xbb\xbf"
)

var (
	errDirectory = errors.New("is a directory; use list_directory")
	errSpecial   = errors.New("is not a regular file")
	errTooBig    = errors.New("is over 16 MiB; use run_shell with head, tail or grep")
	errBinary    = errors.New("is not a text file")
	errDamaged   = errors.New("is not valid UTF-16, so writing it would lose bytes")
)

// A document is a text file. The model sees it with no byte-order mark and with plain newlines, and
// what it writes gets the file's own.
type document struct {
	raw   string // Decoded, with its own line endings.
	bom   string
	utf16 encoding.Encoding // Nil for UTF-8.
	sum   [sha256.Size]byte
	info  fs.FileInfo // Nil for a file that does not exist yet.
}

// openRegular neither follows a link nor opens a device, and does not wait for a pipe.
func openRegular(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return nil, nil, err
	case info.IsDir():
		return nil, nil, errDirectory
	case !info.Mode().IsRegular():
		return nil, nil, errSpecial
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	return file, info, err
}

func load(path string) (document, error) {
	file, info, err := openRegular(path)
	if err != nil {
		return document{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return document{}, err
	}
	d := document{sum: sha256.Sum256(content), info: info}
	content, d.bom, d.utf16, err = decode(content)
	d.raw = string(content)
	return d, err
}

func decode(content []byte) (text []byte, bom string, utf16 encoding.Encoding, err error) {
	switch {
	case len(content) > maxFileBytes:
		return nil, "", nil, errTooBig
	case bytes.HasPrefix(content, []byte(utf8BOM)):
		bom = utf8BOM
	case bytes.HasPrefix(content, []byte("\xff\xfe")):
		bom, utf16 = "\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(content, []byte("\xfe\xff")):
		bom, utf16 = "\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	if content = content[len(bom):]; utf16 != nil {
		content, err = utf16.NewDecoder().Bytes(content)
	}
	if err != nil || bytes.IndexByte(content, 0) >= 0 {
		return nil, "", nil, errBinary
	}
	return content, bom, utf16, nil
}

func (d document) encode(raw string) ([]byte, error) {
	if d.utf16 == nil {
		return []byte(d.bom + raw), nil
	}
	content, err := d.utf16.NewEncoder().String(raw)
	return []byte(d.bom + content), err
}

// checkWritable returns why a write would do more than change the text.
func (d document) checkWritable(path string) error {
	if d.info == nil {
		return nil
	}
	if content, err := d.encode(d.raw); err != nil || sha256.Sum256(content) != d.sum {
		return errDamaged
	}
	return checkReplaceable(path, d.info)
}

// splitEnding takes every carriage return before the newline, since a file that was converted twice has two.
func splitEnding(line string) (body, ending string) {
	body, ended := strings.CutSuffix(line, "\n")
	if ended {
		body = strings.TrimRight(body, "\r")
	}
	return body, line[len(body):]
}

func plainNewlines(text string) string {
	var plain strings.Builder
	for line := range strings.Lines(text) {
		body, ending := splitEnding(line)
		if plain.WriteString(body); ending != "" {
			plain.WriteByte('\n')
		}
	}
	return plain.String()
}

func (d document) text() string { return plainNewlines(d.raw) }

// countEndings returns how many lines have each ending.
func (d document) countEndings() map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(d.raw) {
		if _, ending := splitEnding(line); ending != "" {
			counts[ending]++
		}
	}
	return counts
}

// styled gives new text the ending that most of the file's lines have.
func (d document) styled(text string) string {
	lines := strings.Count(d.raw, "\n")
	if lines == 0 {
		return text
	}
	for ending, count := range d.countEndings() {
		if 2*count > lines {
			return strings.ReplaceAll(plainNewlines(text), "\n", ending)
		}
	}
	return plainNewlines(text)
}

// replace changes a span of d.text(), and keeps every byte around it.
func (d document) replace(start, end int, text string) string {
	return d.raw[:d.rawOffset(start)] + d.styled(text) + d.raw[d.rawOffset(end):]
}

func (d document) rawOffset(offset int) (raw int) {
	for line := range strings.Lines(d.raw) {
		body, _ := splitEnding(line)
		if offset <= len(body) {
			break
		}
		raw, offset = raw+len(line), offset-len(body)-len("\n")
	}
	return raw + offset
}
