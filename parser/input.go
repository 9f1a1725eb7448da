package parser

import (
	"strings"
	"unicode/utf8"
)

// An input is the part of a reply that is not yet understood.
type input struct {
	text    string // Whole characters and marked Control tokens.
	partial string // The first bytes of a character.
	ended   bool   // The model has ended its turn.
}

func (in *input) add(piece string, control bool) {
	if control {
		in.dropPartial()
		in.text += controlStart + piece + controlEnd
		return
	}
	piece, in.partial = in.partial+piece, ""
	var whole strings.Builder
	for i, c := range piece {
		if !utf8.FullRuneInString(piece[i:]) {
			in.partial = piece[i:]
			break
		}
		whole.WriteRune(c) // An invalid byte becomes U+FFFD.
	}
	in.text += whole.String()
}

func (in *input) dropPartial() {
	in.text += strings.Repeat(string(utf8.RuneError), len(in.partial))
	in.partial = ""
}

// next removes and returns the first n bytes.
func (in *input) next(n int) string {
	taken := in.text[:n]
	in.text = in.text[n:]
	return taken
}

// An outcome says whether the input starts with a pattern.
type outcome uint8

const (
	miss outcome = iota
	hit
	wait // It depends on what comes next.
)

// A match is the state of trying one pattern at the start of a text.
type match struct {
	text     string
	ended    bool
	starved  bool   // Some way through the pattern ran out of text.
	length   int    // Of the longest match, or -1.
	captured string // By the longest match.
	current  string // What the way being tried has captured.
}

func (in *input) match(p *pattern, at int) *match {
	m := &match{text: in.text[at:], ended: in.ended, length: -1}
	m.try(p, 0, func(end int) {
		if end > m.length {
			m.length, m.captured = end, m.current
		}
	})
	m.starved = m.starved && !in.ended
	return m
}

// try calls then with the end of each match of p that starts at the given offset.
func (m *match) try(p *pattern, at int, then func(end int)) {
	rest := m.text[at:]
	switch p.kind {
	case literal:
		if strings.HasPrefix(rest, p.text) {
			then(at + len(p.text))
		} else if strings.HasPrefix(p.text, rest) {
			m.starved = true
		}
	case run:
		m.tryRun(p, at, then)
	case sequence:
		m.tryAll(p.parts, at, then)
	case choice:
		for i := range p.parts {
			m.try(&p.parts[i], at, then)
		}
	case capture:
		m.try(&p.parts[0], at, func(end int) {
			m.current = m.text[at:end]
			then(end)
			m.current = ""
		})
	case turnEnd:
		if rest == "" && m.ended {
			then(at)
		}
		m.starved = m.starved || rest == ""
	}
}

func (m *match) tryAll(parts []pattern, at int, then func(int)) {
	if len(parts) == 0 {
		then(at)
		return
	}
	m.try(&parts[0], at, func(end int) { m.tryAll(parts[1:], end, then) })
}

func (m *match) tryRun(p *pattern, at int, then func(int)) {
	for count := 0; ; count++ {
		if count >= p.min {
			then(at)
		}
		if count == p.max {
			return
		}
		if at == len(m.text) {
			m.starved = true
			return
		}
		c, size := utf8.DecodeRuneInString(m.text[at:])
		if m.text[at] == controlStart[0] || strings.ContainsRune(p.chars, c) == p.excluded {
			return
		}
		at += size
	}
}

// take removes the longest match of p from the start of the input, and returns what it captured.
func (in *input) take(p *pattern) (captured string, o outcome) {
	switch m := in.match(p, 0); {
	case m.starved:
		return "", wait
	case m.length < 0:
		return "", miss
	default:
		in.next(m.length)
		return m.captured, hit
	}
}

// sees reports whether p matches at the given offset.
func (in *input) sees(p *pattern, at int) outcome {
	switch m := in.match(p, at); {
	case m.length >= 0:
		return hit
	case m.starved:
		return wait
	default:
		return miss
	}
}

// A stop is a pattern that ends free text.
type stop struct {
	pattern
	first [256]bool // The bytes that a match can start with.
}

func newStop(patterns ...pattern) *stop {
	s := &stop{pattern: alt(patterns...)}
	s.addFirst(&s.pattern)
	return s
}

// addFirst notes the bytes that p can start with, and reports whether p can be empty.
func (s *stop) addFirst(p *pattern) (empty bool) {
	switch p.kind {
	case literal:
		if p.text != "" {
			s.first[p.text[0]] = true
		}
		return p.text == ""
	case run:
		for b := range s.first {
			s.first[b] = s.first[b] || p.excluded || strings.IndexByte(p.chars, byte(b)) >= 0
		}
		return p.min == 0
	case choice:
		for i := range p.parts {
			empty = s.addFirst(&p.parts[i]) || empty
		}
		return empty
	default:
		for i := range p.parts {
			if !s.addFirst(&p.parts[i]) {
				return false
			}
		}
		return true
	}
}

// until removes and returns the text that surely lies before the next match of s, and reports
// whether the input now starts with that match.
func (in *input) until(s *stop) (text string, found bool) {
	for at := 0; at < len(in.text); at++ {
		if s.first[in.text[at]] {
			if o := in.sees(&s.pattern, at); o != miss {
				return unmark(in.next(at)), o == hit
			}
		}
		if in.text[at] == controlStart[0] {
			at += strings.Index(in.text[at:], controlEnd)
		}
	}
	return unmark(in.next(len(in.text))), false
}
