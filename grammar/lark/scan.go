package lark

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	blank  = regexp.MustCompile(`^(?:[ \t\r\x{FEFF}]+|(?://|#).*|\\[ \r]*\n)*`)
	lexeme = regexp.MustCompile(`^(?:"(?:[^"\\\n]|\\.)*"i?|/(?:[^/\\\n]|\\.)+/[imslux]*|%?[A-Za-z_]\w*|\d+|->|\.\.|[-\n:|()\[\]{}?*+~!.,])`)
)

// A scanner hands out a grammar's tokens. It keeps its first error and drops the rest of its
// input, which ends every loop.
type scanner struct {
	token string // The next one; empty at the end.
	rest  string
	line  int
	err   error
}

func newScanner(source string) scanner {
	s := scanner{rest: source, line: 1}
	s.next()
	return s
}

// next returns the next token and moves past it.
func (s *scanner) next() string {
	taken := s.token
	if taken == "\n" {
		s.line++
	}
	skipped := blank.FindString(s.rest)
	s.line += strings.Count(skipped, "\n")
	s.rest = s.rest[len(skipped):]
	s.token = lexeme.FindString(s.rest)
	if s.token == "" && s.rest != "" {
		s.fail("cannot read %.20q", s.rest)
	}
	s.rest = s.rest[len(s.token):]
	return taken
}

func (s *scanner) eat(token string) bool {
	if s.token != token {
		return false
	}
	s.next()
	return true
}

func (s *scanner) expect(token string) {
	if !s.eat(token) {
		s.unexpected(fmt.Sprintf("%q", token))
	}
}

func (s *scanner) skipLines() {
	for s.token == "\n" {
		s.next()
	}
}

func (s *scanner) unexpected(wanted string) {
	if s.token == "" {
		s.fail("expected %s, not the end", wanted)
	}
	s.fail("expected %s, not %.20q", wanted, s.token)
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("line %d: %s", s.line, fmt.Sprintf(format, args...))
	}
	s.token, s.rest = "", ""
}
