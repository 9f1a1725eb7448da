package parser

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"tcserve/chat"
)

var thoughtPadding = regexp.MustCompile(`^(\s*)\S+?(\s*)$`)

// A layout is what a template prints between a question and the text of the reply.
type layout struct {
	source string
	prompt string // The generation prompt.

	beforeAnswer, afterAnswer string // With no thought.

	printsThought               bool
	beforeThought, afterThought string // The second runs to the answer.
}

// DetectFrame returns the markup that a template puts around thought and answer.
func DetectFrame(p Probe) Frame {
	l := layout{source: p.Source, prompt: strings.TrimRight(p.afterQuestion(), whitespace)}
	l.beforeAnswer, l.afterAnswer = p.aroundAnswer()
	thoughtful, _, _ := strings.Cut(p.reply(chat.Message{Reasoning: probeThought, Text: probeAnswer}), probeAnswer)
	l.beforeThought, l.afterThought, l.printsThought = strings.Cut(thoughtful, probeThought)

	frame, known := l.known()
	if !known {
		frame = l.learnThought()
	}
	if m := thoughtPadding.FindStringSubmatch(l.afterThought); m != nil {
		frame.beforeClose, frame.afterClose = m[1], m[2]
	}
	if frame.wrapOpen == "" && (!known || frame.answerClose == "") {
		l.learnAnswer(&frame)
	}
	return frame
}

func (l layout) known() (Frame, bool) {
	i := slices.IndexFunc(frames, func(f Frame) bool {
		switch {
		case !strings.Contains(l.source, f.wrapOpen+f.wrapClose):
			return false
		case l.printsThought:
			return strings.HasPrefix(trim(l.afterThought), f.close)
		case f.closesTurns():
			return strings.Contains(l.source, f.open) && strings.HasSuffix(l.beforeAnswer, f.answerOpen.written(0))
		default:
			return strings.Contains(l.source, f.close) || strings.HasSuffix(l.prompt, f.open)
		}
	})
	if i < 0 {
		return Frame{}, false
	}
	return frames[i], true
}

// learnThought returns a frame with the template's own markers for a thought, if it has any.
func (l layout) learnThought() Frame {
	if !l.printsThought { // The prompt may open one all the same.
		open := lastMarker.FindString(l.prompt)
		if open == "" || !strings.Contains(l.source, closerOf(open)) || strings.Contains(l.afterAnswer, closerOf(open)) {
			return Frame{}
		}
		return Frame{open: open, close: closerOf(open)}
	}
	marker, closer := lastMarker.FindString(trim(l.beforeThought)), trim(l.afterThought)
	open := trim(beyond(l.beforeThought, l.prompt))
	switch {
	case closer == "" || l.beforeThought == l.beforeAnswer || open == "" && marker == "":
		return Frame{}
	case marker != "" && strings.HasPrefix(closer, closerOf(marker)):
		return Frame{open: marker, close: closerOf(marker)}
	case open == "": // The prompt has opened it.
		return Frame{open: marker, close: closer}
	}
	closer = cmp.Or(trim(strings.TrimSuffix(closer, trim(beyond(l.beforeAnswer, l.prompt)))), closer)
	if strings.HasSuffix(l.prompt, closer) { // A thought is a message of its own, as in Harmony.
		return Frame{open: open, close: closer, answerClose: closer}
	}
	return Frame{open: open, close: closer}
}

// learnAnswer finds markup that the model writes around an answer.
func (l layout) learnAnswer(f *Frame) {
	open := beyond(l.beforeAnswer, l.prompt)
	if f.close != "" && l.printsThought {
		_, open, _ = strings.Cut(l.afterThought, f.close)
	} else if f.close != "" && (strings.Contains(open, f.open) || strings.Contains(open, f.close)) {
		_, open, _ = strings.Cut(open, f.close)
	}
	if open = strings.TrimLeft(open, whitespace); open == "" {
		return
	}
	if marker := lastMarker.FindString(trim(open)); marker != "" {
		if open = trim(open); strings.HasPrefix(trim(l.afterAnswer), closerOf(marker)) {
			f.answerClose = closerOf(marker)
		}
	}
	f.answerOpen = usually(seq(space, lit(open)))
}

var markerName = regexp.MustCompile(`\w.*`)

// closerOf returns the usual counterpart of a marker: </x> for <x>.
func closerOf(marker string) string { return markerName.ReplaceAllString(marker, "/$0") }

// beyond returns what text adds to a prefix, or nothing if it does not start so.
func beyond(text, prefix string) string {
	if rest, ok := strings.CutPrefix(text, strings.TrimRight(prefix, whitespace)); ok && prefix != "" {
		return rest
	}
	return ""
}

func trim(text string) string { return strings.Trim(text, whitespace) }
