package parser

import (
	"regexp"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/grammar/schema"
)

// A Probe lets detection see what a template prints.
type Probe struct {
	// Source is the template's text.
	Source string
	// Render prints a user message and then either an assistant message or the generation prompt,
	// with thinking on. The assistant has calls (ids of nine letters and digits) or text, and
	// perhaps reasoning. Render passes them as the template needs (object or string arguments,
	// null or empty content, the field for reasoning), but adds no text of its own: what the
	// template leaves out stays out. An error only means "not this conversation".
	Render func(messages []chat.Message, tools []chat.Tool) (string, error)
}

// The probes' texts are words that no template holds.
const (
	probeQuestion, probeThought, probeAnswer = "zqquestion", "zqthought", "zqanswer"

	probeSchema = `{"type": "object", "required": [], "properties": {
		"zqkeya": {"type": "string", "description": "a"}, "zqkeyb": {"type": "string", "description": "b"},
		"zqkeyc": {"type": "array", "description": "c", "items": {"type": "integer"}},
		"zqkeyd": {"type": "integer", "description": "d"}}}`
)

var (
	// Markup is learned from plainCalls, and a format must read typedCalls as well.
	plainCalls = []chat.Call{
		{ID: "zqcallida", Name: "zqnamea", Arguments: `{"zqkeya":"zqvaluea","zqkeyb":"zqvalueb"}`},
		{ID: "zqcallidb", Name: "zqnameb", Arguments: `{"zqkeya":"zqvaluec","zqkeyb":"zqvalued"}`},
	}
	typedCalls = []chat.Call{
		{ID: "zqcallida", Name: "zqnamea", Arguments: `{"zqkeya":"zqvaluea","zqkeyc":[1,2],"zqkeyd":7}`},
		{ID: "zqcallidb", Name: "zqnameb", Arguments: `{}`},
	}
)

// markerSyntax matches what looks like one marker, and atomSyntax that or any other character.
const markerSyntax = `<<[^<>\s]+>>|<[^<>\s]+>|\[\[/?[A-Za-z_]+\]\]|\[/?[A-Za-z_]+\]|` + wideBracket + `/?\w+` + wideBracket

// wideBracket is a bracket or other sign from outside ASCII, as in ◁think▷.
const wideBracket = `[^\x00-\x7f\pL]`

var (
	atomSyntax    = regexp.MustCompile(`(?s)` + markerSyntax + `|.`)
	lastAtom      = regexp.MustCompile(`(?:` + atomSyntax.String() + `)$`)
	leadingMarker = regexp.MustCompile(`^\s*(` + markerSyntax + `)`)
)

// reply returns what the template prints after the question, or nothing if it fails.
func (p Probe) reply(m chat.Message) string {
	m.Role = chat.Assistant
	return p.afterQuestion(m)
}

// aroundAnswer returns what the template prints around a reply that is only text.
func (p Probe) aroundAnswer() (before, after string) {
	before, after, _ = strings.Cut(p.reply(chat.Message{Text: probeAnswer}), probeAnswer)
	return before, after
}

// afterQuestion is [Probe.reply] for any messages. With none it gives the generation prompt.
func (p Probe) afterQuestion(messages ...chat.Message) string {
	var tools []chat.Tool
	for _, c := range plainCalls {
		tools = append(tools, chat.Tool{Name: c.Name, Description: "A tool.", Parameters: chat.MustParseJSON(probeSchema)})
	}
	text, err := p.Render(append([]chat.Message{{Role: chat.User, Text: probeQuestion}}, messages...), tools)
	if at := strings.LastIndex(text, probeQuestion); at >= 0 && err == nil {
		return text[at+len(probeQuestion):]
	}
	return ""
}

// A sample is the calls of a probe, with the text that the template wrote for them.
type sample struct {
	calls []chat.Call
	text  string
}

// sample prints as many of the calls as the template will.
func (p Probe) sample(calls []chat.Call, frame Frame) sample {
	before, after := p.aroundAnswer()
	for ; len(calls) > 0; calls = calls[:len(calls)-1] {
		text := p.reply(chat.Message{Calls: calls})
		if !strings.Contains(text, calls[len(calls)-1].Name) {
			continue
		}
		// What an answer shares with calls belongs to the turn.
		text = cutSharedEnd(cutSharedStart(text, before), after)
		if thought, rest, ok := strings.Cut(text, frame.close); ok && frame.close != "" && !strings.Contains(thought, calls[0].Name) {
			text = rest
		}
		return sample{calls, text}
	}
	return sample{}
}

// cutSharedStart and cutSharedEnd take from text what other has too, but never part of a marker.
func cutSharedStart(text, other string) string {
	return cutShared(text, other, atomSyntax, strings.TrimPrefix)
}

func cutSharedEnd(text, other string) string {
	return cutShared(text, other, lastAtom, strings.TrimSuffix)
}

func cutShared(text, other string, edge *regexp.Regexp, cut func(text, atom string) string) string {
	for atom := edge.FindString(text); atom != "" && atom == edge.FindString(other); atom = edge.FindString(text) {
		text, other = cut(text, atom), cut(other, atom)
	}
	return text
}

// Detect returns the format in which a template prints calls, or asks for them.
func Detect(p Probe) (*Format, bool) {
	frame := DetectFrame(p)
	plain, typed := p.sample(plainCalls, frame), p.sample(typedCalls, frame)
	if plain.calls == nil {
		return hinted(p.Source)
	}
	// A marker that ends answers too would either end the turn before each call, or force one after each answer.
	_, afterAnswer := p.aroundAnswer()
	guesses := slices.DeleteFunc(learn(p.Source, plain, typed), func(f *Format) bool {
		return f.marker != "" && strings.HasPrefix(trim(afterAnswer), f.marker)
	})
	for _, f := range slices.Concat(formats, guesses) {
		if f != Prompted && f.reads(plain) && f.reads(typed) {
			return f, true
		}
	}
	return nil, false
}

func hinted(source string) (*Format, bool) {
	for _, f := range formats {
		if f.hints != nil && !slices.ContainsFunc(f.hints, func(h string) bool { return !strings.Contains(source, h) }) {
			return f, true
		}
	}
	return nil, false
}

// reads reports whether the format's parser finds a sample's calls in its text.
func (f *Format) reads(s sample) bool {
	arguments, err := schema.Compile(chat.MustParseJSON(probeSchema), schema.Options{Arguments: true})
	if err != nil {
		return false
	}
	spec := Spec{Protocol: NewProtocol(f, Frame{}, nil), Start: AfterThought, Mode: chat.ToolsRequired}
	for _, c := range s.calls {
		spec.Tools = append(spec.Tools, spec.Protocol.Tool(c.Name, arguments))
	}
	var reply chat.Reply
	p, ended := spec.NewParser(), 0
	for _, e := range append(p.Feed(s.text, false), p.Finish(false)...) {
		reply.Add(e)
		if e.Kind == chat.CallEnd {
			ended++
		}
	}
	return ended == len(s.calls) && slices.EqualFunc(reply.Message().Calls, s.calls, func(got, want chat.Call) bool {
		value, err := chat.ParseJSON(got.Arguments)
		return err == nil && got.Name == want.Name && value.String() == want.Arguments
	})
}
