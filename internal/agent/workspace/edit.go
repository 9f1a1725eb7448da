package workspace

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"tcserve/chat"
	"tcserve/internal/agent/tool"
)

func (w *Workspace) prepareEdit(arguments chat.JSON) (tool.Action, error) {
	p, err := w.locate(arguments.Get("path").Text())
	if err != nil {
		return tool.Action{}, err
	}
	seen, isSeen := w.ledger[p.path]
	if (p.outside || p.secret) && !isSeen { // Whether an edit matches would tell what the file holds.
		return tool.Action{}, fmt.Errorf("use read_file on %s first", p.name)
	}
	d, err := load(p.path)
	if err != nil {
		return tool.Action{}, p.explain(err)
	}
	if isSeen && seen.sum != d.sum {
		return tool.Action{}, changedSince(p)
	}
	after, err := d.edited(p.name, plainNewlines(arguments.Get("old_text").Text()), arguments.Get("new_text").Text())
	if err != nil {
		return tool.Action{}, err
	}
	return w.action(change{place: p, before: d, after: after, known: seen.whole, done: "Edited"})
}

// edited returns the document with its one occurrence of old replaced.
func (d document) edited(name, old, replacement string) (string, error) {
	text := d.text()
	start := strings.Index(text, old)
	switch {
	case old == "":
		return "", errors.New("old_text is empty; give the text to replace")
	case start < 0:
		return "", noMatch(name, text, old)
	case strings.Contains(text[start+1:], old):
		return "", fmt.Errorf("old_text is in %s more than once; include more of the lines around it", name)
	// In CP949 or Shift JIS, a character's second byte can look like ASCII.
	case !utf8.ValidString(text) && !isASCII(text[max(start-1, 0):start]+old+replacement):
		return "", fmt.Errorf("%s is not UTF-8, so only plain ASCII can be changed in it; for more, convert it with run_shell and iconv", name)
	}
	after := d.replace(start, start+len(old), replacement)
	if after == d.raw {
		return "", errors.New("new_text is the same as old_text")
	}
	return after, nil
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// noMatch quotes the file where only the spacing is wrong, which is the usual slip.
func noMatch(name, text, old string) error {
	if near := findDespiteSpacing(text, old); near != "" && len(near) <= 2*excerptBytes {
		return fmt.Errorf("the spacing is wrong. Call edit_file again now, with old_text %q", near)
	}
	return fmt.Errorf("old_text is not in %s; use read_file and copy it exactly", name)
}

const spacing = " \t\r\n"

var unspaced = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "").Replace

// findDespiteSpacing returns the first span of text that differs from part only in white space.
func findDespiteSpacing(text, part string) string {
	part = unspaced(part)
	at := strings.Index(unspaced(text), part)
	if at < 0 {
		return ""
	}
	text = text[offsetAfter(text, at):]
	return strings.TrimLeft(text[:offsetAfter(text, len(part))], spacing)
}

// offsetAfter returns where a text has had so many bytes that are not white space.
func offsetAfter(text string, count int) (offset int) {
	for ; count > 0; offset++ {
		if strings.IndexByte(spacing, text[offset]) < 0 {
			count--
		}
	}
	return offset
}
