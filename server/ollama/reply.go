package ollama

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/ollama/ollama/api"

	"tcserve/chat"
	"tcserve/server/wire"
)

// A spelling writes a line of a reply in the form of one endpoint.
type spelling func(api.ChatResponse) jsontext.Value

func chatLine(line api.ChatResponse) jsontext.Value { return encode(line) }

// generateLine spells one reply. Its last line has a context, if there is a transcript.
func generateLine(past *transcript) spelling {
	var answer strings.Builder
	return func(line api.ChatResponse) jsontext.Value {
		out := api.GenerateResponse{
			Model: line.Model, CreatedAt: line.CreatedAt, Response: line.Message.Content, Thinking: line.Message.Thinking,
			Done: line.Done, DoneReason: line.DoneReason, Metrics: line.Metrics, Logprobs: line.Logprobs,
		}
		if answer.WriteString(out.Response); out.Done && past != nil {
			out.Context = past.context(answer.String())
		}
		return encode(out)
	}
}

// A writer is the [wire.Encoder] of a streamed reply, and the [wire.Folder] of any other. It
// leaves out a call that was cut short, whose arguments are no object.
type writer struct {
	model string
	spell spelling
	reply chat.Reply

	began     time.Time
	loading   time.Duration
	work      chat.Work
	sentCalls int
}

// newWriter is called when the turn of a request that came at began has been prepared.
func newWriter(model string, spell spelling, began time.Time) *writer {
	return &writer{model: model, spell: spell, began: began, loading: time.Since(began)}
}

func (w *writer) Add(e chat.Event) {
	w.reply.Add(e)
	w.work = e.Work
}

func (w *writer) Body() any {
	said := w.reply.Message()
	said.Calls = w.reply.WholeCalls()
	return w.last(said, w.reply.Logprobs)
}

func (*writer) Begin(*wire.Frames)                   {}
func (w *writer) KeepAlive(out *wire.Frames)         { out.Line(w.spell(w.line(chat.Message{}, nil))) }
func (*writer) Fail(out *wire.Frames, e *chat.Error) { out.Break(errorBody(e)) }

func (w *writer) Event(out *wire.Frames, e chat.Event) {
	w.Add(e)
	switch e.Kind {
	case chat.ReasoningDelta:
		out.Line(w.spell(w.line(chat.Message{Reasoning: e.Text}, nil)))
	case chat.TextDelta:
		out.Line(w.spell(w.line(chat.Message{Text: e.Text}, e.Logprobs)))
	case chat.CallEnd:
		out.Line(w.spell(w.line(chat.Message{Calls: w.reply.WholeCalls()[w.sentCalls:]}, nil)))
	case chat.Done:
		out.Line(w.last(chat.Message{}, nil))
	default:
	}
}

func (w *writer) line(piece chat.Message, tokens []chat.Logprob) api.ChatResponse {
	message := api.Message{Role: string(chat.Assistant), Content: piece.Text, Thinking: piece.Reasoning}
	for _, call := range piece.Calls {
		function := api.ToolCallFunction{Index: w.sentCalls, Name: call.Name, Arguments: api.NewToolCallFunctionArguments()}
		for _, m := range wire.Arguments(call).Members() {
			function.Arguments.Set(m.Key, jsontext.Value(m.Value.String()))
		}
		message.ToolCalls = append(message.ToolCalls, api.ToolCall{ID: call.ID, Function: function})
		w.sentCalls++
	}
	return api.ChatResponse{Model: w.model, CreatedAt: time.Now().UTC(), Message: message, Logprobs: newLogprobs(tokens)}
}

// last never reports a time of zero: it would be left out, and applications divide by it.
func (w *writer) last(piece chat.Message, tokens []chat.Logprob) jsontext.Value {
	line, usage := w.line(piece, tokens), w.reply.Usage
	line.Done, line.DoneReason = true, "stop"
	switch {
	case usage.Prompt == 0:
		line.DoneReason = "load"
		return w.spell(line)
	case w.reply.Finish == chat.FinishLength:
		line.DoneReason = "length"
	}
	line.Metrics = api.Metrics{
		TotalDuration: max(time.Since(w.began), 1), LoadDuration: max(w.loading, 1),
		PromptEvalDuration: max(w.work.Reading, 1), EvalDuration: max(w.work.Writing, 1),
		PromptEvalCount: usage.Prompt, PromptEvalCachedCount: &usage.Cached, EvalCount: usage.Completion,
	}
	return w.spell(line)
}

func newLogprobs(tokens []chat.Logprob) (entries []api.Logprob) {
	for _, token := range wire.NewLogprobs(tokens) {
		entry := api.Logprob{TokenLogprob: newLogprob(token.Logprob)}
		for _, other := range token.Top {
			entry.TopLogprobs = append(entry.TopLogprobs, newLogprob(other))
		}
		entries = append(entries, entry)
	}
	return entries
}

func newLogprob(l wire.Logprob) api.TokenLogprob {
	return api.TokenLogprob{Token: l.Token, Logprob: l.Value, Bytes: l.Bytes}
}
