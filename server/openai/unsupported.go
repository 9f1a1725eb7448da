package openai

import (
	"slices"
	"strconv"

	"tcserve/chat"
	"tcserve/server/wire"
)

const (
	textOnly      = "tcserve reads and writes only text"
	oneChoice     = "a request has one reply, so send it again for another"
	useTools      = "use tools and tool_choice"
	useGrammar    = "use response_format or grammar"
	useLogitBias  = "use logit_bias"
	useLogprobs   = "use logprobs, which covers the reply"
	noSuchSampler = "the samplers are top_k, top_p, min_p, temperature and the three penalties"
	endsItself    = "a reply ends where the model, stop or max_tokens ends it"
	ownTemplate   = "the prompt comes from the server's chat template alone"
	ownReasoning  = "a thought always comes back as reasoning_content"
)

// unsupported lists the fields of OpenAI, llama-server and vLLM that would change the reply and
// that tcserve lacks. Clients often send them switched off, so those values are accepted.
var unsupported = []struct {
	name     string
	harmless func(chat.JSON) bool
	advice   string
}{
	{"n", within(1, 1), oneChoice},
	{"audio", is(), textOnly},
	{"modalities", is(`["text"]`, `[]`), textOnly},
	{"functions", is(`[]`), useTools},
	{"function_call", is(`"auto"`), useTools},
	{"web_search_options", is(), "tcserve does not reach the web"},
	{"moderation", is(), "tcserve runs no moderation model"},
	{"verbosity", is(`"medium"`), "ask for a length in the prompt"},

	{"n_cmpl", within(1, 1), oneChoice},
	{"typical_p", within(1, 1), noSuchSampler},
	{"tfs_z", within(1, 1), noSuchSampler},
	{"top_a", within(0, 0), noSuchSampler},
	{"top_n_sigma", within(-1, 0), noSuchSampler},
	{"xtc_probability", within(0, 0), noSuchSampler},
	{"dry_multiplier", within(0, 0), noSuchSampler},
	{"dynatemp_range", within(0, 0), noSuchSampler},
	{"mirostat", within(0, 0), noSuchSampler},
	{"adaptive_target", within(-1, -1), noSuchSampler},
	{"min_keep", within(0, 1), noSuchSampler},
	{"samplers", is(`["penalties","dry","top_n_sigma","top_k","typ_p","top_p","min_p","xtc","temperature"]`), "their order is fixed"},
	{"n_probs", within(0, 0), useLogprobs},
	{"post_sampling_probs", is(`false`), useLogprobs},
	{"ignore_eos", is(`false`), endsItself},
	{"n_indent", within(0, 0), endsItself},
	{"t_max_predict_ms", within(-1, 0), endsItself},
	{"grammar_lazy", is(`false`), "a grammar holds for the whole answer"},
	{"lora", is(`[]`), "tcserve loads no adapters"},
	{"reasoning_format", is(`"auto"`, `"deepseek"`), ownReasoning},
	{"reasoning_budget_message", is(`""`), "a spent budget closes the thought without a message"},

	{"best_of", within(1, 1), oneChoice},
	{"use_beam_search", is(`false`), noSuchSampler},
	{"min_tokens", within(0, 0), endsItself},
	{"stop_token_ids", is(`[]`), endsItself},
	{"include_stop_str_in_output", is(`false`), "a stop string is never part of the reply"},
	{"skip_special_tokens", is(`true`), "control tokens are never part of the reply"},
	{"include_reasoning", is(`true`), ownReasoning},
	{"bad_words", is(`[]`), useLogitBias},
	{"allowed_token_ids", is(), useLogitBias},
	{"prompt_logprobs", is(), useLogprobs},
	{"structured_outputs", is(`{}`), useGrammar},
	{"guided_json", is(), useGrammar},
	{"guided_regex", is(), useGrammar},
	{"guided_choice", is(), useGrammar},
	{"guided_grammar", is(), useGrammar},
	{"chat_template", is(), ownTemplate},
	{"documents", is(`[]`), "put them in a message"},
	{"echo", is(`false`), "a reply holds only what the model wrote"},
	{"truncate_prompt_tokens", is(), "a prompt is never trimmed"},
}

// inconsequential lists the fields that leave the reply as it is, either by their nature or
// because they only tune something that is refused above.
var inconsequential = []string{
	"user", "metadata", "store", "service_tier", "safety_identifier", "prediction",
	"prompt_cache_key", "prompt_cache_retention", "prompt_cache_options",
	"cache_prompt", "id_slot", "n_keep", "timings_per_token", "return_progress",
	"xtc_threshold", "dry_base", "dry_allowed_length", "dry_penalty_last_n", "dry_sequence_breakers",
	"dynatemp_exponent", "mirostat_tau", "mirostat_eta", "adaptive_decay", "grammar_triggers", "length_penalty",
}

func is(spellings ...string) func(chat.JSON) bool {
	return func(value chat.JSON) bool { return slices.Contains(spellings, value.String()) }
}

func within(least, most float64) func(chat.JSON) bool {
	return func(value chat.JSON) bool {
		n, err := strconv.ParseFloat(value.Text(), 64)
		return err == nil && least <= n && n <= most
	}
}

func refuseUnsupported(body wire.Field, request *chat.Request) {
	for _, u := range unsupported {
		if field := body.Get(u.name); field.IsSet() && !u.harmless(field.JSON()) {
			field.Refuse("this value is not supported: %s", u.advice)
		}
	}
	if window := body.Get("repeat_last_n"); window.IsSet() && hasPenalty(request.Sampling) {
		window.Refuse("is not supported: the span that penalties look at is fixed")
	}
	refuseOtherEnding(body, request.Messages)
}

func hasPenalty(s chat.Sampling) bool {
	return wire.OrZero(s.PresencePenalty) != 0 || wire.OrZero(s.FrequencyPenalty) != 0 || s.RepeatPenalty != nil && *s.RepeatPenalty != 1
}

// refuseOtherEnding accepts vLLM's two switches where they ask for what happens anyway.
func refuseOtherEnding(body wire.Field, messages []chat.Message) {
	if len(messages) == 0 {
		return
	}
	const rule = "a final assistant message without calls is continued, and any other starts a new turn"
	last := messages[len(messages)-1]
	continued := last.Role == chat.Assistant && len(last.Calls) == 0
	if field := body.Get("continue_final_message"); field.BoolOr(continued) != continued {
		field.Refuse(rule)
	}
	if field := body.Get("add_generation_prompt"); field.BoolOr(!continued) == continued {
		field.Refuse(rule)
	}
}
