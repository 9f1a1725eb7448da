package parser

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// These cut what a template printed for plainCalls into the markup before each name, between the
// name and the arguments, inside tagged arguments, and after them.
var (
	bracketedCall = regexp.MustCompile(`(?s)^(.*?)zqname[ab](.*?)[{(]\s*"?zqkeya.*?zqvalue[bd].*?[})]`)
	taggedCall    = regexp.MustCompile(`(?s)^(.*?)zqname[ab](.*?)zqkeya(.*?)zqvalue[ac](.*?)zqkeyb.*?zqvalue[bd]`)
	lastMarker    = regexp.MustCompile(`(` + markerSyntax + `)$`)
	idSyntax      = regexp.MustCompile(`zqcallid[ab]|\b[0-2]\b`)

	bareKeyQuote = regexp.MustCompile(`zqkeya:(\S+?)zqvaluea`)
	typedKey     = regexp.MustCompile(`(?s)zqkeyc(.*?)\[\s*1,`)
	// firstTag ends at a closing bracket, or else at whitespace.
	firstTag = regexp.MustCompile(`^(?:.*?[>\p{Pe}\p{Pf}]+|\S+)`)
)

// learn returns formats that might explain the samples: known notations inside their own markup.
func learn(source string, plain, typed sample) []*Format {
	var guesses []*Format
	if first, between, after := split(bracketedCall, plain); first != nil {
		notations := []notation{jsonObject{}, keywordArguments{}}
		if quote := bareKeyQuote.FindStringSubmatch(plain.text); quote != nil && utf8.RuneCountInString(quote[1]) > 1 {
			notations = append(notations, &verbatimSyntax{quote: quote[1]})
		}
		for _, n := range notations {
			guesses = append(guesses, learned(first[1], first[2], between, after, n))
		}
	}
	if f := learnTags(source, plain, typed); f != nil {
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

func learnTags(source string, plain, typed sample) *Format {
	first, between, after := split(taggedCall, plain)
	if first == nil {
		return nil
	}
	open, beforeKey, keyClose, afterValue := first[1], first[2], first[3], first[4]
	closed, keyOpen := splitTags(afterValue, beforeKey, after)
	closer := trim(closed)
	pad, gap, _ := strings.Cut(closed, closer)
	pastCloser := func(text string) string {
		return strings.TrimLeft(strings.TrimPrefix(text, pad+closer), whitespace)
	}
	end := firstTag.FindString(pastCloser(after))
	if keyClose == "" || closer == "" || end == "" {
		return nil
	}
	n := tags{
		keyOpen: lit(keyOpen), keyClose: lit(strings.TrimSuffix(keyClose, pad)),
		pad: pad, closer: lit(closer), between: gap, end: lit(end),
		cdata: strings.Contains(source, cdataOpen),
	}
	if m := typedKey.FindStringSubmatch(typed.text); m != nil && m[1] != keyClose {
		n.typedClose = new(lit(strings.TrimSuffix(m[1], pad)))
	}
	between, after = strings.TrimPrefix(pastCloser(between), end), strings.TrimPrefix(pastCloser(after), end)
	f := learned(open, strings.TrimSuffix(beforeKey, keyOpen), between, after, n)
	f.follow = alt(n.keyOpen, n.end)
	return f
}

// splitTags cuts the markup between two arguments into the part that also follows the last value,
// and the part that also precedes the first key. It prefers to cut before a bracket.
func splitTags(text, beforeFirst, afterLast string) (closed, keyOpen string) {
	for i, c := range text {
		if unicode.IsSpace(c) || !strings.HasPrefix(afterLast, strings.TrimRight(text[:i], whitespace)) || !strings.HasSuffix(beforeFirst, text[i:]) {
			continue
		}
		if closed, keyOpen = text[:i], text[i:]; c == '<' || unicode.In(c, unicode.Ps, unicode.Pi) {
			break
		}
	}
	return closed, keyOpen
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
	if before, after, found := strings.Cut(text, "~"); found {
		return seq(markup(before), lit("~"), markup(after))
	}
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
