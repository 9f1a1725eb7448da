package server_test

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"

	"tcserve/chat"
	"tcserve/server"
)

// These tests run on synctest's clock, so they wait for nothing.

func TestStreamIsNeverSilent_R51(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend := says(25*time.Second, text("A"), 9*time.Second, text("B"), 11*time.Second, done(chat.FinishStop))
		start := time.Now()
		response := serve(t, backend, server.Options{}).open("POST", completions, strings.NewReader(helloStream))
		var got []string
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if data, ok := strings.CutPrefix(lines.Text(), "data: {"); ok {
				delta := chat.MustParseJSON("{" + data).Get("choices").Items()[0].Get("delta")
				got = append(got, time.Since(start).String()+" "+delta.String())
			}
		}
		want := []string{`0s {"role":"assistant"}`, `10s {}`, `20s {}`, `25s {"content":"A"}`, `34s {"content":"B"}`, `44s {"content":""}`, `45s {}`}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestKeepAliveDoesNotEndACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend := says(call("a", "write"), arguments(`{"x":`), time.Minute, arguments(`1}`), callEnd, done(chat.FinishCalls))
		stream := serve(t, backend, server.Options{}).sdk().Chat.Completions.NewStreaming(t.Context(), helloParams)
		var all openai.ChatCompletionAccumulator
		var finished []string
		for stream.Next() {
			all.AddChunk(stream.Current())
			if call, ok := all.JustFinishedToolCall(); ok {
				finished = append(finished, call.Arguments)
			}
		}
		if diff := cmp.Diff([]string{`{"x":1}`}, finished); diff != "" {
			t.Error(diff)
		}
	})
}

func TestKeepAliveOpensNoTextBeforeACallThatHasNone(t *testing.T) {
	for _, field := range []string{`'tool_choice':{'type':'any'}`, `'output_config':{'format':{'schema':{}}}`} {
		synctest.Test(t, func(t *testing.T) {
			s := serve(t, says(11*time.Second, call("c", "f"), callEnd, done(chat.FinishCalls)), server.Options{})
			body := `{'stream':true,'messages':[{'role':'user','content':'a'}],'tools':[{'name':'f'}],` + field + `}`
			events := namedEvents(t, s.send("POST", messagesPath, doubleQuoted(body)).body)
			same(t, []string{events[1].Get("type").Text(), events[2].Get("content_block").Get("type").Text()}, []string{"ping", "tool_use"})
		})
	}
}

func TestLongWholeReplyKeepsItsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, says(text("A"), 6*time.Second, text("B"), 299*time.Second, done(chat.FinishStop)), server.Options{})
		start := time.Now()
		response := s.open("POST", completions, strings.NewReader(hello))
		if waited := time.Since(start); waited != 10*time.Second || response.Header.Get("Content-Type") != "application/json" {
			t.Errorf("got %v after %v", response.Header, waited)
		}
		if body, _ := io.ReadAll(response.Body); !strings.HasPrefix(string(body), strings.Repeat(" ", 30)+"{") {
			t.Errorf("body = %q", body)
		}
		if got, err := s.sdk().Chat.Completions.New(t.Context(), helloParams); err != nil || got.Choices[0].Message.Content != "AB" {
			t.Errorf("the SDK got %+v, %v", got, err)
		}
	})
}

func TestWholeReplyFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy := &chat.Error{Kind: chat.Unavailable, Message: "busy"}
		if got := serve(t, says(text("A"), 9*time.Second, busy), server.Options{}).send("POST", completions, hello); got.status != 503 {
			t.Errorf("quickly: %+v", got)
		}

		late := serve(t, says(11*time.Second, busy), server.Options{})
		body, err := io.ReadAll(late.open("POST", completions, strings.NewReader(hello)).Body)
		if !errors.Is(err, io.ErrUnexpectedEOF) || errorField(t, string(body), "message") != "busy" {
			t.Errorf("late: %q, %v", body, err)
		}
		if got, err := late.sdk().Chat.Completions.New(t.Context(), helloParams); err == nil {
			t.Errorf("late, the SDK got %+v", got)
		}
	})
}

func TestDisconnectStopsTheTurn(t *testing.T) {
	for _, body := range []string{hello, helloStream} {
		synctest.Test(t, func(t *testing.T) {
			backend := says(time.Hour)
			response := serve(t, backend, server.Options{}).open("POST", completions, strings.NewReader(body))
			synctest.Wait()
			before := backend.running.Load()
			_ = response.Body.Close()
			synctest.Wait()
			if after := backend.running.Load(); before != 1 || after != 0 {
				t.Errorf("%s: %d turns ran before and %d after", body, before, after)
			}
		})
	}
}
