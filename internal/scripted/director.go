package scripted

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"tcserve/engine/scheduler"
	"tcserve/vocab"
)

// A Director follows a script file as it changes, across all the devices of one model.
type Director struct {
	path   string
	source string
	script Script
	lines  map[int]*line // By index in the script, made on first use.
}

// NewDirector returns a director for a file, which need not exist yet.
func NewDirector(path string) *Director { return &Director{path: path} }

// Direct returns a device that follows the script.
func (d *Director) Direct(inner scheduler.Device, v *vocab.Vocab, tokenizer vocab.Tokenizer) scheduler.Device {
	return &device{Device: inner, director: d, speaker: newSpeaker(v, tokenizer)}
}

func (d *Director) reload() error {
	source, _ := os.ReadFile(d.path) // No file is an empty script.
	if string(source) == d.source {
		return nil
	}
	d.source, d.script, d.lines = string(source), Script{}, map[int]*line{}
	if len(source) == 0 {
		return nil
	}
	return json.Unmarshal(source, &d.script)
}

// lineFor returns the reply to a prompt, or nil.
func (d *Director) lineFor(prompt string, s *speaker) *line {
	best, bestEnd := -1, -1
	for i, r := range d.script.Replies {
		at := strings.LastIndex(prompt, r.Cue)
		if end := at + len(r.Cue); at >= 0 && (end > bestEnd || end == bestEnd && len(r.Cue) > len(d.script.Replies[best].Cue)) {
			best, bestEnd = i, end
		}
	}
	if best >= 0 && d.lines[best] == nil {
		d.lines[best] = s.learn(d.script.Replies[best].Say)
	}
	return d.lines[best]
}

type device struct {
	scheduler.Device
	director *Director
	speaker  *speaker
}

func (d *device) Process(spans []scheduler.Span) error {
	if err := d.director.reload(); err != nil {
		return err
	}
	// Idle work wants no logits, and must not use up a failure that is meant for a request.
	if d.director.script.FailDecodes > 0 && slices.ContainsFunc(spans, func(s scheduler.Span) bool { return s.Outputs > 0 }) {
		d.director.script.FailDecodes--
		return errors.New("the script made this batch fail")
	}
	if err := d.Device.Process(spans); err != nil {
		return err
	}
	end := 0
	for _, span := range spans {
		end += len(span.Tokens) - span.From
		if span.Outputs == 0 {
			continue
		}
		if l := d.director.lineFor(d.speaker.spell(span.Tokens[:span.Prompt]), d.speaker); l != nil {
			for back := range span.Outputs {
				d.speaker.tilt(d.Logits(end-1-back), l, span.Tokens[span.Prompt:len(span.Tokens)-back])
			}
		}
	}
	return nil
}
