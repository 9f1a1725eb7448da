package chat

import "fmt"

// An Error is a failure that a client should see. Each API gives it its own shape.
type Error struct {
	Kind    ErrorKind
	Field   string // The request field at fault, in Chat Completions' spelling; may be empty.
	Message string // A whole sentence that names the cause.
	Tokens  int    // Of Overflow: the length of the prompt.
}

func (e *Error) Error() string { return e.Message }

// An ErrorKind says whose fault a failure is, and whether trying again can help.
type ErrorKind uint8

// The kinds of error.
const (
	Internal     ErrorKind = iota
	Invalid                // The request is wrong.
	Overflow               // The prompt does not fit the window.
	TooLarge               // The body is over the limit.
	Unauthorized           // The API key is missing or wrong.
	Forbidden              // The Host or Origin is foreign.
	NotFound
	Unavailable // Loading, recovering, shutting down or overloaded; try again.
)

// Invalidf returns an [Invalid] error whose message starts with the field's name.
func Invalidf(field, format string, args ...any) *Error {
	return &Error{Kind: Invalid, Field: field, Message: field + ": " + fmt.Sprintf(format, args...)}
}

// NewOverflow returns the error for a prompt that does not fit. Clients recognise this
// wording, and answer it by compacting their history.
func NewOverflow(tokens, most int) *Error {
	return &Error{Kind: Overflow, Field: "messages", Tokens: tokens, Message: fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, most)}
}
