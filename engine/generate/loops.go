package generate

import "tcserve/vocab"

const (
	// maxPeriod is the longest run of tokens whose repetition is noticed: a few sentences.
	maxPeriod = 256
	// stuckAfter is how many tokens must repeat. Real files hold rows of zeros and hundreds of
	// equal lines, so it is generous; it is four minutes at six tokens a second.
	stuckAfter = 1536
)

// A loopDetector notices a model that has got stuck writing the same tokens over and over.
type loopDetector struct {
	runs  [maxPeriod]int // runs[p-1] counts the latest tokens that equal the one p before them.
	stuck bool
}

// observe is called with the reply each time that it grows by a token.
func (d *loopDetector) observe(tokens []vocab.Token) {
	last := len(tokens) - 1
	for p := 1; p <= min(maxPeriod, last); p++ {
		if d.runs[p-1]++; tokens[last] != tokens[last-p] {
			d.runs[p-1] = 0
		}
		d.stuck = d.stuck || d.runs[p-1] >= stuckAfter
	}
}
