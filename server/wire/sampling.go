package wire

import (
	"math"
	"slices"
	"strconv"

	"tcserve/chat"
)

// OpenAI's own limits.
const (
	maxBias        = 100
	MaxTopLogprobs = 20
	MaxSetting     = 2 // Of the temperature, and of the presence and frequency penalties.
)

// Sampling reads the settings that most APIs name as OpenAI and llama-server do.
func Sampling(body Field) chat.Sampling {
	return SamplingNamed(MaxSetting, func(name string) Field {
		if name == "repeat_penalty" {
			return body.FirstOf(name, "repetition_penalty")
		}
		return body.Get(name)
	})
}

// SamplingNamed is [Sampling] for an API that spells those names in its own way, or has another [MaxSetting].
func SamplingNamed(most float64, get func(name string) Field) chat.Sampling {
	return chat.Sampling{
		Temperature:      get("temperature").Float(0, most),
		TopP:             get("top_p").Float(0, 1),
		TopK:             get("top_k").Int(-1, math.MaxInt32),
		MinP:             get("min_p").Float(0, 1),
		Seed:             readSeed(get("seed")),
		PresencePenalty:  get("presence_penalty").Float(-most, most),
		FrequencyPenalty: get("frequency_penalty").Float(-most, most),
		RepeatPenalty:    get("repeat_penalty").Float(0.01, 100),
		LogitBias:        readLogitBias(get("logit_bias").StandsFor("logit_bias")),
	}
}

// readSeed takes -1 for a random seed, as llama-server and vLLM do.
func readSeed(field Field) *int64 {
	if seed := field.Int64(); seed != nil && *seed != -1 {
		return seed
	}
	return nil
}

// readLogitBias takes OpenAI's object, or llama-server's list of pairs.
func readLogitBias(field Field) map[int32]float64 {
	if !field.IsSet() {
		return nil
	}
	biases := map[int32]float64{}
	add := func(token string, bias Field) {
		id, err := strconv.ParseInt(token, 10, 32)
		if err != nil || id < 0 {
			field.Refuse("%s is not a token id", Quote(token))
		}
		biases[int32(id)] = readBias(bias)
	}
	if field.Kind() != chat.Array {
		for token, bias := range field.Members() {
			add(token, bias)
		}
		return biases
	}
	for item := range field.Items() {
		if pair := slices.Collect(item.Items()); len(pair) == 2 {
			add(pair[0].JSON().String(), pair[1])
		} else {
			item.Refuse("must be a token id and its bias")
		}
	}
	return biases
}

// readBias takes false for a ban, as llama-server does.
func readBias(field Field) float64 {
	if field.Kind() == chat.Bool && !field.JSON().IsTrue() {
		return -maxBias
	}
	return OrZero(field.Required().Float(-maxBias, maxBias))
}

// TokenLimit reads the most tokens of a reply. It takes -1 for no limit, as llama-server does.
func TokenLimit(field Field) int {
	limit := field.Int64()
	if limit == nil || *limit == -1 {
		return 0
	}
	if *limit < 1 {
		field.Expected("at least 1")
	}
	return int(min(*limit, math.MaxInt32))
}

// Stop strings are searched for after each token, while every other reply waits. The vendors allow
// from 4 to a few dozen.
const maxStops, maxStopBytes = 256, 1024

// Stops reads one stop string or several. It leaves out empty strings, which would end every reply before it began.
func Stops(field Field) []string {
	items := slices.Values([]Field{field})
	if field.Kind() == chat.Array {
		items = field.Items()
	}
	var stops []string
	for item := range items {
		switch stop := item.Text(); {
		case stop == "":
		case len(stop) > maxStopBytes:
			item.Refuse("is over the limit of %d bytes", maxStopBytes)
		case len(stops) == maxStops:
			field.Refuse("is over the limit of %d strings", maxStops)
		default:
			stops = append(stops, stop)
		}
	}
	return stops
}

// Logprobs reads whether log probabilities are wanted, and for how many other tokens.
func Logprobs(body Field) (wanted bool, top int) {
	field := body.Get("top_logprobs")
	wanted, top = body.Get("logprobs").BoolOr(false), OrZero(field.Int(0, MaxTopLogprobs))
	if top > 0 && !wanted {
		field.Refuse("needs logprobs to be true")
	}
	return wanted, top
}

// AnyObject is the schema of JSON mode.
var AnyObject = chat.MustParseJSON(`{"type":"object"}`)
