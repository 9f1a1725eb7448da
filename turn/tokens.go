package turn

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tcserve/vocab"
)

const (
	// maxRun is the most characters of one class that the tokenizer sees in a row. Some of
	// llama.cpp's patterns overflow the stack at about 26,000; ordinary text has no run this long.
	maxRun = 2048
	// A text of more than hopelessBytes for each token of the window is counted a chunk at a
	// time, and given up once it overflows. Prose and code take three to five bytes a token.
	hopelessBytes = 12
	chunkBytes    = 64 << 10
)

// A prompt is text on its way to the tokenizer.
type prompt struct {
	text string
	cuts []int // Places that no token may span.
}

// An encoder turns prompts into the model's tokens.
type encoder struct {
	vocab     *vocab.Vocab
	tokenizer vocab.Tokenizer
	markers   *markerSet
	window    int
	bos       []vocab.Token // What a prompt must start with; often nothing.
	addsSpace bool          // The tokenizer puts a space before its input, as SentencePiece does.
}

func newEncoder(c Config, markers *markerSet) *encoder {
	e := &encoder{vocab: c.Vocab, tokenizer: c.Tokenizer, markers: markers, window: c.Window}
	if bos, ok := c.Vocab.Marker(c.BOS); ok && c.AddBOS {
		e.bos = []vocab.Token{bos}
	}
	tokens := c.Tokenizer.Tokenize("a", false)
	e.addsSpace = len(tokens) > 0 && strings.HasPrefix(c.Vocab.Piece(tokens[0]), " ")
	return e
}

// encode returns a prompt's tokens and their number. For a prompt that is far too long it returns
// only an estimate of the number.
func (e *encoder) encode(p prompt) ([]vocab.Token, int) {
	cuts := slices.Concat(p.cuts, e.runCuts(p.text))
	if len(p.text) > 4*chunkBytes && len(p.text)/hopelessBytes > e.window {
		chunked := slices.Clone(cuts)
		for at := chunkBytes; at < len(p.text); at += chunkBytes {
			chunked = append(chunked, runeStart(p.text, at))
		}
		// Twice the window leaves no doubt that the extra cuts are not what overflowed it.
		if tokens, read := e.encodeParts(p.text, chunked, 2*e.window); len(tokens) > 2*e.window {
			return nil, len(tokens) * len(p.text) / read
		}
	}
	tokens, _ := e.encodeParts(p.text, cuts, len(p.text)*2+1)
	tokens = e.withBOS(tokens)
	return tokens, len(tokens)
}

// withBOS adds the first token unless the template wrote it.
func (e *encoder) withBOS(tokens []vocab.Token) []vocab.Token {
	if e.bos == nil || len(tokens) > 0 && tokens[0] == e.bos[0] {
		return tokens
	}
	return slices.Concat(e.bos, tokens)
}

// encodeParts tokenizes the text between cuts until it has more than limit tokens.
func (e *encoder) encodeParts(text string, cuts []int, limit int) (tokens []vocab.Token, read int) {
	slices.Sort(cuts)
	known := map[string][]vocab.Token{} // A text with many cuts repeats itself, and each call is slow.
	for _, cut := range append(cuts, len(text)) {
		part := text[read:cut]
		switch {
		case len(tokens) > limit:
			return tokens, read
		case read == 0:
			tokens = e.tokenizer.Tokenize(part, true)
		default:
			if known[part] == nil {
				known[part] = e.encodeInside(part)
			}
			tokens = append(tokens, known[part]...)
		}
		read = cut
	}
	return tokens, read
}

// encodeInside tokenizes text that follows other text, so that it gains no leading space.
func (e *encoder) encodeInside(text string) []vocab.Token {
	if !e.addsSpace {
		return e.tokenizer.Tokenize(text, true)
	}
	const lead = "\x01" // In no token but its own.
	tokens := e.tokenizer.Tokenize(lead+text, true)
	return tokens[1+slices.IndexFunc(tokens, func(t vocab.Token) bool { return strings.HasSuffix(e.vocab.Piece(t), lead) }):]
}

// runCuts returns cuts that break up every very long run of letters, of digits or of anything else.
func (e *encoder) runCuts(text string) []int {
	var cuts []int
	var letters, digits, others int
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
		if max(letters, digits, others) > maxRun {
			cuts, letters, digits, others = append(cuts, e.outsideMarkers(text, at)), 0, 0, 0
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

// ends returns the place in text at which each of its tokens ends. Tokenizers add and drop spaces
// around markers, and some normalize characters, so each marker sets the count right again.
func (e *encoder) ends(text string, tokens []vocab.Token) []int {
	ends := make([]int, len(tokens))
	at, sure := 0, 0
	for i, t := range tokens {
		switch piece := e.vocab.Piece(t); {
		case strings.HasPrefix(text[at:], piece):
			at += len(piece)
		case i == 0 && e.bos != nil && t == e.bos[0]:
		case e.vocab.IsMarker(t):
			if n := strings.Index(text[sure:], piece); n >= 0 {
				at = sure + n + len(piece)
			}
		default:
			rest, piece := strings.TrimLeftFunc(text[at:], unicode.IsSpace), strings.TrimPrefix(piece, " ")
			if piece != "" && strings.HasPrefix(rest, piece) {
				at = len(text) - len(rest)
			}
			at = min(len(text), at+len(piece))
		}
		if ends[i] = at; e.vocab.IsMarker(t) {
			sure = at
		}
	}
	return ends
}

func runeStart(text string, at int) int {
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// head returns at most n bytes of text, in whole characters.
func head(text string, n int) string { return text[:runeStart(text, min(n, len(text)))] }
