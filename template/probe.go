package template

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"tcserve/chat"
)

// Probes go through the same fitting as requests do. Each asks one question, and runs with the
// traits found before it, so their order matters.

// The words of probe conversations, which no template has of its own.
const (
	wordSystem    = "ProbeSystem"
	wordQuestion  = "ProbeQuestion"
	wordFollowUp  = "ProbeFollowUp"
	wordAnswer    = "ProbeAnswer"
	wordAside     = "ProbeAside"
	wordThought   = "ProbeThought"
	wordTool      = "probe_tool"
	wordPurpose   = "ProbePurpose"
	wordArgument  = "ProbeArgument"
	wordResult    = "ProbeResult"
	wordScribbled = "ProbeScribbled"
)

var (
	probeTools = []chat.Tool{{Name: wordTool, Description: wordPurpose, Parameters: chat.MustParseJSON(
		`{"type": "object", "properties": {"key": {"type": "string", "description": "A key."}}, "required": ["key"]}`)}}

	probeOptions = Options{
		Thinking: Thinking{Enabled: new(true)}, // Some templates print past thoughts only then.
		Scribe: Scribe{
			Tools:  func([]chat.Tool) string { return wordScribbled },
			Calls:  func([]chat.Call) string { return wordScribbled },
			Result: func(_, result string) string { return result },
		},
	}

	system   = Message{Role: chat.System, Text: wordSystem}
	question = Message{Role: chat.User, Text: wordQuestion}
	stray    = Message{Role: chat.ToolResult, Text: wordResult, CallID: "stray"}
	followUp = Message{Role: chat.User, Text: wordFollowUp}
	reply    = Message{Role: chat.Assistant, Text: wordAnswer}
	aside    = Message{Role: chat.System, Text: wordAside}
)

func (t *Template) probe() error {
	if err := t.probeBasics(); err != nil {
		return err
	}
	t.probeThinking()
	t.probeRoles()
	t.probeTools()
	t.probeCalls()
	t.probeResults()
	t.probeThoughts()
	t.probeTextAfterResults()
	t.probeOrder()
	t.probeEndings()
	return nil
}

// probeBasics finds the least fitting under which a question is printed.
func (t *Template) probeBasics() error {
	_, err := t.render(context.Background(), Conversation{Messages: []Message{question}}, probeOptions, true)
	for shape := range 4 {
		if t.needsToolList, t.needsParts = shape&1 != 0, shape&2 != 0; shows(t.try(nil, question), wordQuestion) {
			return nil
		}
	}
	return cmp.Or(err, errors.New("the message's text is not in the prompt"))
}

func (t *Template) probeRoles() {
	if t.try(nil, question, reply, followUp) == "" {
		t.needsThought = true
		t.needsThought = t.try(nil, question, reply, followUp) != ""
	}
	t.omitsSystem = !shows(t.try(nil, system, question), wordSystem, wordQuestion)
	t.systemFollowsUser = shows(t.try(nil, system, question, reply, followUp), wordAnswer, wordSystem)
	t.alternates = !shows(t.try(nil, question, followUp, reply, reply, question), wordQuestion, wordFollowUp, wordAnswer, wordAnswer, wordQuestion)
	t.userFirst = !shows(t.try(nil, system, reply, question), wordAnswer, wordQuestion)
	t.refusesEmpty = t.try(nil, Message{Role: chat.User}, Message{Role: chat.Assistant}, question) == ""
}

func (t *Template) probeTools() {
	listsTools := func(messages ...Message) bool { return shows(t.try(probeTools, messages...), wordTool) }
	t.toolsNeedSystem = !listsTools(question)
	if t.omitsTools = !listsTools(question); t.omitsTools { // Even with the system message that fitting now adds.
		t.toolsNeedSystem = false
	}
	t.omitsTools = t.omitsTools || !listsTools(system, question)
	t.toolsHideSystem = !shows(t.try(probeTools, system, question), wordSystem)
	t.toolsFollowUser = shows(t.try(probeTools, question, reply, followUp), wordAnswer, wordTool)
	listings := func(messages ...Message) int { return strings.Count(t.try(probeTools, messages...), wordPurpose) }
	once := listings(system, question, reply, followUp)
	t.systemRepeatsTools = listings(system, question, reply, aside, followUp) > once
	t.userRepeatsTools = listings(system, question, reply, question) > once
	t.needsDescription = t.try([]chat.Tool{{Name: wordTool, Parameters: probeTools[0].Parameters}}, question) == ""
}

// probeOrder asks about messages in unusual places.
func (t *Template) probeOrder() {
	t.needsReplyToResults = t.try(probeTools, question, calling(1), followUp) == ""
	t.omitsLateSystem = !shows(t.try(probeTools, system, question, aside, reply, aside, followUp, calling(1), aside),
		wordQuestion, wordAside, wordAnswer, wordAside, wordFollowUp, wordResult, wordAside) ||
		!shows(t.try(nil, system, question, aside, followUp), wordQuestion, wordAside, wordFollowUp)
	t.userBeforeCalls = !shows(t.try(probeTools, system, calling(1)), t.callWord(), wordResult)
	t.needsUser = !shows(t.try(nil, system), wordSystem)
	t.toolsNeedUser = !t.omitsTools && !t.needsUser && !shows(t.try(probeTools, system), wordTool)

	t.omitsStrayResults = !t.omitsResults &&
		!shows(t.try(probeTools, question, stray, reply, stray, followUp), wordResult, wordAnswer, wordResult, wordFollowUp)
}

// probeEndings finds the messages after which the template opens no reply.
func (t *Template) probeEndings() {
	second := Message{Role: chat.Assistant, Text: wordAside}
	seam := between(t.try(nil, question, reply, second, followUp), wordAnswer, wordAside)
	t.closedAfterReply = seam != "" && strings.HasPrefix(t.Seams().BeforeUser, seam)

	unanswered := calling(1)
	unanswered.Calls[0].Answered = false
	ended := t.try(probeTools, question, unanswered)
	t.closedAfterCalls = !t.needsResults && !t.alternates && strings.HasPrefix(t.try(probeTools, question, unanswered, followUp), ended)

	ended = t.try(probeTools, question, reply, stray)
	t.closedAfterStray = !t.omitsResults && !t.omitsStrayResults && !strings.HasSuffix(ended, t.generationPrompt()) &&
		after(ended, wordResult) != after(t.try(probeTools, question, calling(1)), wordResult+"1")
}

// try renders a probe, and returns nothing if the template fails.
func (t *Template) try(tools []chat.Tool, messages ...Message) string {
	prompt, _ := t.render(context.Background(), Conversation{Messages: messages, Tools: tools}, probeOptions, true)
	return prompt
}

// tryVariable renders a question with one variable set, and returns nothing if the template fails.
func (t *Template) tryVariable(name string, value chat.JSON) string {
	messages := t.encodeMessages([]entry{newEntry(chat.User, wordQuestion)})
	variables := t.thinking.apply(chat.JSON{}, probeOptions.Thinking).With(name, value)
	prompt, _ := t.run(context.Background(), messages, t.encodeTools(nil), variables, time.Time{}, true)
	return prompt
}

// shows reports whether a prompt has the words, in order.
func shows(prompt string, words ...string) bool {
	for _, word := range words {
		var found bool
		if _, prompt, found = strings.Cut(prompt, word); !found {
			return false
		}
	}
	return true
}

// after returns what follows the last use of a word.
func after(prompt, word string) string {
	if i := strings.LastIndex(prompt, word); i >= 0 {
		return prompt[i+len(word):]
	}
	return ""
}

// between returns the text from the first use of one word to the next use of another.
func between(prompt, from, to string) string {
	_, rest, _ := strings.Cut(prompt, from)
	text, _, _ := strings.Cut(rest, to)
	return text
}

// Seams is the text that a template puts around plain messages.
type Seams struct {
	Opening     string // Before a system message's text.
	BeforeUser  string // From an assistant's text to a user's.
	BeforeReply string // From a user's text to an assistant's.
}

// Seams returns the text that the template puts around plain messages.
func (t *Template) Seams() Seams {
	prompt := t.try(nil, system, question, reply, followUp)
	opening, _, _ := strings.Cut(t.try(nil, system, question), wordSystem)
	return Seams{opening, between(prompt, wordAnswer, wordFollowUp), between(prompt, wordQuestion, wordAnswer)}
}
