package suite

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"tcserve/chat"
)

// EachLine decodes the lines of a JSON Lines text that are not blank, and gives each to use with its
// number. An error names the file and the line.
func EachLine[T any](name, text string, use func(number int, line T) error, options ...json.Options) error {
	for i, source := range strings.Split(text, "\n") {
		if strings.TrimSpace(source) == "" {
			continue
		}
		var line T
		err := explain(json.Unmarshal([]byte(source), &line, options...))
		if err == nil {
			err = use(i+1, line)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
	}
	return nil
}

// explain words a decoder's error without Go's types.
func explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("the line is not one JSON value: %w at byte %d", syntax.Err, syntax.ByteOffset+1)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := strings.TrimPrefix(string(semantic.JSONPointer), "/")
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("unknown field %q", field)
	case field == "":
		return errors.New("a JSON object is needed")
	}
	return fmt.Errorf("%q has the wrong kind of value", field)
}

// decode reads a value into a struct that has all of its fields.
func decode(value chat.JSON, into any) error {
	return explain(json.Unmarshal([]byte(value.String()), into, json.RejectUnknownMembers(true)))
}
