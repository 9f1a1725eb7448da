package openai

import (
	"cmp"
	"math"
	"net/http"
	"unicode/utf8"

	"tcserve/chat"
	"tcserve/server/wire"
)

// defaultTextTokens is OpenAI's limit for a text completion that names none.
const defaultTextTokens = 16

// completeText continues a prompt as it is, with no template.
func (h handlers) completeText(w http.ResponseWriter, r *http.Request) error {
	var how delivery
	turn, err := wire.Prepare(r, h.backend, how.reading(readTextRequest))
	if err != nil {
		return err
	}
	out := &textWriter{head: newHead("cmpl-", turn.Model()), includeUsage: how.includeUsage}
	if !how.stream {
		return wire.Fold(w, r, turn, errorBody, wire.FromReply(out.whole))
	}
	return wire.Stream(w, r, turn, wire.ServerSentEvents, out)
}

func readTextRequest(body wire.Field) *chat.Request {
	top := body.Get("logprobs").Int(0, wire.MaxTopLogprobs)
	request := &chat.Request{
		Model:       body.Get("model").Text(),
		Raw:         readPrompt(body.Get("prompt").StandsFor("messages").Required()),
		Answer:      readAnswer(body),
		Sampling:    wire.Sampling(body),
		MaxTokens:   defaultTextTokens,
		Stop:        wire.Stops(body.Get("stop")),
		Logprobs:    top != nil,
		TopLogprobs: wire.OrZero(top),
	}
	if limit := body.FirstOf("max_tokens", "n_predict"); limit.IsSet() {
		request.MaxTokens = wire.TokenLimit(limit)
	}
	if suffix := body.Get("suffix"); suffix.Text() != "" {
		suffix.Refuse("is not supported: write the model's fill-in markers in the prompt")
	}
	return request
}

// readPrompt takes text or tokens, alone or as a batch of one.
func readPrompt(prompt wire.Field) *chat.RawPrompt {
	if batch := prompt.JSON().Items(); len(batch) > 0 && batch[0].Kind() != chat.Number {
		if len(batch) > 1 {
			prompt.Refuse("must be one prompt: %s", oneChoice)
		}
		for only := range prompt.Items() {
			prompt = only
		}
	}
	if prompt.Kind() == chat.Array {
		return &chat.RawPrompt{Tokens: readTokens(prompt)}
	}
	return &chat.RawPrompt{Text: prompt.Text()}
}

func readTokens(list wire.Field) []int32 {
	var tokens []int32
	for item := range list.Items() {
		tokens = append(tokens, int32(wire.OrZero(item.Required().Int(0, math.MaxInt32))))
	}
	return tokens
}

type textChoice struct {
	Index        int           `json:"index"`
	Text         string        `json:"text"`
	Logprobs     *textLogprobs `json:"logprobs"`
	FinishReason *string       `json:"finish_reason"`
}

type textLogprobs struct {
	Tokens  []string             `json:"tokens"`
	Values  []float64            `json:"token_logprobs"`
	Top     []map[string]float64 `json:"top_logprobs"`
	Offsets []int                `json:"text_offset"`
}

// A textWriter spells a text completion, whole or as the [wire.Encoder] of a stream.
type textWriter struct {
	head         head
	includeUsage bool
	offset       int // Of the next token, in characters.
}

func (t *textWriter) whole(reply *chat.Reply) any {
	return t.body(newUsage(reply.Usage), t.choice(reply.Message().Text, reply.Logprobs, reply.Finish))
}

func (*textWriter) Begin(*wire.Frames)                   {}
func (t *textWriter) KeepAlive(out *wire.Frames)         { out.Data(t.body(nil, textChoice{})) }
func (*textWriter) Fail(out *wire.Frames, e *chat.Error) { out.Data(errorBody(e)) }

func (t *textWriter) Event(out *wire.Frames, e chat.Event) {
	switch e.Kind {
	case chat.TextDelta:
		out.Data(t.body(nil, t.choice(e.Text, e.Logprobs, 0)))
	case chat.Done:
		out.Data(t.body(nil, t.choice("", nil, e.Finish)))
		endStream(out, t.body(nil), t.includeUsage, e.Usage)
	default:
	}
}

func (t *textWriter) body(u *usage, choices ...textChoice) envelope[textChoice] {
	return envelope[textChoice]{head: t.head, Object: "text_completion", Choices: choices, Usage: u}
}

func (t *textWriter) choice(text string, tokens []chat.Logprob, finish chat.Finish) textChoice {
	c := textChoice{Text: text, FinishReason: wire.OrNull(finishReasons[finish])}
	for _, token := range wire.NewLogprobs(tokens) {
		top := map[string]float64{}
		for _, other := range token.Top {
			top[other.Token] = other.Value
		}
		l := cmp.Or(c.Logprobs, &textLogprobs{})
		l.Tokens, l.Values = append(l.Tokens, token.Token), append(l.Values, token.Value)
		l.Top, l.Offsets = append(l.Top, top), append(l.Offsets, t.offset)
		c.Logprobs = l
		for _, b := range token.Bytes { // A character may span tokens.
			if utf8.RuneStart(byte(b)) {
				t.offset++
			}
		}
	}
	return c
}
