package check

import (
	"context"

	"tcserve/chat"
)

// Both are far beyond what a model's logits differ by, so the outcome is the same for every model.
const strongBias, hugePenalty = 60.0, 1000.0

// penalties makes the model repeat one token with a bias, and sees each penalty stop it.
func (s subject) penalties(ctx context.Context) (Result, error) {
	const prompt = "One, two, three, go"
	tokens, err := s.server.Tokenize(ctx, s.model.Name, prompt, chat.TokenizeOptions{})
	if err != nil {
		return Result{}, err
	}
	for _, c := range []struct {
		setting string
		set     func(*chat.Sampling)
		repeats bool
	}{
		{"logit_bias", func(*chat.Sampling) {}, true},
		{"presence_penalty", func(s *chat.Sampling) { s.PresencePenalty = new(hugePenalty) }, false},
		{"frequency_penalty", func(s *chat.Sampling) { s.FrequencyPenalty = new(hugePenalty) }, false},
		{"repeat_penalty", func(s *chat.Sampling) { s.RepeatPenalty = new(hugePenalty) }, false},
	} {
		request := plain(2)
		request.Raw, request.Logprobs = &chat.RawPrompt{Text: prompt}, true
		request.Sampling.LogitBias = map[int32]float64{tokens[len(tokens)-1]: strongBias}
		c.set(&request.Sampling)
		a, err := s.ask(ctx, request)
		if err != nil {
			return Result{}, err
		}
		if repeated := len(a.Logprobs) == 2 && a.Logprobs[0].Token == a.Logprobs[1].Token; repeated != c.repeats {
			return Fail.because("%s had no effect; the model wrote %q", c.setting, a.Message().Text)
		}
	}
	return Pass.because("the presence, frequency and repeat penalties each stop a repetition")
}
