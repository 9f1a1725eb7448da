package anthropic

import (
	"context"
	"iter"

	"tcserve/chat"
	"tcserve/server/wire"
)

// onlyWarms reports whether a request asks for no reply, but only that its prompt be cached.
func onlyWarms(body wire.Field) bool {
	limit := body.Get("max_tokens").Int64()
	return limit != nil && *limit == 0
}

// A warmUp is a turn of one token, which it leaves out.
type warmUp struct{ chat.Turn }

func (t warmUp) Run(ctx context.Context) iter.Seq2[chat.Event, error] {
	return func(yield func(chat.Event, error) bool) {
		for e, err := range t.Turn.Run(ctx) {
			if err != nil || e.Kind == chat.Done {
				e.Finish, e.Usage = chat.FinishLength, chat.Usage{Prompt: e.Usage.Prompt, Cached: e.Usage.Cached}
				yield(e, err)
				return
			}
		}
	}
}
