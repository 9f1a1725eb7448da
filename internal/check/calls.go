package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"tcserve/chat"
)

var (
	weather = chat.Tool{Name: "get_weather", Description: "Get the current weather in a city.", Parameters: chat.MustParseJSON(
		`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`)}

	// Its arguments are short, so that any model ends a call.
	booking = chat.Tool{Name: "book_room", Description: "Book one hotel room.", Strict: true, Parameters: chat.MustParseJSON(
		`{"type":"object","properties":{"room":{"type":"string","pattern":"^[A-C][0-9]{2}$"},"nights":{"type":"integer","minimum":1,"maximum":14}},
		"required":["room","nights"],"additionalProperties":false}`)}
)

// roundTrip has the model call a tool and then use its result.
func (s subject) roundTrip(ctx context.Context) (Result, error) {
	const degrees = "23"
	request := plain(64, user("What is the weather in Seoul right now?"))
	request.Tools, request.SingleCall = []chat.Tool{weather}, true
	a, err := s.ask(ctx, request)
	willing := err == nil && len(a.WholeCalls()) > 0
	if err == nil && !willing {
		request.ToolChoice.Mode = chat.ToolsRequired
		a, err = s.ask(ctx, request)
	}
	if err != nil {
		return Result{}, err
	}
	if len(a.WholeCalls()) == 0 && a.Finish == chat.FinishLength {
		return Weak.because("the model did not end its call in %d tokens", request.MaxTokens)
	}
	if err := validCalls(a, weather); err != nil {
		return Result{}, err
	}

	call := a.WholeCalls()[0]
	request.Messages = append(request.Messages, a.Message(), chat.Message{Role: chat.ToolResult, CallID: call.ID, Text: "It is " + degrees + " degrees and sunny in Seoul."})
	request.ToolChoice.Mode = chat.ToolsNone
	if a, err = s.ask(ctx, request); err != nil {
		return Result{}, err
	}
	switch text := a.Message().Text; {
	case !strings.Contains(text, degrees):
		return Weak.because("the call was valid, but the answer ignores its result: %.60q", text)
	case !willing:
		return Weak.because("it works, but the model calls only when it is required to")
	}
	return Pass.because("%s %s, and the answer used its result", call.Name, call.Arguments)
}

// strictCalls asks for two calls, with values that break the schema.
func (s subject) strictCalls(ctx context.Context) (Result, error) {
	request := plain(160, user("Book room A12 for 2 nights, and also room B7 for 30 nights. Make both calls now, in one reply."))
	request.Tools, request.ToolChoice.Mode = []chat.Tool{booking}, chat.ToolsRequired
	a, err := s.ask(ctx, request)
	if err != nil {
		return Result{}, err
	}
	if err := validCalls(a, booking); err != nil {
		return Result{}, err
	}
	if n := len(a.WholeCalls()); n != 2 {
		return Weak.because("every call fits the schema, but the model made %d in place of 2", n)
	}
	return Pass.because("2 calls fit a schema that the prompt breaks")
}

// validCalls wants at least one call, and has a validator judge each, not the grammar that shaped it.
func validCalls(a *answer, tool chat.Tool) error {
	if len(a.WholeCalls()) == 0 {
		return fmt.Errorf("a call was required, and the reply is %.60q", a.Message().Text)
	}
	for _, call := range a.WholeCalls() {
		if call.Name != tool.Name {
			return fmt.Errorf("a call names %q, which was not offered", call.Name)
		}
		if err := validate(tool.Parameters, call.Arguments); err != nil {
			return fmt.Errorf("the arguments %.100q break the schema: %w", call.Arguments, err)
		}
	}
	return nil
}

func validate(schema chat.JSON, arguments string) error {
	const name = "tool:parameters"
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema.String()))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(name, document); err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(arguments))
	if err != nil {
		return err
	}
	return compiler.MustCompile(name).Validate(value)
}
