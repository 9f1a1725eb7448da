package ollama

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/ollama/ollama/api"

	"tcserve/chat"
	"tcserve/server/wire"
)

// A spelling writes a line of a reply in the form of one endpoint.
type spelling func(api.ChatResponse) jsontext.Value

func chatLine(line api.ChatResponse) jsontext.Value { return encode(line) }

func generateLine(line api.ChatResponse) jsontext.Value {
	return encode(api.GenerateResponse{
		Model: line.Model, CreatedAt: line.CreatedAt, Response: line.Message.Content, Thinking: line.Message.Thinking,
		Done: line.Done, DoneReason: line.DoneReason, Metrics: line.Metrics, Logprobs: line.Logprobs,
	})
}

// A writer is the [wire.Encoder] of a streamed reply, and the [wire.Folder] of any other. It
// leaves out a call that was cut short, whose arguments are no object.
type writer struct {
	model string
	spell spelling
	reply chat.Reply

	began, firstEvent       time.Time
	sentCalls, sentLogprobs int
}

func newWriter(model string, spell spelling) *writer {
	return &writer{model: model, spell: spell, began: time.Now()}
}

func (w *writer) Add(e chat.Event) {
	if w.firstEvent.IsZero() {
		w.firstEvent = time.Now()
	}
	w.reply.Add(e)
}

func (w *writer) Body() any {
	said := w.reply.Message()
	said.Calls = w.reply.WholeCalls()
	return w.last(said)
}

func (*writer) Begin(*wire.Frames)                   {}
func (w *writer) KeepAlive(out *wire.Frames)         { out.Line(w.spell(w.line(chat.Message{}, nil))) }
func (*writer) Fail(out *wire.Frames, e *chat.Error) { out.Line(errorBody(e)) }

func (w *writer) Event(out *wire.Frames, e chat.Event) {
	w.Add(e)
	switch e.Kind {
	case chat.ReasoningDelta:
		out.Line(w.spell(w.line(chat.Message{Reasoning: e.Text}, nil)))
	case chat.TextDelta:
		out.Line(w.spell(w.line(chat.Message{Text: e.Text}, w.takeLogprobs())))
	case chat.CallEnd:
		out.Line(w.spell(w.line(chat.Message{Calls: w.reply.WholeCalls()[w.sentCalls:]}, nil)))
	case chat.Done:
		out.Line(w.last(chat.Message{}))
	default:
	}
}

func (w *writer) line(piece chat.Message, logprobs []api.Logprob) api.ChatResponse {
	message := api.Message{Role: string(chat.Assistant), Content: piece.Text, Thinking: piece.Reasoning}
	for _, call := range piece.Calls {
		function := api.ToolCallFunction{Index: w.sentCalls, Name: call.Name, Arguments: api.NewToolCallFunctionArguments()}
		for _, m := range wire.Arguments(call).Members() {
			function.Arguments.Set(m.Key, jsontext.Value(m.Value.String()))
		}
		message.ToolCalls = append(message.ToolCalls, api.ToolCall{ID: call.ID, Function: function})
		w.sentCalls++
	}
	return api.ChatResponse{Model: w.model, CreatedAt: time.Now().UTC(), Message: message, Logprobs: logprobs}
}

// last never reports a time of zero: it would be left out, and applications divide by it.
func (w *writer) last(piece chat.Message) jsontext.Value {
	line, usage := w.line(piece, w.takeLogprobs()), w.reply.Usage
	line.Done, line.DoneReason = true, "stop"
	if w.reply.Finish == chat.FinishLength {
		line.DoneReason = "length"
	}
	reading, writing := cmp.Or(w.firstEvent.Sub(w.began), 1), cmp.Or(time.Since(w.firstEvent), 1)
	line.Metrics = api.Metrics{
		TotalDuration: reading + writing, LoadDuration: 1, PromptEvalDuration: reading, EvalDuration: writing,
		PromptEvalCount: usage.Prompt, PromptEvalCachedCount: &usage.Cached, EvalCount: usage.Completion,
	}
	return w.spell(line)
}

func (w *writer) takeLogprobs() []api.Logprob {
	var taken []api.Logprob
	for _, token := range wire.NewLogprobs(w.reply.Logprobs[w.sentLogprobs:]) {
		entry := api.Logprob{TokenLogprob: newLogprob(token.Logprob)}
		for _, other := range token.Top {
			entry.TopLogprobs = append(entry.TopLogprobs, newLogprob(other))
		}
		taken = append(taken, entry)
	}
	w.sentLogprobs += len(taken)
	return taken
}

func newLogprob(l wire.Logprob) api.TokenLogprob {
	return api.TokenLogprob{Token: l.Token, Logprob: l.Value, Bytes: l.Bytes}
}
