package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"tcserve/chat"
)

// maxBodyTokens bounds the memory of a parsed body, in which two bytes of text can become 72.
// Five hundred tools and a long history come to about 100,000.
const maxBodyTokens = 1_000_000

// Decode reads a JSON object and hands it to read. It returns the first fault that read met,
// and logs the fields that read never asked for.
func Decode(r io.Reader, read func(body Field)) error {
	value, err := readObject(r)
	if err != nil {
		return err
	}
	body := newRoot(value)
	read(body)
	if body.notes.fault == nil {
		body.usage.logUnknown("")
	}
	return body.notes.fault
}

func readObject(r io.Reader) (chat.JSON, error) {
	var value chat.JSON
	text, err := io.ReadAll(r)
	if refusal, ok := errors.AsType[*chat.Error](err); ok {
		return value, refusal
	}
	if err != nil {
		return value, badBody("could not be read: %v", err)
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if hasTooManyTokens(text) {
		return value, &chat.Error{Kind: chat.TooLarge, Message: fmt.Sprintf("the request body has more than %d JSON keys, values and brackets", maxBodyTokens)}
	}
	if err := json.Unmarshal(text, &value, chat.Lenient); err != nil {
		return value, explainSyntax(text, err)
	}
	if value.Kind() != chat.Object {
		return value, badBody("must be a JSON object, not %s", describe(value))
	}
	return value, nil
}

func hasTooManyTokens(text []byte) bool {
	if len(text) <= maxBodyTokens {
		return false
	}
	in := jsontext.NewDecoder(bytes.NewBuffer(text), chat.Lenient)
	for range maxBodyTokens + 1 {
		if _, err := in.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

func explainSyntax(text []byte, err error) *chat.Error {
	if len(bytes.TrimSpace(text)) == 0 {
		return badBody("is empty")
	}
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return badBody("is UTF-16; send UTF-8")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		within := ""
		if syntax.JSONPointer != "" {
			within = " in " + Quote(string(syntax.JSONPointer))
		}
		return badBody("is not valid JSON: %v, at byte %d%s", syntax.Err, syntax.ByteOffset, within)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		err = semantic.Err
	}
	return badBody("cannot be used: %v", err)
}

func badBody(format string, args ...any) *chat.Error {
	return &chat.Error{Kind: chat.Invalid, Message: "the request body " + fmt.Sprintf(format, args...)}
}
