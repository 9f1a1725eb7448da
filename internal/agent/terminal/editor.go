package terminal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize/english"
	"github.com/peterh/liner"
)

// maxTypedPaste is the longest paste that goes on the line as it is. Each of its characters redraws the line.
const maxTypedPaste = 500

// An editor is the prompt's line editor. Its library takes each pasted newline for Enter and drops tabs,
// so it is given the keys through a pipe, with a label in place of such a paste.
type editor struct {
	line   *liner.State
	keys   *os.File
	pastes *pastes
}

// openEditor puts the terminal in the editor's mode until restore is called.
func (t *Terminal) openEditor(p *pastes) (e editor, restore func(), err error) {
	pipe, keys, err := os.Pipe()
	if err != nil {
		return e, nil, err
	}
	stdin := os.Stdin
	os.Stdin = pipe // The library has no other way to be given a reader.
	e = editor{liner.NewLiner(), keys, p}
	os.Stdin = stdin
	e.line.SetCtrlCAborts(true)
	e.line.SetMultiLineMode(true)
	t.setMode(ansi.SetModeBracketedPaste)
	return e, func() {
		t.setMode(ansi.ResetModeBracketedPaste)
		e.line.Close()
	}, nil
}

func (t *Terminal) setMode(sequence string) {
	if t.animated {
		fmt.Fprint(t.display, sequence)
	}
}

func (e editor) read(prompt string) (string, error) {
	stop := make(chan struct{})
	defer close(stop)
	go func() {
		if err := e.pastes.relay(bufio.NewReader(keyboard{stop}), e.keys); !errors.Is(err, errStopped) {
			e.keys.Close() // The terminal has gone.
		}
	}()
	line, err := e.line.Prompt(prompt)
	if strings.TrimSpace(line) != "" {
		e.line.AppendHistory(line)
	}
	return line, err
}

// pastes are a session's pasted texts, which the line and its history know by their labels.
type pastes struct {
	mu             sync.Mutex
	labelsAndTexts []string
}

// relay copies keys until they end, and turns each paste into what can be typed.
func (p *pastes) relay(keys *bufio.Reader, to io.Writer) error {
	for {
		if _, err := keys.Peek(1); err != nil {
			return err
		}
		// It looks only at what has come, or the Escape key would wait for more.
		ahead, _ := keys.Peek(min(keys.Buffered(), len(ansi.BracketedPasteStart)))
		var err error
		if string(ahead) == ansi.BracketedPasteStart {
			_, err = io.WriteString(to, p.label(readPaste(keys)))
		} else {
			_, err = io.CopyN(to, keys, 1)
		}
		if err != nil {
			return err
		}
	}
}

func readPaste(keys *bufio.Reader) string {
	var paste strings.Builder
	for err := error(nil); err == nil && !strings.HasSuffix(paste.String(), ansi.BracketedPasteEnd); {
		var piece string
		piece, err = keys.ReadString('~')
		paste.WriteString(piece)
	}
	plain := strings.NewReplacer(ansi.BracketedPasteStart, "", ansi.BracketedPasteEnd, "", "\r\n", "\n", "\r", "\n")
	return plain.Replace(paste.String())
}

// label returns a short line as it is.
func (p *pastes) label(text string) string {
	line := strings.TrimRight(text, "\n")
	if len(line) <= maxTypedPaste && !strings.ContainsFunc(line, unicode.IsControl) {
		return line
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	label := fmt.Sprintf("[paste %d: %s]", len(p.labelsAndTexts)/2+1, english.Plural(strings.Count(line, "\n")+1, "line", ""))
	p.labelsAndTexts = append(p.labelsAndTexts, label, text)
	return label
}

func (p *pastes) expand(input string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.NewReplacer(p.labelsAndTexts...).Replace(input)
}
