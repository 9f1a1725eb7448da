package turn

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"tcserve/chat"
	"tcserve/parser"
	"tcserve/template"
	"tcserve/vocab"
)

// A dialect is one template, with the way that its model writes thought and calls.
type dialect struct {
	template *template.Template
	frame    parser.Frame
	thought  struct{ open, close string } // Empty if the model has none.
	own      calling                      // The format in use unless a request asks for the other.
	prompted calling

	markers     *markerSet           // Those that request text may not spell.
	keepable    map[string]bool      // Tags that delimit no turn, which system and assistant text may keep.
	thoughtTags map[string]bool      // The markers of a thought, which assistant text may keep.
	openers     map[vocab.Token]bool // The markers that start a message.
}

// calling is a call format, as the reply must follow it and as the prompt shows it.
type calling struct {
	format        *parser.Format
	protocol      *parser.Protocol
	unconstrained *parser.Protocol
	scribe        template.Scribe
}

func newDialect(source string, c Config) (*dialect, error) {
	t, err := template.Load(source, c.BOS, c.EOS)
	if err != nil {
		return nil, err
	}
	probe := parser.Probe{Source: source, Render: t.Sample}
	d := &dialect{template: t, frame: parser.DetectFrame(probe)}
	opener, closer := d.frame.Thought()
	d.thought.open, d.thought.close = strings.TrimSpace(opener), strings.TrimSpace(closer)

	format, known := parser.Detect(probe)
	if c.CallFormat != "" && (!known || !format.IsNamed(c.CallFormat)) {
		if format, known = parser.Named(c.CallFormat); !known {
			return nil, fmt.Errorf("there is no call format %q; the names are %s", c.CallFormat, strings.Join(parser.Names(), ", "))
		}
	}
	d.prompted = d.newCalling(parser.Prompted, c.Vocab)
	if d.own = d.prompted; known {
		d.own = d.newCalling(format, c.Vocab)
	}
	d.learnMarkers(source+c.BOS+c.EOS, c.Vocab)
	return d, nil
}

func (d *dialect) newCalling(format *parser.Format, v *vocab.Vocab) calling {
	isControl := func(spelling string) bool {
		if v == nil {
			return false
		}
		t, ok := v.Marker(spelling)
		return ok && v.Kind(t) == vocab.Control
	}
	scribe := template.Scribe{Tools: parser.Instructions, Calls: format.Write, Result: parser.PromptedResult, Always: format == parser.Prompted}
	if !scribe.Always {
		scribe.Tools = func(tools []chat.Tool) string { return teach(format, tools) }
	}
	return calling{format, parser.NewProtocol(format, d.frame, isControl), parser.NewProtocol(format.Unconstrained(), d.frame, isControl), scribe}
}

// teach lists tools for a model that has a call format of its own, but whose template lists none.
func teach(format *parser.Format, tools []chat.Tool) string {
	var text strings.Builder
	text.WriteString("## Tools\nYou have access to the following tools:\n")
	for _, t := range tools {
		fmt.Fprintf(&text, "\n### %s\nDescription: %s\n", t.Name, t.Description)
		if !t.Parameters.IsZero() {
			fmt.Fprintf(&text, "Parameters: %s\n", t.Parameters)
		}
	}
	example := chat.Call{ID: "123456789", Name: "tool_name", Arguments: `{"argument": "value"}`}
	return text.String() + "\nTo use a tool, write a call in exactly this format:\n" + format.Write([]chat.Call{example})
}

// conversation puts a request's history in order.
func (d *dialect) conversation(r *chat.Request) (template.Conversation, error) {
	c, err := template.NewConversation(r)
	c.CloseThoughts(d.thought.open, d.thought.close)
	return c, err
}

func (d *dialect) learnMarkers(source string, v *vocab.Vocab) {
	d.keepable, d.thoughtTags, d.openers = map[string]bool{}, map[string]bool{}, map[vocab.Token]bool{}
	var spellings []string
	for t := vocab.Token(0); v != nil && int(t) < v.Len(); t++ {
		if piece := v.Piece(t); v.IsMarker(t) && utf8.RuneCountInString(piece) > 1 && (v.Kind(t) != vocab.Tag || !isMereText(piece, source)) {
			spellings, d.keepable[piece] = append(spellings, piece), v.Kind(t) == vocab.Tag
		}
	}
	d.markers = newMarkerSet(spellings)

	// Where a thought opens with several markers, they are those that delimit messages too.
	if opening := d.markers.list(d.thought.open); len(opening) == 1 {
		for _, marker := range append(opening, d.markers.list(d.thought.close)...) {
			d.thoughtTags[marker] = true
		}
	}
	seams := d.template.Seams()
	for i, seam := range []string{seams.Opening, seams.BeforeUser, seams.BeforeReply} {
		opened := i == 0
		for _, marker := range d.markers.list(seam) {
			d.keepable[marker] = d.keepable[marker] && (d.thoughtTags[marker] || i == 0 && !strings.HasPrefix(seam, marker))
			if t, _ := v.Marker(marker); !opened && v.Kind(t) != vocab.End {
				d.openers[t], opened = true, true
			}
		}
	}
}

var htmlTag = regexp.MustCompile(`^</?[a-z0-9]+>$`)

// isMereText reports whether a Tag only shortens ordinary text, as Gemma's HTML tags do.
func isMereText(tag, source string) bool {
	return htmlTag.MatchString(tag) && !strings.Contains(tag, "think") && !strings.Contains(source, tag)
}
