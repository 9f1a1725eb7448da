package turn

import (
	"context"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tcserve/vocab"
)

const (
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
	*segmenter
	markers *markerSet
	window  int
	bos     []vocab.Token // What a prompt must start with; often nothing.
}

func newEncoder(c Config, markers *markerSet) *encoder {
	e := &encoder{segmenter: newSegmenter(c.Vocab, c.Tokenizer), markers: markers, window: c.Window}
	if bos, ok := c.Vocab.Marker(c.BOS); ok && c.AddBOS {
		e.bos = []vocab.Token{bos}
	}
	return e
}

// encode returns a prompt's tokens and their number. For a prompt that is far too long it returns
// only an estimate of the number. Neither means anything once ctx has ended.
func (e *encoder) encode(ctx context.Context, p prompt) ([]vocab.Token, int) {
	whole, cuts := segment{p.text, atStart, true}, slices.Concat(p.cuts, e.runCuts(p.text))
	if len(p.text) > 4*chunkBytes && len(p.text)/hopelessBytes > e.window {
		chunked := slices.Clone(cuts)
		for at := chunkBytes; at < len(p.text); at += chunkBytes {
			chunked = append(chunked, runeStart(p.text, at))
		}
		// Twice the window leaves no doubt that the extra cuts are not what overflowed it.
		if tokens, read := e.encodeParts(ctx, whole, chunked, 2*e.window); len(tokens) > 2*e.window {
			return nil, len(tokens) * len(p.text) / read
		}
	}
	tokens, _ := e.encodeParts(ctx, whole, cuts, math.MaxInt)
	tokens = e.withBOS(tokens)
	return tokens, len(tokens)
}

// encodeInside tokenizes text that follows other text, so that it gains no leading space.
func (e *encoder) encodeInside(text string) []vocab.Token {
	tokens, _ := e.encodeParts(context.Background(), segment{text, afterText, true}, e.runCuts(text), math.MaxInt)
	return tokens
}

// withBOS adds the first token unless the template wrote it.
func (e *encoder) withBOS(tokens []vocab.Token) []vocab.Token {
	if e.bos == nil || len(tokens) > 0 && tokens[0] == e.bos[0] {
		return tokens
	}
	return slices.Concat(e.bos, tokens)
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
