package check

import (
	"context"
	"time"

	"tcserve/chat"
)

// A subject is the model that is being checked.
type subject struct {
	server chat.Runner
	model  chat.Model
}

// An answer is a whole reply, with how long it took.
type answer struct {
	chat.Reply
	reading, writing time.Duration // Until the first event, and from then on.
}

// plain returns a request that is answered greedily and without thought, whatever the model's defaults.
func plain(maxTokens int, messages ...chat.Message) *chat.Request {
	return &chat.Request{
		Messages: messages, MaxTokens: maxTokens, Thinking: chat.Thinking{Enabled: new(false)},
		Sampling: chat.Sampling{Temperature: new(0.0), PresencePenalty: new(0.0), FrequencyPenalty: new(0.0), RepeatPenalty: new(1.0)},
	}
}

func user(text string) chat.Message { return chat.Message{Role: chat.User, Text: text} }

func (s subject) ask(ctx context.Context, request *chat.Request) (*answer, error) {
	sent := *request // The server keeps it, and a check may go on to change its own.
	sent.Model = s.model.Name
	turn, err := s.server.Prepare(ctx, &sent)
	if err != nil {
		return nil, err
	}
	a, began := &answer{}, time.Now()
	for event, err := range turn.Run(ctx) {
		if err != nil {
			return nil, err
		}
		if a.Add(event); a.reading == 0 {
			a.reading = time.Since(began)
		}
	}
	a.writing = time.Since(began) - a.reading
	return a, nil
}
