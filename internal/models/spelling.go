package models

import (
	"regexp"
	"slices"
	"strings"
)

var (
	sizePattern = regexp.MustCompile(`^(e|\d+x)?\d+(\.\d+)?[bmt]$`)
	// Ollama leaves these out of a family's name.
	publisher  = regexp.MustCompile(`^([a-z][a-z0-9-]*_)?(meta-)?`)
	variant    = regexp.MustCompile(`-(distill|instruct|it|chat)(-.*)?$`)
	separators = strings.NewReplacer("-", "", "_", "", " ", "")
)

// A spelling is a model's name as Ollama sees it: a family, then a tag made of words.
type spelling struct {
	family string // In small letters without separators, as in qwen3coder.
	size   string // As in 27b, if the name gives one.
	words  []string
}

func (m Model) spelling() spelling {
	var s spelling
	if m.Source == Ollama {
		s = spellOllama(m.Name)
	} else {
		s = spellFile(m.Name)
	}
	_, quant := splitQuant(m.Name)
	s.words = append(s.words, tagWord(m.quant), tagWord(quant))
	return s
}

// spellOllama reads a name such as qwen3.5:27b-q4_K_M.
func spellOllama(name string) spelling {
	family, tag, _ := strings.Cut(strings.ToLower(name), ":")
	s := spelling{family: separators.Replace(strings.TrimPrefix(family, "library/"))}
	for word := range strings.FieldsFuncSeq(tag, func(r rune) bool { return r == '-' }) {
		if s.size == "" && sizePattern.MatchString(word) {
			s.size = word
		}
		if word != latest {
			s.words = append(s.words, tagWord(word))
		}
	}
	return s
}

// spellFile reads a name such as Qwen3.5-27B-Q4_K_M, whose family ends where its size or quant starts.
func spellFile(name string) spelling {
	family := strings.ToLower(withoutQuant(name))
	s := spellOllama(":" + family + "-" + name)
	if before, _, sized := strings.Cut(family+"-", "-"+s.size+"-"); sized && s.size != "" {
		family = publisher.ReplaceAllString(before, "")
	}
	s.family = separators.Replace(variant.ReplaceAllString(family, ""))
	return s
}

// tagWord gives one spelling to words that mean the same.
func tagWord(word string) string {
	if word = strings.ToLower(plainQuant(word)); word == "it" {
		return "instruct"
	}
	return word
}

// covers reports whether a name in Ollama's style has this family, and asks for nothing that it lacks.
func (s spelling) covers(name string) bool {
	wanted := spellOllama(name)
	return wanted.family != "" && wanted.family == s.family &&
		!slices.ContainsFunc(wanted.words, func(word string) bool { return !slices.Contains(s.words, word) })
}
