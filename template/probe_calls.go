package template

import (
	"context"
	"strconv"
	"strings"

	"tcserve/chat"
)

// calling returns an assistant's message with one answered call for each number.
func calling(numbers ...int) Message {
	m := Message{Role: chat.Assistant}
	for _, n := range numbers {
		suffix := strconv.Itoa(n)
		m.Calls = append(m.Calls, Call{
			ID: "call_of_probe_" + suffix, Name: wordTool,
			Arguments: chat.NewObject(member("key", wordArgument+suffix)),
			Answered:  true, Result: wordResult + suffix,
		})
	}
	return m
}

// callWord returns the word by which a probe's call shows in the prompt.
func (t *Template) callWord() string {
	if t.omitsCalls {
		return wordScribbled
	}
	return wordArgument
}

func (t *Template) probeCalls() {
	if !t.probeCallShape() {
		t.omitsCalls = true
		return
	}
	t.namedIDs = !shows(between(t.try(probeTools, question, calling(1)), wordQuestion, wordResult), wordTool)
	t.oneCall = !shows(t.try(probeTools, question, calling(1, 2)), wordArgument+"1", wordArgument+"2")

	talking := calling(1)
	talking.Text = wordAside
	both := t.try(probeTools, question, talking)
	t.omitsCallText = !shows(both, wordAside) || !shows(both, wordArgument)

	// Some templates open a block of calls only the first time.
	rounds := t.try(probeTools, question, calling(1), reply, followUp, calling(2), reply, Message{Role: chat.User, Text: wordAside})
	t.omitsCalls = len(between(rounds, wordQuestion, wordArgument)) != len(between(rounds, wordFollowUp, wordArgument))
}

// probeCallShape finds the least fitting under which a call is printed, if there is any.
func (t *Template) probeCallShape() bool {
	base, found := t.traits, false
	best := base
	for shape := range 8 {
		t.stringArguments, t.nullContent, t.shortIDs = shape&1 != 0, shape&2 != 0, shape&4 != 0
		prompt := t.try(probeTools, question, calling(1))
		// A Python dict is what `{{ arguments }}` prints where the template expects a string.
		if shows(prompt, wordArgument) && !shows(prompt, "{'key': '"+wordArgument) {
			return true
		}
		if !found && shows(prompt, wordArgument) {
			best, found = t.traits, true
		}
	}
	t.traits = best
	return found
}

func (t *Template) probeResults() {
	prompt := t.try(probeTools, question, calling(1, 2))
	t.omitsResults = !shows(prompt, wordResult+"1", wordResult+"2") || t.omitsTools && t.omitsCalls && t.echoesRoles()
	if t.omitsResults && !shows(t.try(probeTools, question, calling(1)), t.callWord()) {
		t.omitsCalls = true
	}

	// A template may open the reply only after a user's message, or after a full set of results.
	whole := t.try(probeTools, question, calling(1, 2))
	partial, unanswered := calling(1, 2), calling(1)
	partial.Calls[1].Answered, unanswered.Calls[0].Answered = false, false
	ending := after(whole, wordResult+"2")
	open := t.try(probeTools, question, unanswered)
	t.needsResults = !t.oneCall && after(t.try(probeTools, question, partial), wordResult+"1") != ending ||
		!shows(open, t.callWord()) || !strings.HasSuffix(open, t.generationPrompt())

	// One that merges neighbouring replies puts the later text before the calls.
	t.needsResults = t.needsResults || !shows(t.try(probeTools, question, unanswered, reply, followUp), t.callWord(), wordAnswer)
}

// probeTextAfterResults finds a template that takes the text beside calls for the answer to their
// results. It closes the turn after that text, and opens no other.
func (t *Template) probeTextAfterResults() {
	talking := calling(1)
	talking.Text = wordAside
	if t.textAfterResults = shows(t.try(probeTools, question, talking), wordResult, wordAside); t.textAfterResults {
		apart := Message{Role: chat.Assistant, Text: wordAside, Reasoning: wordThought}
		t.textTakesThought = shows(t.try(probeTools, question, apart, calling(1)), wordThought, wordAside, wordArgument)
		t.omitsCallText = true
	}
}

// generationPrompt returns what the template adds after a question to open the reply.
func (t *Template) generationPrompt() string {
	closed, _ := t.render(context.Background(), Conversation{Messages: []Message{question}}, probeOptions, false)
	open := t.try(nil, question)
	if prompt, ok := strings.CutPrefix(open, closed); ok {
		return prompt
	}
	return strings.TrimPrefix(open, strings.TrimSuffix(closed, t.eos))
}

// echoesRoles reports whether the template prints any role that it is given. Then printing the
// tool role is no sign that the model knows it.
func (t *Template) echoesRoles() bool {
	const role = "probe_role"
	return shows(t.try(nil, question, reply, Message{Role: role, Text: wordAside}), role)
}

// reasoningKeys lists the places where templates look for a message's thought.
var reasoningKeys = []string{"reasoning_content", "reasoning", "thinking", "thought", "tool_plan", thoughtPart}

func (t *Template) probeThoughts() {
	thoughtful := calling(1)
	thoughtful.Reasoning = wordThought
	for _, t.reasoningKey = range reasoningKeys {
		// A template that does not know content parts may print them as data, keys and all.
		prompt := t.try(probeTools, question, thoughtful)
		if !shows(prompt, wordThought) || t.reasoningKey == thoughtPart && shows(after(prompt, wordQuestion), "thinking") {
			continue
		}
		later := t.try(probeTools, question, thoughtful, followUp)
		t.dropsThoughts = later != "" && !shows(later, wordThought)
		thoughtful.Text = wordAside
		both := t.try(probeTools, question, thoughtful)
		t.thoughtOrText = !shows(both, wordThought) || !shows(both, wordAside)
		return
	}
	t.reasoningKey = ""
}
