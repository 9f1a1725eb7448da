package turn

import (
	"unicode"
	"unicode/utf8"
)

const (
	// maxRun is the most characters of one class that the tokenizer sees in a row. Some of
	// llama.cpp's patterns overflow the stack at about 26,000; ordinary text has no run this long.
	maxRun = 2048
	// maxWord is the same for any characters between spaces, commas and full stops, which is how
	// Bloom's pattern splits text.
	maxWord = 16384
)

// runCuts returns cuts that break up every very long word, and run of letters, of digits or of
// anything else.
func (e *encoder) runCuts(text string) []int {
	var cuts []int
	var letters, digits, others, word int
	for at, r := range text {
		switch {
		case unicode.IsLetter(r):
			letters, digits, others = letters+1, 0, 0
		case unicode.IsNumber(r):
			letters, digits, others = 0, digits+1, 0
		case r >= utf8.RuneSelf && unicode.IsMark(r): // Patterns take these for either.
			letters, digits, others = letters+1, 0, others+1
		default:
			letters, digits, others = 0, 0, others+1
		}
		if word++; r == ' ' || r == '\n' || r == ',' || r == '.' {
			word = 0
		}
		if max(letters, digits, others) > maxRun || word > maxWord {
			cuts = append(cuts, e.outsideMarkers(text, at))
			letters, digits, others, word = 0, 0, 0, 0
		}
	}
	return cuts
}

// outsideMarkers moves a place that is inside a marker to the marker's start.
func (e *encoder) outsideMarkers(text string, at int) int {
	from := max(0, at-e.markers.longest)
	for i, marker := range e.markers.all(text[from:min(len(text), at+e.markers.longest)]) {
		if from+i < at && at < from+i+len(marker) {
			return from + i
		}
	}
	return at
}
