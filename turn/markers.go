package turn

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A markerSet finds the spellings of marker tokens in text. It is a trie, since a vocabulary may
// have thousands.
type markerSet struct {
	first   [256]bool
	edges   map[markerEdge]int32
	nodes   []markerNode // The root is the first.
	leads   []int32      // The nodes after a marker's opening bracket.
	longest int
}

type markerEdge struct {
	from int32
	by   byte
}

type markerNode struct {
	whole  bool // A marker ends here.
	almost bool // A marker ends one byte on.
}

func newMarkerSet(spellings []string) *markerSet {
	s := &markerSet{edges: map[markerEdge]int32{}, nodes: make([]markerNode, 1)}
	for _, spelling := range spellings {
		var node int32
		for i := range len(spelling) {
			s.nodes[node].almost = s.nodes[node].almost || i == len(spelling)-1
			edge := markerEdge{node, spelling[i]}
			if s.edges[edge] == 0 {
				s.edges[edge], s.nodes = int32(len(s.nodes)), append(s.nodes, markerNode{})
				if i == 0 || spelling[:i+1] == "</" {
					s.leads = append(s.leads, s.edges[edge])
				}
			}
			node = s.edges[edge]
		}
		s.nodes[node].whole, s.first[spelling[0]], s.longest = true, true, max(s.longest, len(spelling))
	}
	return s
}

// walk follows text from a node. It returns the length up to the end of the first marker, or else
// the node at which the text ran out, or else zeros.
func (s *markerSet) walk(node int32, text string) (length int, open int32) {
	for i := range len(text) {
		if node = s.edges[markerEdge{node, text[i]}]; node == 0 {
			return 0, 0
		}
		if s.nodes[node].whole {
			return i + 1, 0
		}
	}
	return 0, node
}

// all yields each marker in text with its place, overlapping ones too.
func (s *markerSet) all(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := range len(text) {
			if !s.first[text[i]] {
				continue
			}
			if n, _ := s.walk(0, text[i:]); n > 0 && !yield(i, text[i:i+n]) {
				return
			}
		}
	}
}

func (s *markerSet) list(text string) []string {
	var markers []string
	for _, marker := range s.all(text) {
		markers = append(markers, marker)
	}
	return markers
}

// endsOpen reports whether text ends with the start of a marker.
func (s *markerSet) endsOpen(text string) bool {
	for i := max(0, len(text)-s.longest); i < len(text); i++ {
		if s.first[text[i]] {
			if _, open := s.walk(0, text[i:]); open != 0 {
				return true
			}
		}
	}
	return false
}

// bracketed returns how much of text would be part of a marker if a template put brackets around
// it, as some do to the keys of a schema.
func (s *markerSet) bracketed(text string) int {
	for _, lead := range s.leads {
		if n, open := s.walk(lead, text); n > 0 {
			return n
		} else if open != 0 && s.nodes[open].almost {
			return len(text)
		}
	}
	return 0
}

// seam returns where to cut a marker so that it is no longer one: before its name, where a
// tokenizer would split it anyway.
func seam(marker string) int {
	if i := strings.IndexFunc(marker, unicode.IsLetter); i > 0 {
		return i
	}
	_, size := utf8.DecodeRuneInString(marker)
	return size
}
