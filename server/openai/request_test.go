package openai

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/openai/openai-go/v3"

	"tcserve/chat"
	"tcserve/server/wire"
)

// with returns a small request with more fields, which may replace its messages.
func with(fields string) *strings.Reader {
	return strings.NewReader(`{"messages":[{"role":"user","content":"Hi"}],` + fields + `}`)
}

var (
	schema = chat.MustParseJSON(`{"z":1.50,"a":[]}`)
	named  = `{"type":"function","function":{"name":"f"}}`
)

var accepted = map[string]chat.Request{
	`"model":"m","user":"u","brand_new":[1],"temperature":null,"tools":null`: {Model: "m"},

	`"temperature":0,"top_p":0.9,"top_k":-1,"min_p":0.05`:             {Sampling: chat.Sampling{Temperature: new(0.0), TopP: new(0.9), TopK: new(-1), MinP: new(0.05)}},
	`"presence_penalty":1.5,"frequency_penalty":-2`:                   {Sampling: chat.Sampling{PresencePenalty: new(1.5), FrequencyPenalty: new(-2.0)}},
	`"repeat_penalty":1.1`:                                            {Sampling: chat.Sampling{RepeatPenalty: new(1.1)}},
	`"repetition_penalty":1.2`:                                        {Sampling: chat.Sampling{RepeatPenalty: new(1.2)}},
	`"seed":9007199254740993`:                                         {Sampling: chat.Sampling{Seed: new(int64(9007199254740993))}},
	`"logit_bias":{"7":2.5,"8":false}`:                                {Sampling: chat.Sampling{LogitBias: map[int32]float64{7: 2.5, 8: -100}}},
	`"logit_bias":[[7,-1]]`:                                           {Sampling: chat.Sampling{LogitBias: map[int32]float64{7: -1}}},
	`"seed":-1,"max_tokens":-1,"stop":""`:                             {},
	`"max_tokens":5,"max_completion_tokens":9`:                        {MaxTokens: 9},
	`"max_tokens":1e15`:                                               {MaxTokens: math.MaxInt32},
	`"n_predict":5,"stop":"."`:                                        {MaxTokens: 5, Stop: []string{"."}},
	`"stop":["a","","b"]`:                                             {Stop: []string{"a", "b"}},
	`"logprobs":true,"top_logprobs":20`:                               {Logprobs: true, TopLogprobs: 20},
	`"n":1,"modalities":["text"],"typical_p":1.0,"mirostat":0`:        {},
	`"dry_multiplier":0,"dry_base":2,"repeat_last_n":64,"echo":false`: {},
	`"add_generation_prompt":true,"continue_final_message":false`:     {},

	`"tools":[{"type":"web_search"},{"function":{"name":"f","description":"d","strict":true,"parameters":{"z":1.50,"a":[]}}}]`: {
		Tools: []chat.Tool{{Name: "f", Description: "d", Strict: true, Parameters: schema}},
	},
	`"tools":[` + named + `],"parallel_tool_calls":false,"tool_format":"prompted"`: {Tools: []chat.Tool{{Name: "f"}}, SingleCall: true, PromptTools: true},

	`"tool_choice":"auto"`:     {},
	`"tool_choice":"none"`:     {ToolChoice: chat.ToolChoice{Mode: chat.ToolsNone}},
	`"tool_choice":"required"`: {ToolChoice: chat.ToolChoice{Mode: chat.ToolsRequired}},
	`"tool_choice":` + named:   {ToolChoice: chat.ToolChoice{Mode: chat.ToolsRequired, Names: []string{"f"}}},
	`"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[` + named + `]}}`: {ToolChoice: chat.ToolChoice{Names: []string{"f"}}},
	`"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[]}}`:              {ToolChoice: chat.ToolChoice{Mode: chat.ToolsNone}},

	`"response_format":{"type":"text"},"grammar":"root ::= [a]"`:                                        {Answer: chat.Answer{Grammar: "root ::= [a]"}},
	`"response_format":{"type":"json_object"},"grammar":""`:                                             {Answer: chat.Answer{Schema: wire.AnyObject}},
	`"response_format":{"type":"json_schema","json_schema":{"name":"n","schema":{"z":1.50,"a":[]}}}`:    {Answer: chat.Answer{Schema: schema}},
	`"response_format":{"type":"json_schema","json_schema":{"strict":true,"schema":{"z":1.50,"a":[]}}}`: {Answer: chat.Answer{Schema: schema, Strict: true}},
	`"response_format":{"type":"json_object","schema":{"z":1.50,"a":[]}}`:                               {Answer: chat.Answer{Schema: schema, Strict: true}},
	`"json_schema":{"z":1.50,"a":[]}`:                                                                   {Answer: chat.Answer{Schema: schema, Strict: true}},

	`"reasoning_effort":"xhigh","think":"low"`: {Thinking: chat.Thinking{Effort: chat.EffortXHigh}},
	`"think":"low"`:                                      {Thinking: chat.Thinking{Effort: chat.EffortLow}},
	`"think":false`:                                      {Thinking: chat.Thinking{Enabled: new(false)}},
	`"enable_thinking":true`:                             {Thinking: chat.Thinking{Enabled: new(true)}},
	`"thinking_budget_tokens":0`:                         {Thinking: chat.Thinking{Budget: new(0)}},
	`"reasoning_budget_tokens":-1`:                       {Thinking: chat.Thinking{Budget: new(math.MaxInt32)}},
	`"thinking_token_budget":64`:                         {Thinking: chat.Thinking{Budget: new(64)}},
	`"reasoning":{"effort":"high","max_tokens":9}`:       {Thinking: chat.Thinking{Effort: chat.EffortHigh, Budget: new(9)}},
	`"thinking":{"type":"enabled","budget_tokens":1024}`: {Thinking: chat.Thinking{Enabled: new(true), Budget: new(1024)}},
	`"chat_template_kwargs":{"enable_thinking":false,"x":1}`: {
		Thinking: chat.Thinking{Enabled: new(false)}, TemplateVariables: chat.MustParseJSON(`{"enable_thinking":false,"x":1}`),
	},
}

func TestFields(t *testing.T) {
	for fields, want := range accepted {
		want.Messages = []chat.Message{{Role: chat.User, Text: "Hi"}}
		got, err := DecodeRequest(with(fields))
		if diff := cmp.Diff(&want, got, cmp.AllowUnexported(chat.JSON{})); diff != "" {
			t.Errorf("%s: %v\n%s", fields, err, diff)
		}
	}
}

func TestMessages(t *testing.T) {
	calls := func(arguments string) chat.Message {
		return chat.Message{Role: chat.Assistant, Calls: []chat.Call{{ID: "c", Name: "f", Arguments: arguments}}}
	}
	const calling = `{"role":"assistant","content":null,"tool_calls":[{"id":"c","type":"function","function":{"name":"f"`
	for message, want := range map[string]chat.Message{
		`{"role":"developer","content":"a","name":"n"}`:                                              {Role: chat.Developer, Text: "a", Name: "n"},
		`{"role":"user","content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`:          {Role: chat.User, Text: "a\nb"},
		`{"role":"tool","tool_call_id":"c","content":[{"type":"text","text":"a"}]}`:                  {Role: chat.ToolResult, Text: "a", CallID: "c"},
		`{"role":"function","name":"f","content":null}`:                                              {Role: chat.ToolResult, Name: "f"},
		`{"role":"assistant","content":[{"type":"refusal","refusal":"No."}]}`:                        {Role: chat.Assistant, Text: "No."},
		`{"role":"assistant","reasoning_content":"r","reasoning":"r"}`:                               {Role: chat.Assistant, Reasoning: "r"},
		`{"role":"assistant","reasoning_content":"","reasoning":"r"}`:                                {Role: chat.Assistant, Reasoning: "r"},
		`{"role":"system","content":[{"type":"text","text":"x-anthropic-billing-header: a=1;\nA"}]}`: {Role: chat.System, Text: "A"},

		calling + `,"arguments":"{\"a\": "}}]}`:      calls(`{"a": `),
		calling + `,"arguments":{"z":1.0,"a":2}}}]}`: calls(`{"z":1.0,"a":2}`),
		calling + `}}]}`: calls("{}"),
	} {
		got, err := DecodeRequest(with(`"messages":[` + message + `]`))
		if err != nil {
			t.Errorf("%s: %v", message, err)
		} else if diff := cmp.Diff([]chat.Message{want}, got.Messages); diff != "" {
			t.Errorf("%s: %s", message, diff)
		}
	}
}

var refused = map[string]string{
	`"messages":null`:                                                     "messages",
	`"messages":[]`:                                                       "messages",
	`"messages":["Hi"]`:                                                   "messages[0]",
	`"messages":[null]`:                                                   "messages[0]",
	`"messages":[{"content":"a"}]`:                                        "messages[0].role",
	`"messages":[{"role":"robot","content":"a"}]`:                         "messages[0].role",
	`"messages":[{"role":"user"}]`:                                        "messages[0].content",
	`"messages":[{"role":"user","content":7}]`:                            "messages[0].content",
	`"messages":[{"role":"assistant","audio":{}}]`:                        "messages[0].audio",
	`"messages":[{"role":"assistant","tool_calls":[{"function":{}}]}]`:    "messages[0].tool_calls[0].function.name",
	`"messages":[{"role":"user","content":[{"type":"image_url"}]}]`:       "messages[0].content[0]",
	`"messages":[{"role":"user","content":[{"type":"input_audio"}]}]`:     "messages[0].content[0]",
	`"messages":[{"role":"user","content":[{"type":"text","text":[1]}]}]`: "messages[0].content[0].text",

	`"tools":{}`:     "tools",
	`"tools":[null]`: "tools[0].function",
	`"tools":[{"type":"function","name":"f"}]`:                                              "tools[0].function",
	`"tools":[{"type":"custom","custom":{"name":"f"}}]`:                                     "tools[0].type",
	`"tools":[{"type":"fuction","function":{}}]`:                                            "tools[0].type",
	`"tools":[{"function":{"name":"f","parameters":"x"}}]`:                                  "tools[0].function.parameters",
	`"tool_choice":"f"`:                                                                     "tool_choice",
	`"tool_choice":{"type":"custom"}`:                                                       "tool_choice.type",
	`"tool_choice":{"type":"function"}`:                                                     "tool_choice.function",
	`"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"required","tools":[]}}`: "tool_choice.allowed_tools.tools",

	`"response_format":{"type":"yaml"}`:                         "response_format.type",
	`"response_format":{"type":"json_schema"}`:                  "response_format.json_schema",
	`"response_format":{"type":"json_schema","json_schema":{}}`: "response_format.json_schema.schema",
	`"response_format":{"type":"json_object"},"grammar":"x"`:    "grammar",
	`"response_format":{"type":"json_object"},"json_schema":{}`: "json_schema",
	`"chat_template_kwargs":{"enable_thinking":"no"}`:           `chat_template_kwargs["enable_thinking"]`,
	`"stream_options":{"include_usage":1}`:                      "stream_options.include_usage",
	`"logit_bias":{"7":101}`:                                    `logit_bias["7"]`,
	`"logit_bias":[[7]]`:                                        "logit_bias[0]",
	`"stop":[1]`:                                                "stop[0]",
	`"repeat_penalty":1.1,"repeat_last_n":9`:                    "repeat_last_n",
}

// refusedAlone lists fields that are themselves the one at fault.
var refusedAlone = []string{
	`"model":1`, `"stream":"yes"`, `"temperature":2.1`, `"temperature":-1`, `"temperature":"1"`, `"top_p":1.1`, `"top_k":1.5`,
	`"min_p":-0.1`, `"seed":1e30`, `"presence_penalty":3`, `"frequency_penalty":-3`, `"repetition_penalty":0`,
	`"max_tokens":0`, `"max_completion_tokens":-2`, `"stop":1`, `"logit_bias":{"a":1}`, `"logit_bias":{"-1":1}`,
	`"top_logprobs":1`, `"top_logprobs":21`, `"reasoning_effort":"huge"`, `"think":1`, `"thinking_token_budget":-2`,
	`"chat_template_kwargs":[]`, `"tool_format":"xml"`, `"parallel_tool_calls":0`,
	`"n":2`, `"n":0`, `"audio":{}`, `"modalities":["text","audio"]`, `"functions":[{}]`, `"web_search_options":{}`, `"verbosity":"low"`,
	`"typical_p":0.9`, `"mirostat":2`, `"dry_multiplier":0.8`, `"xtc_probability":0.5`, `"top_n_sigma":1`, `"ignore_eos":true`,
	`"guided_regex":"a"`, `"min_tokens":5`, `"chat_template":"x"`, `"add_generation_prompt":false`, `"continue_final_message":true`,
}

func TestRefusalNamesTheField_R01(t *testing.T) {
	check := func(fields, want string) {
		_, err := DecodeRequest(with(fields))
		e, ok := errors.AsType[*chat.Error](err)
		if !ok || e.Kind != chat.Invalid || e.Field != want || !strings.HasPrefix(e.Message, want+": ") {
			t.Errorf("%s gave %v, want a fault in %s", fields, err, want)
		}
	}
	for fields, want := range refused {
		check(fields, want)
	}
	for _, field := range refusedAlone {
		check(field, strings.Split(field, `"`)[1])
	}
}

// A field that a newer SDK adds fails here until someone decides what it means.
func TestEverySDKFieldIsKnown(t *testing.T) {
	for field := range reflect.TypeFor[sdk.ChatCompletionNewParams]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || slices.Contains(inconsequential, name) {
			continue
		}
		if _, err := DecodeRequest(with(`"` + name + `":[[["nonsense"]]]`)); err == nil {
			t.Errorf("%s is neither read, refused nor listed as inconsequential", name)
		}
	}
}
