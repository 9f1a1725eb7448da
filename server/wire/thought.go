package wire

import (
	"encoding/base64"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"tcserve/chat"
)

// Think reads Ollama's setting, which is a switch or an effort.
func Think(field Field) chat.Thinking {
	if field.Kind() == chat.String {
		return chat.Thinking{Effort: OneOf(field, chat.Efforts...)}
	}
	return chat.Thinking{Enabled: field.Bool()}
}

// Budget reads the most tokens of a thought. It takes -1 for all that leaves room to answer.
func Budget(field Field) *int {
	budget := field.Int(-1, math.MaxInt32)
	if budget != nil && *budget == -1 {
		return new(math.MaxInt32)
	}
	return budget
}

// NoThought returns the setting that skips the thought, even on a model without a switch.
func NoThought() chat.Thinking { return chat.Thinking{Enabled: new(false), Budget: new(0)} }

// carrierMark tells our carriers from those of other servers.
const carrierMark = "tcserve1:"

// Carrier returns the opaque string in which a client keeps a thought for us. It holds the
// thought itself, so it outlives the process. It is no secret and proves nothing: a client may
// write any history that it likes.
func Carrier(thought string) string {
	return base64.StdEncoding.EncodeToString([]byte(carrierMark + thought))
}

// fromURLAlphabet undoes what Google's SDKs do to bytes that they pass back.
var fromURLAlphabet = strings.NewReplacer("-", "+", "_", "/")

// Carried returns the thought in a carrier, or "" if the carrier is not one of ours.
func Carried(carrier Field) string {
	text := strings.TrimRight(fromURLAlphabet.Replace(carrier.JSON().Text()), "=")
	content, err := base64.RawStdEncoding.DecodeString(text)
	thought, ours := strings.CutPrefix(string(content), carrierMark)
	if err != nil || !ours || !utf8.ValidString(thought) {
		return ""
	}
	return thought
}

// errandAnswers lists the properties of the answers that agents ask for when they name a
// conversation or choose a model for it.
var errandAnswers = [][]string{
	{"isNewTopic", "title"},
	{"model_choice", "reasoning"},
	{"complexity_reasoning", "complexity_score"},
	{"next_speaker", "reasoning"},
}

// isErrand recognises a request for a title or a route. Agents send these with the settings of
// the real request, which then waits while the model thinks about a title.
func isErrand(r *chat.Request) bool {
	if len(r.Tools) > 0 || len(r.Messages) == 0 {
		return false
	}
	instructed := r.Messages[0].Role != chat.User
	if instructed && strings.HasPrefix(r.Messages[0].Text, "You are a title generator.") {
		return true
	}
	var names []string
	for _, property := range r.Answer.Schema.Get("properties").Members() {
		names = append(names, property.Key)
	}
	if slices.Equal(names, []string{"title"}) {
		return instructed // Anyone may ask for a title, but an agent always sends instructions.
	}
	slices.Sort(names)
	return slices.ContainsFunc(errandAnswers, func(known []string) bool { return slices.Equal(known, names) })
}
