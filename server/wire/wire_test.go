package wire

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tcserve/chat"
)

func read(body string, f func(Field)) error {
	_, err := DecodeRequest(strings.NewReader(body), func(root Field) *chat.Request {
		f(root)
		return &chat.Request{}
	})
	return err
}

func TestBodies(t *testing.T) {
	for body, want := range map[string]string{
		"\uFEFF{\r\n\"a\": \"b\"\r\n}\r\n": "b",
		`{"a":"first","a":"last"}`:         "last",
		`{"a":"cut \ud83d"}`:               "cut \uFFFD",
		"{\"a\":\"\xff\"}":                 "\uFFFD",
		`{"a":null}`:                       "",
	} {
		var got string
		if err := read(body, func(f Field) { got = f.Get("a").Text() }); err != nil || got != want {
			t.Errorf("%q gave %q, %v; want %q", body, got, err, want)
		}
	}
}

func TestBadBodies(t *testing.T) {
	for _, c := range []struct {
		body, want string
		kind       chat.ErrorKind
	}{
		{" \n", "is empty", chat.Invalid},
		{"[]", "must be a JSON object, not an array", chat.Invalid},
		{"null", "must be a JSON object, not null", chat.Invalid},
		{`{"a":[1,]}`, "is not valid JSON", chat.Invalid},
		{`{"a":[{"b":tru}]}`, `at byte 14 in "/a/0/b"`, chat.Invalid},
		{`{"a":`, "unexpected EOF", chat.Invalid},
		{`{} {}`, "after top-level value", chat.Invalid},
		{"\xff\xfe{\x00}\x00", "is UTF-16", chat.Invalid},
		{`{"a":` + strings.Repeat("[", 200_000), "nested more than 256 levels", chat.Invalid},
		{`{"a":[` + strings.Repeat("0,", maxBodyTokens) + "0]}", "more than 1000000", chat.TooLarge},
	} {
		e, ok := errors.AsType[*chat.Error](read(c.body, func(Field) {}))
		if !ok || e.Kind != c.kind || !strings.Contains(e.Message, c.want) || len(e.Message) > 300 {
			t.Errorf("%.20q gave %v, want %q", c.body, e, c.want)
		}
	}
}

func TestFaultsNameTheFirstBadField(t *testing.T) {
	for body, want := range map[string]string{
		`{"list":[{"n":8.0},{"n":1e1}],"pick":"b"}`: "<nil>",
		`{}`:                            "list: is required",
		`{"list":{}}`:                   "list: must be an array, not an object",
		`{"list":[3]}`:                  "list[0]: must be an object, not 3",
		`{"list":[{},{"n":"1"}]}`:       `list[1].n: must be a number, not "1"`,
		`{"list":[{"n":1.5}]}`:          "list[0].n: must be a whole number that fits 64 bits, not 1.5",
		`{"list":[{"n":11},{"n":12}]}`:  "list[0].n: must be from 0 to 10, not 11",
		`{"list":[{"n":1e999}]}`:        "list[0].n: must be from 0 to 10, not 1e999",
		`{"list":[],"pick":"c\n"}`:      `pick: must be one of a, b, not "c\n"`,
		`{"list":[],"map":{"k":"yes"}}`: `map["k"]: must be true or false, not "yes"`,
	} {
		err := read(body, func(f Field) {
			for item := range f.Get("list").Required().Items() {
				item.Get("n").Int(0, 10)
			}
			OneOf(f.Get("pick"), "a", "b")
			for _, value := range f.Get("map").Members() {
				value.Bool()
			}
		})
		if fmt.Sprint(err) != want {
			t.Errorf("%s gave %v, want %s", body, err, want)
		}
	}
}

func TestStopsAreBounded(t *testing.T) {
	for stop, want := range map[string]string{
		`[` + strings.Repeat(`"a",`, maxStops) + `""]`:  "<nil>",
		`[` + strings.Repeat(`"a",`, maxStops) + `"b"]`: "stop: is over the limit of 256 strings",
		`"` + strings.Repeat("a", maxStopBytes+1) + `"`: "stop: is over the limit of 1024 bytes",
	} {
		if err := read(`{"stop":`+stop+`}`, func(f Field) { Stops(f.Get("stop")) }); fmt.Sprint(err) != want {
			t.Errorf("%.20s gave %v, want %s", stop, err, want)
		}
	}
}

func TestLongMessageKeepsItsEnds(t *testing.T) {
	got := explain(chat.Invalidf("tool_choice", "%q is not one of the tools", strings.Repeat("한", 10_000))).Message
	if !regexp.MustCompile(`^tool_choice: "한{300,400}\.\.\.한{300,400}" is not one of the tools$`).MatchString(got) {
		t.Error(got)
	}
}

func captureLog(t *testing.T) *bytes.Buffer {
	var log bytes.Buffer
	old := slog.Default()
	slog.SetDefault(slog.New(slog.NewJSONHandler(&log, nil)))
	clear(ignored.lines)
	t.Cleanup(func() { slog.SetDefault(old) })
	return &log
}

func TestUnknownFieldsAreLoggedOnce(t *testing.T) {
	log := captureLog(t)
	for range 2 {
		err := read(`{"new\n\u001b":1,"unset":null,"known":1,"schema":{"any":1},"list":[{"n":1,"odd":1},{"odd":2}]}`, func(f Field) {
			f.Ignore("known")
			f.Get("schema").Object()
			for item := range f.Get("list").Items() {
				item.Get("n")
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for line := range strings.Lines(log.String()) {
		got = append(got, chat.MustParseJSON(line).Get("msg").Text())
	}
	if diff := cmp.Diff([]string{`ignoring unknown request field "new\n\x1b"`, `ignoring unknown request field "list.odd"`}, got); diff != "" {
		t.Error(diff)
	}
}

func TestMadeUpNamesCannotFillTheLog(t *testing.T) {
	log := captureLog(t)
	for i := range 2 * maxIgnored {
		LogIgnored("field", fmt.Sprint(i, strings.Repeat("é", 10_000)))
	}
	if lines := strings.Count(log.String(), "\n"); lines != maxIgnored || log.Len() > 300*maxIgnored {
		t.Errorf("logged %d lines and %d bytes", lines, log.Len())
	}
}

func TestBillingLineIsDropped_R29(t *testing.T) {
	const line = "x-anthropic-billing-header: cc_version=2.1.358.a3f; cc_entrypoint=cli; cch=1b2c3;"
	user := chat.Message{Role: chat.User, Text: line}
	for system, want := range map[string]string{
		line + "\nBe brief.\n":                       "Be brief.\n",
		line + "\r\n\r\nx=1; is code":                "x=1; is code",
		line + " Be brief.":                          "Be brief.",
		line + "Be brief.":                           "Be brief.",
		strings.TrimSuffix(line, ";") + "\nBe brief": "Be brief",
		"Explain " + line:                            "Explain " + line,
		"":                                           "",
	} {
		got := withoutBillingLine([]chat.Message{{Role: chat.System, Text: system}, user})
		if diff := cmp.Diff([]chat.Message{{Role: chat.System, Text: want}, user}, got); diff != "" {
			t.Errorf("%q: %s", system, diff)
		}
	}
	for _, messages := range [][]chat.Message{{{Role: chat.System, Text: line}, user}, {user}} {
		if diff := cmp.Diff([]chat.Message{user}, withoutBillingLine(messages)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCarrierSurvivesEitherAlphabet(t *testing.T) {
	const thought = "\n???>>>é "
	standard := Carrier(thought)
	for carrier, want := range map[string]string{
		standard: thought,
		strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(standard): thought,
		"":                                 "",
		"Zm9yZWlnbg==":                     "",
		"skip_thought_signature_validator": "",
		Carrier("\xff"):                    "",
	} {
		if got := Carried(newRoot(chat.NewString(carrier))); got != want {
			t.Errorf("%q holds %q, want %q", carrier, got, want)
		}
	}
}
