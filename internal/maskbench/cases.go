package main

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"tcserve/chat"
	"tcserve/internal/textfile"
	"tcserve/vocab"
)

// A benchCase is a schema with its instances. The exported fields are what the driver reads.
type benchCase struct {
	Schema    string          `json:"schema"`
	Instances [][]vocab.Token `json:"instances"` // Each ends with the End token.
	texts     []string
	valid     []bool
}

func (c *benchCase) tokenize(t *tokenizer) {
	for _, text := range c.texts {
		c.Instances = append(c.Instances, append(t.tokenize(text), t.end))
	}
}

// readCases returns the cases of a MaskBench file whose number leaves offset when divided by every.
func readCases(path string, every, offset int) ([]benchCase, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if content, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	lines, err := textfile.Decode(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var cases []benchCase
	for in, i := jsontext.NewDecoder(strings.NewReader(lines), chat.Lenient), 0; ; i++ {
		line, err := in.ReadValue()
		if errors.Is(err, io.EOF) && len(cases) == 0 {
			return nil, fmt.Errorf("%s has no cases to run", path)
		} else if errors.Is(err, io.EOF) {
			return cases, nil
		}
		if err == nil && i%every == offset {
			cases = append(cases, benchCase{})
			err = cases[len(cases)-1].read(line)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, case %d: %w", path, i+1, err)
		}
	}
}

func (c *benchCase) read(line []byte) error {
	var fields struct {
		Schema jsontext.Value `json:"schema"`
		Tests  []struct {
			Data  chat.JSON `json:"data"`
			Valid bool      `json:"valid"`
		} `json:"tests"`
	}
	if err := json.Unmarshal(line, &fields, chat.Lenient); err != nil {
		return err
	}
	if c.Schema = string(fields.Schema); c.Schema == "" {
		return errors.New("there is no schema")
	}
	for _, test := range fields.Tests {
		// MaskBench's own harness writes instances this way.
		c.texts, c.valid = append(c.texts, test.Data.Spaced()), append(c.valid, test.Valid)
	}
	return nil
}
