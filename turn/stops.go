package turn

import "strings"

// A stopper passes an answer's text on until it reaches a stop string. It holds back text that may
// be the start of one.
type stopper struct {
	stops []string
	held  string
	found string
}

// pass returns the part of the text so far that is sure to be in the answer.
func (s *stopper) pass(text string) string {
	text = s.held + text
	first := len(text)
	for _, stop := range s.stops {
		if i := strings.Index(text, stop); stop != "" && i >= 0 && i < first {
			first, s.found = i, stop
		}
	}
	if s.found != "" {
		s.held = ""
		return text[:first]
	}
	for _, stop := range s.stops {
		for i := max(0, len(text)-len(stop)); i < first; i++ {
			if strings.HasPrefix(stop, text[i:]) {
				first = i
			}
		}
	}
	s.held = text[first:]
	return text[:first]
}

// release returns the text held back, once the answer's text has broken off.
func (s *stopper) release() string {
	held := s.held
	s.held = ""
	return held
}
