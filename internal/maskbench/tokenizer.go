package main

import (
	"archive/zip"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dlclark/regexp2/v2"

	"tcserve/internal/textfile"
	"tcserve/vocab"
)

// A tokenizer is a byte-pair encoding in tiktoken's format, with one End token added.
type tokenizer struct {
	vocab *vocab.Vocab
	end   vocab.Token
	ranks map[string]vocab.Token
}

func loadTokenizer(path string) (*tokenizer, error) {
	read := fetchQwenVocabulary
	if path != "" {
		read = func() (string, error) { return textfile.Read(path) }
	}
	text, err := read()
	if err != nil {
		return nil, err
	}
	return parseTokenizer(text)
}

// fetchQwenVocabulary takes the file out of its makers' Python package, which is not installed or run.
func fetchQwenVocabulary() (string, error) {
	const version = "0.0.34"
	wheel := filepath.Join(buildDir, "qwen_agent-"+version+"-py3-none-any.whl")
	if _, err := os.Stat(wheel); err != nil {
		pip := command("python3", "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", buildDir, "qwen-agent=="+version)
		if err := pip.Run(); err != nil {
			return "", fmt.Errorf("pip could not fetch qwen-agent, so name a .tiktoken file with VOCAB=: %w", err)
		}
	}
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	text, err := fs.ReadFile(archive, "qwen_agent/utils/qwen.tiktoken")
	return string(text), err
}

func parseTokenizer(text string) (*tokenizer, error) {
	t := &tokenizer{ranks: map[string]vocab.Token{}}
	var pieces []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		encoded, rank, _ := strings.Cut(strings.TrimSpace(line), " ")
		piece, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || rank != strconv.Itoa(len(pieces)) {
			return nil, fmt.Errorf("line %d is not a token in base64 and the rank %d", len(pieces)+1, len(pieces))
		}
		t.ranks[string(piece)], pieces = vocab.Token(len(pieces)), append(pieces, string(piece))
	}
	for c := range 256 {
		if _, ok := t.ranks[string([]byte{byte(c)})]; !ok {
			return nil, fmt.Errorf("there is no token for the byte %#02x", c)
		}
	}
	t.end = vocab.Token(len(pieces))
	t.vocab = vocab.New(append(pieces, "<|end|>"), append(make([]vocab.Kind, len(pieces)), vocab.End))
	return t, nil
}

// word is how Qwen's tokenizer cuts text before it merges bytes.
var word = regexp2.MustCompile(`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`)

func (t *tokenizer) tokenize(text string) (tokens []vocab.Token) {
	// Matching fails only by a time-out, and there is none.
	for match, _ := word.FindStringMatch(text); match != nil; match, _ = word.FindNextMatch(match) {
		tokens = t.appendWord(tokens, match.String())
	}
	return tokens
}

// appendWord starts from single bytes, and keeps joining the two neighbours that make the lowest rank.
func (t *tokenizer) appendWord(tokens []vocab.Token, word string) []vocab.Token {
	if whole, ok := t.ranks[word]; ok {
		return append(tokens, whole)
	}
	cuts := make([]int, len(word)+1)
	for i := range cuts {
		cuts[i] = i
	}
	for {
		best, lowest := 0, t.end
		for i := 1; i+1 < len(cuts); i++ {
			if rank, ok := t.ranks[word[cuts[i-1]:cuts[i+1]]]; ok && rank < lowest {
				best, lowest = i, rank
			}
		}
		if best == 0 {
			break
		}
		cuts = slices.Delete(cuts, best, best+1)
	}
	for i := range len(cuts) - 1 {
		tokens = append(tokens, t.ranks[word[cuts[i]:cuts[i+1]]])
	}
	return tokens
}
