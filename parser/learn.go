package parser

import (
	"regexp"
	"strings"
)

// These cut what a template printed for plainCalls into the markup before each name, between the
// name and the arguments, inside tagged arguments, and after them.
var (
	bracketedCall = regexp.MustCompile(`(?s)^(.*?)zqname[ab](.*?)[{(]\s*"?zqkeya.*?zqvalue[bd].*?[})]`)
	taggedCall    = regexp.MustCompile(`(?s)^(.*?)zqname[ab](.*?)zqkeya(.*?)zqvalue[ac](.*?)zqkeyb.*?zqvalue[bd]`)
	lastMarker    = regexp.MustCompile(`(` + markerSyntax + `)$`)
	idSyntax      = regexp.MustCompile(`zqcallid[ab]|\b[01]\b`)
)

// learn returns formats that might explain a sample: known notations inside its own markup.
func learn(s sample) []*Format {
	var guesses []*Format
	if first, between, after := split(bracketedCall, s); first != nil {
		for _, n := range []notation{jsonObject{}, gemma.arguments, keywordArguments{}} {
			guesses = append(guesses, learned(first[1], first[2], between, after, n))
		}
	}
	if f := learnTags(s); f != nil {
		guesses = append(guesses, f)
	}
	return guesses
}

// split returns the first call's parts, the text from there to the second call's name if there is
// one, and the text after the last call.
func split(call *regexp.Regexp, s sample) (first []string, between, after string) {
	if first = call.FindStringSubmatch(s.text); first == nil {
		return nil, "", ""
	}
	after = s.text[len(first[0]):]
	if second := call.FindStringSubmatch(after); second != nil {
		between, after = second[1], after[len(second[0]):]
	}
	return first, between, after
}

func learnTags(s sample) *Format {
	first, between, after := split(taggedCall, s)
	if first == nil {
		return nil
	}
	open, beforeKey, keyClose, afterValue := first[1], first[2], first[3], first[4]
	at := strings.LastIndexAny(afterValue, "<[")
	if at <= 0 {
		return nil
	}
	closed, keyOpen := afterValue[:at], afterValue[at:]
	end := leadingMarker.FindStringSubmatch(strings.TrimPrefix(after, closed))
	closer := strings.Trim(closed, whitespace)
	if end == nil || closer == "" {
		return nil
	}
	pad, gap, _ := strings.Cut(closed, closer)
	n := tags{
		keyOpen: lit(keyOpen), keyClose: lit(strings.TrimSuffix(keyClose, pad)),
		pad: pad, closer: lit(closer), between: gap, end: lit(end[1]),
	}
	between, after = strings.TrimPrefix(between, closed+end[0]), strings.TrimPrefix(after, closed+end[0])
	f := learned(open, strings.TrimSuffix(beforeKey, keyOpen), between, after, n)
	f.follow = alt(n.keyOpen, n.end)
	return f
}

func learned(open, named, between, after string, arguments notation) *Format {
	open, after = strings.TrimLeft(open, whitespace), strings.TrimRight(after, whitespace)
	f := &Format{
		names: []string{"learned"}, open: markup(open), named: markup(named), tail: ending(after), next: never,
		quotedName: strings.HasSuffix(open, `"`) && strings.Contains(open, "{"), arguments: arguments,
	}
	if marker := leadingMarker.FindStringSubmatch(open); marker != nil {
		f.marker = marker[1]
	} else if strings.TrimSpace(named) == "" {
		f.follow = alt(lit("{"), lit("("))
	}
	if between != "" {
		after = strings.ReplaceAll(after, plainCalls[1].ID, plainCalls[0].ID)
		tail := strings.TrimRight(strings.TrimSuffix(between, cutSharedStart(between, after)), whitespace)
		f.tail, f.next, f.close = markup(tail), markup(between[len(tail):]), ending(after[len(tail):])
	}
	return f
}

// ending is the markup at the end of all calls. Its last marker is optional, since that may be the
// token that ends the turn.
func ending(text string) pattern {
	marker := lastMarker.FindString(text)
	return seq(markup(strings.TrimSuffix(text, marker)), usually(lit(marker)))
}

// markup turns a template's text into a pattern, with gaps for whitespace and runs for ids.
func markup(text string) pattern {
	at := idSyntax.FindStringIndex(text)
	if at == nil {
		return loose(text)
	}
	id := callID
	if at[1]-at[0] == 1 {
		id = index
	}
	return seq(loose(text[:at[0]]), id, markup(text[at[1]:]))
}
