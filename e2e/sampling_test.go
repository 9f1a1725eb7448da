package e2e

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tcserve/internal/testmodel"
)

// letterID returns the id of a letter's token in SmolLM2's vocabulary, which the random models use.
func letterID(letter byte) string { return strconv.Itoa(int(letter-'!') + 17) }

// closeRace leaves a model that is scripted to say "at" two ways to do so. The script gives the
// token "at" a logit of 100 and its prefix "a" 41, so this bias puts "a" exactly 1 behind.
var closeRace = fields{"logit_bias": map[string]int{letterID('a'): 58, letterID('t'): 35}, "logprobs": true}

// race returns the tokens in which the model says "at" so many times.
func race(t *testing.T, s *server, times int, settings fields) string {
	t.Helper()
	var tokens []string
	for _, l := range s.say(t, slices.Repeat([]string{"at"}, times)...).complete(t, closeRace.with(settings)).Choices[0].Logprobs.Content {
		tokens = append(tokens, l.Token)
	}
	return strings.Join(tokens, " ")
}

func TestPenaltiesAndBias_R01(t *testing.T) {
	for _, c := range []struct {
		settings fields
		want     string
	}{
		{fields{}, "at at at at at at"},
		{fields{"presence_penalty": 0.9}, "at at at at at at"},
		{fields{"presence_penalty": 1.5}, "at a t at at at at"},
		{fields{"frequency_penalty": 0.4}, "at at at a t at a t"},
		{fields{"repeat_penalty": 1.1}, "at a t"},
		{fields{"repetition_penalty": 1.1}, "at a t"},
		{fields{"logit_bias": map[string]int{letterID('a'): 60, letterID('t'): 35}}, "a t a t a t a t a t a t"},
	} {
		if got := race(t, hybrid(t), strings.Count(c.want, "t"), c.settings); got != c.want {
			t.Errorf("%v gave %q, want %q", c.settings, got, c.want)
		}
	}
}

func TestBiasCanBanAToken(t *testing.T) {
	request := fields{"grammar": `root ::= "x" | "y"`, "logit_bias": map[string]int{letterID('x'): -100}}
	hybrid(t).say(t, "x").check(t, request, answer("y"))
}

var unfiltered = fields{"temperature": 1, "top_k": 0, "top_p": 1, "min_p": 0, "seed": 1}

// underdogShare returns how often the less likely token wins the race.
func underdogShare(t *testing.T, s *server, settings fields) float64 {
	t.Helper()
	const draws = 200
	return float64(strings.Count(race(t, s, draws, settings), "a t")) / draws
}

func TestSamplers_R01(t *testing.T) {
	share := func(temperature float64) float64 { return 1 / (1 + math.Exp(1/temperature)) }
	for _, c := range []struct {
		settings fields
		want     float64
	}{
		{fields{}, share(1)},
		{fields{"temperature": 0.4}, share(0.4)},
		{fields{"temperature": 0}, 0},
		{fields{"top_k": 1}, 0},
		{fields{"top_k": 2}, share(1)},
		{fields{"top_p": 0.7}, 0},
		{fields{"top_p": 0.8}, share(1)},
		{fields{"min_p": 0.4}, 0},
		{fields{"min_p": 0.3}, share(1)},
	} {
		// The seed is fixed, and the margin is three standard deviations.
		if got := underdogShare(t, hybrid(t), unfiltered.with(c.settings)); math.Abs(got-c.want) > 3*math.Sqrt(c.want*(1-c.want)/200) {
			t.Errorf("%v: the share is %.2f, want %.2f", c.settings, got, c.want)
		}
	}
}

func TestSeedDecidesTheDraws(t *testing.T) {
	draw := func(seed any) string { return race(t, hybrid(t), 80, unfiltered.with(fields{"seed": seed})) }
	first, unseeded := draw(7), draw(nil)
	if draw(7) != first || draw(8) == first || draw(nil) == unseeded {
		t.Error("replies must be equal exactly when their seeds are")
	}
}

func TestDefaultsComeFromTheModel(t *testing.T) {
	s := start(t, testmodel.Spec{Shape: testmodel.Hybrid, Metadata: map[string]any{"general.sampling.top_k": 1}}, "--ctx-size", "1024")
	if own, asked := underdogShare(t, s, unfiltered.with(fields{"top_k": nil})), underdogShare(t, s, unfiltered); own != 0 || asked == 0 {
		t.Errorf("the share is %.2f with the model's top_k, and %.2f with the request's", own, asked)
	}
}

func TestPenaltiesStayOutOfArguments(t *testing.T) {
	const prose, text = "Now alpha beta", "Now alpha beta alpha beta alpha beta"
	s, want := hybrid(t).say(t, prose+tags("write", "text", text)), reply{Text: prose, Calls: []call{writing(text)}, Finish: "tool_calls"}
	// A penalised token would lose to its own prefix, so that the same text took more tokens.
	plain := s.check(t, withTools, want)
	penalised := s.check(t, withTools.with(fields{"repeat_penalty": 50, "presence_penalty": 2, "frequency_penalty": 2}), want)
	if plain.Completion != penalised.Completion {
		t.Errorf("%d tokens became %d", plain.Completion, penalised.Completion)
	}
}

func TestLogprobsPrecedeTheBias(t *testing.T) {
	request := closeRace.with(thinking).with(fields{"top_logprobs": 2, "logit_bias": map[string]int{letterID('a'): 30}})
	got := hybrid(t).say(t, "Hm."+thenAnswer, "at", "서").complete(t, request).Choices[0].Logprobs.Content
	var text []byte
	for _, l := range got {
		for _, b := range l.Bytes {
			text = append(text, byte(b))
		}
	}
	if string(text) != "at서" {
		t.Fatalf("the tokens spell %q, not the answer", text)
	}
	top := got[0].TopLogprobs
	if len(top) != 2 || top[0].Token != "at" || top[1].Token != "a" || math.Abs(got[0].Logprob)+math.Abs(top[1].Logprob+59) > 1e-3 {
		t.Errorf("got %s", got[0].RawJSON())
	}
}

func TestStop(t *testing.T) {
	stop := fields{"stop": []string{"never", "o thr"}}
	play(t, []scene{
		{"across tokens", stop, "one two three", answer("one tw")},
		{"only begun", stop, "one two th", answer("one two th")},
		{"as a string", fields{"stop": "\n"}, "one\ntwo", answer("one")},
		{"not in a thought", stop.with(thinking), "never" + thenAnswer + "one", answer("one").after("never")},
		{"not in arguments", stop.with(withTools), tags("write", "text", "never"), calling(writing("never"))},
		{"max_tokens", fields{"max_tokens": 2}, "one two three", reply{Text: "one two", Finish: "length"}},
		{"max_completion_tokens", fields{"max_completion_tokens": 1}, "one two three", reply{Text: "one", Finish: "length"}},
	})
}
