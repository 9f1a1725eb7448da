package turn

import (
	"context"
	"iter"
	"regexp"
	"slices"
	"strings"

	"tcserve/vocab"
)

const (
	// minSegment is in bytes. A shorter one is not worth a call of the tokenizer.
	minSegment = 256
	// segmentCacheBytes holds the text and tokens of a history that fills the largest window.
	segmentCacheBytes = 16 << 20
)

// A segmenter gives the tokenizer a text in segments that run from one marker to another, and
// keeps their tokens. No token spans a marker, so the result is that of the whole text. But a
// history that has grown costs only what is new, and llama.cpp's time no longer grows with the
// square of the number of markers.
type segmenter struct {
	vocab     *vocab.Vocab
	tokenizer vocab.Tokenizer
	joints    *markerSet // The markers that are one token wherever they stand.
	addsSpace bool       // The tokenizer puts a space before its input, as SentencePiece does.
	known     *recent[segment, []vocab.Token]
}

// A segment is all that decides the tokens of some text.
type segment struct {
	text    string
	place   place
	control bool // The spelling of a control token is that token.
}

type place uint8

const (
	atStart place = iota
	afterText
	// onJoint starts with the marker that ended the segment before, since a marker may swallow or
	// add the space on either side of it.
	onJoint
)

var bracketedMarker = regexp.MustCompile(`^[<\[][^<>\[\]]+[>\]]$`)

func newSegmenter(v *vocab.Vocab, tokenizer vocab.Tokenizer) *segmenter {
	var joints []string
	var others strings.Builder // Only these can have another marker inside them.
	for t := range vocab.Token(v.Len()) {
		if v.IsMarker(t) && bracketedMarker.MatchString(v.Piece(t)) {
			joints = append(joints, v.Piece(t))
		} else if v.IsMarker(t) {
			others.WriteString(v.Piece(t))
		}
	}
	joints = slices.DeleteFunc(joints, func(m string) bool { return strings.Contains(others.String(), m) })
	letter := tokenizer.Tokenize("a", false)
	return &segmenter{
		vocab: v, tokenizer: tokenizer, joints: newMarkerSet(joints),
		known:     newRecent[segment, []vocab.Token](segmentCacheBytes),
		addsSpace: len(letter) > 0 && strings.HasPrefix(v.Piece(letter[0]), " "),
	}
}

// encodeParts tokenizes a text so that no token spans a cut, until it has more than limit tokens
// or ctx ends. It returns them with the number of bytes that they cover.
func (s *segmenter) encodeParts(ctx context.Context, whole segment, cuts []int, limit int) (tokens []vocab.Token, read int) {
	slices.Sort(cuts)
	part := whole
	for _, cut := range append(cuts, len(whole.text)) {
		start := read
		part.text = whole.text[start:cut]
		for end, next := range s.split(part) {
			if len(tokens) > limit || ctx.Err() != nil {
				return tokens, read
			}
			tokens, read = append(tokens, s.tokensOf(next)...), start+end
		}
		if read > 0 {
			part.place = afterText
		}
	}
	return tokens, read
}

// split yields the segments of a text, each with the place where it ends.
func (s *segmenter) split(whole segment) iter.Seq2[int, segment] {
	return func(yield func(int, segment) bool) {
		next, start := whole, 0
		for at, marker := range s.joints.all(whole.text) {
			if at-start < minSegment {
				continue
			}
			if t, _ := s.vocab.Marker(marker); !whole.control && s.vocab.Kind(t) != vocab.Tag {
				continue
			}
			if next.text = whole.text[start : at+len(marker)]; !yield(at+len(marker), next) {
				return
			}
			next.place, start = onJoint, at
		}
		next.text = whole.text[start:]
		yield(len(whole.text), next)
	}
}

func (s *segmenter) tokensOf(key segment) []vocab.Token {
	tokens, found := s.known.find(key)
	if !found {
		// The copies let go of the whole prompt, and of the tokenizer's spare room.
		key.text, tokens = strings.Clone(key.text), slices.Clone(s.tokenize(key))
		s.known.keep(key, tokens, len(key.text)+4*len(tokens))
	}
	return tokens
}

func (s *segmenter) tokenize(part segment) []vocab.Token {
	switch {
	case part.place == onJoint:
		return s.tokenizer.Tokenize(part.text, part.control)[1:]
	case part.place == afterText && s.addsSpace:
		const lead = "\x01" // In no token but its own.
		tokens := s.tokenizer.Tokenize(lead+part.text, part.control)
		return tokens[1+slices.IndexFunc(tokens, func(t vocab.Token) bool { return strings.HasSuffix(s.vocab.Piece(t), lead) }):]
	default:
		return s.tokenizer.Tokenize(part.text, part.control)
	}
}
