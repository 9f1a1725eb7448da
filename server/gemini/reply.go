package gemini

import (
	"crypto/rand"

	"tcserve/chat"
	"tcserve/server/wire"
)

type response struct {
	Candidates []candidate `json:"candidates"`
	Usage      *usage      `json:"usageMetadata,omitzero"`
	Model      string      `json:"modelVersion"`
	ID         string      `json:"responseId"`
}

type candidate struct {
	Index   int `json:"index"`
	Content struct {
		Role  string `json:"role"`
		Parts []part `json:"parts"`
	} `json:"content"`
	Finish   string    `json:"finishReason,omitzero"`
	Logprobs *logprobs `json:"logprobsResult,omitzero"`
}

type part struct {
	Text      *string       `json:"text,omitzero"`
	Thought   bool          `json:"thought,omitzero"`
	Call      *functionCall `json:"functionCall,omitzero"`
	Signature string        `json:"thoughtSignature,omitzero"`
}

type functionCall struct {
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Args chat.JSON `json:"args"`
}

type usage struct {
	Prompt     int `json:"promptTokenCount"`
	Cached     int `json:"cachedContentTokenCount"`
	Candidates int `json:"candidatesTokenCount"` // Without the thought.
	Thoughts   int `json:"thoughtsTokenCount"`
	Total      int `json:"totalTokenCount"`
}

// A writer spells a reply, whole or as the [wire.Encoder] of a stream.
type writer struct {
	model, id    string
	showThoughts bool

	reply                  chat.Reply // Of a stream.
	signedText, signedCall bool
}

func newWriter(model string, showThoughts bool) *writer {
	return &writer{model: model, id: rand.Text(), showThoughts: showThoughts}
}

// whole leaves out a call that was cut short, whose arguments are no object.
func (w *writer) whole(reply *chat.Reply) any {
	var parts []part
	said, calls := reply.Message(), reply.WholeCalls()
	if w.showThoughts && said.Reasoning != "" {
		parts = append(parts, part{Text: &said.Reasoning, Thought: true})
	}
	if said.Text != "" || len(calls) == 0 {
		parts = append(parts, textPart(said.Text, signOnce(&w.signedText, reply)))
	}
	for _, call := range calls {
		parts = append(parts, callPart(call, signOnce(&w.signedCall, reply)))
	}
	return w.last(reply, parts...)
}

func (*writer) Begin(*wire.Frames) {}

// KeepAlive sends no part, because SDKs would keep an empty one in the history.
func (*writer) KeepAlive(out *wire.Frames) { out.Blank() }

// Fail sends bare JSON, as Google does. Its JavaScript SDK takes an event that holds an error for
// an empty chunk.
func (*writer) Fail(out *wire.Frames, e *chat.Error) { out.Break(errorBody(e)) }

func (w *writer) Event(out *wire.Frames, e chat.Event) {
	w.reply.Add(e)
	switch e.Kind {
	case chat.ReasoningDelta:
		if w.showThoughts {
			out.Data(w.chunk(part{Text: &e.Text, Thought: true}))
		}
	case chat.TextDelta:
		out.Data(w.chunk(textPart(e.Text, signOnce(&w.signedText, &w.reply))))
	case chat.CallEnd:
		calls := w.reply.WholeCalls()
		out.Data(w.chunk(callPart(calls[len(calls)-1], signOnce(&w.signedCall, &w.reply))))
	case chat.Done:
		out.Data(w.last(&w.reply, textPart("", "")))
	default:
	}
}

// signOnce returns the carrier of the thought for the first part of its kind. The first call
// has one even after text, because that is the only one that Gemini CLI sends back.
func signOnce(signed *bool, reply *chat.Reply) string {
	thought := reply.Message().Reasoning
	if *signed || thought == "" {
		return ""
	}
	*signed = true
	return wire.Carrier(thought)
}

func textPart(text, signature string) part { return part{Text: &text, Signature: signature} }

func callPart(call chat.Call, signature string) part {
	return part{Call: &functionCall{call.ID, call.Name, wire.Arguments(call)}, Signature: signature}
}

func (w *writer) chunk(parts ...part) response {
	var only candidate
	only.Content.Role, only.Content.Parts = "model", parts
	return response{Candidates: []candidate{only}, Model: w.model, ID: w.id}
}

func (w *writer) last(reply *chat.Reply, parts ...part) response {
	r, u := w.chunk(parts...), reply.Usage
	r.Usage = &usage{Prompt: u.Prompt, Cached: u.Cached, Candidates: u.Completion - u.Reasoning, Thoughts: u.Reasoning, Total: u.Prompt + u.Completion}
	only := &r.Candidates[0]
	only.Finish, only.Logprobs = "STOP", newLogprobs(reply.Logprobs)
	if reply.Finish == chat.FinishLength {
		only.Finish = "MAX_TOKENS"
	}
	return r
}

type logprobs struct {
	Chosen []logprob `json:"chosenCandidates"`
	Top    []rivals  `json:"topCandidates"`
}

type rivals struct {
	Candidates []logprob `json:"candidates"`
}

type logprob struct {
	Token string  `json:"token"`
	Value float64 `json:"logProbability"`
}

func newLogprobs(tokens []chat.Logprob) *logprobs {
	if len(tokens) == 0 {
		return nil
	}
	out := &logprobs{}
	for _, token := range wire.NewLogprobs(tokens) {
		var top rivals
		for _, other := range token.Top {
			top.Candidates = append(top.Candidates, logprob{other.Token, other.Value})
		}
		out.Chosen, out.Top = append(out.Chosen, logprob{token.Token, token.Value}), append(out.Top, top)
	}
	return out
}
