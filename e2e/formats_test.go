package e2e

import (
	"strings"
	"testing"

	"tcserve/internal/corpus"
	"tcserve/internal/scripted"
	"tcserve/internal/testmodel"
)

// A family is a template, its model's special tokens, and what the model writes.
type family struct {
	template string
	// The markers are separated by spaces. Those in end finish a turn.
	bos, end, control, tags string
	// call asks for three days of weather in 서울. It and answer stop short of the end of the turn
	// unless that is a token of their own.
	call, answer string
}

const (
	arguments  = `{"city": "서울", "days": 3}`
	hermesCall = "<tool_call>\n{\"name\": \"weather\", \"arguments\": " + arguments + "}\n</tool_call>"
	listCall   = `[{"name": "weather", "arguments": ` + arguments + `}]`
	llamaCall  = `{"name": "weather", "parameters": ` + arguments + `}`

	qwenTags        = "<tool_call> </tool_call> <tool_response> </tool_response> <think> </think>"
	mistralControl  = "[INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_CALLS] [TOOL_RESULTS] [/TOOL_RESULTS] [SYSTEM_PROMPT] [/SYSTEM_PROMPT]"
	llamaBOS        = "<|begin_of_text|>"
	llamaEnd        = "<|eot_id|> <|eom_id|>"
	llamaControl    = "<|start_header_id|> <|end_header_id|> <|python_tag|>"
	graniteControl  = "<|start_of_role|> <|end_of_role|> <|tool_call|>"
	deepSeekBOS     = "<｜begin▁of▁sentence｜>"
	deepSeekEnd     = "<｜end▁of▁sentence｜>"
	deepSeekMarkers = "<｜User｜> <｜Assistant｜> <think> </think> ｜DSML｜ <｜tool▁calls▁begin｜> <｜tool▁calls▁end｜> <｜tool▁call▁begin｜> " +
		"<｜tool▁call▁end｜> <｜tool▁sep｜> <｜tool▁outputs▁begin｜> <｜tool▁outputs▁end｜> <｜tool▁output▁begin｜> <｜tool▁output▁end｜>"
	glmEnd, glmControl = "<|endoftext|> <|user|> <|observation|>", "[gMASK] <sop> <|system|> <|assistant|>"
	glmTags            = qwenTags + " <arg_key> </arg_key> <arg_value> </arg_value>"
)

var families = []family{
	{template: "qwen2.5", end: "<|im_end|>", control: "<|im_start|>", tags: "<tool_call> </tool_call>", call: hermesCall},
	{template: "granite-4.0", end: "<|end_of_text|>", control: graniteControl + " <tool_call> </tool_call>", call: hermesCall},
	{template: "qwen3-coder", end: "<|im_end|>", control: "<|im_start|>", tags: qwenTags, call: tags("weather", "city", "서울", "days", "3")},
	{
		template: "seed-oss", bos: "<seed:bos>", end: "<seed:eos>", tags: "<seed:think> </seed:think> <seed:tool_call> </seed:tool_call>",
		call: "<seed:tool_call>\n<function=weather>\n<parameter=city>서울</parameter>\n<parameter=days>3</parameter>\n</function>\n</seed:tool_call>",
	},
	{template: "mistral-nemo", bos: "<s>", end: "</s>", control: mistralControl, call: "[TOOL_CALLS]" + listCall},
	{
		template: "mistral-small-3.2", bos: "<s>", end: "</s>", control: mistralControl + " [ARGS] [CALL_ID] [TOOL_CONTENT]",
		call: "[TOOL_CALLS]weather[CALL_ID]a1b2c3d4e[ARGS]" + arguments,
	},
	{template: "ministral-3-reasoning", bos: "<s>", end: "</s>", control: mistralControl + " [ARGS] [THINK] [/THINK]", call: "[TOOL_CALLS]weather[ARGS]" + arguments},
	{template: "llama-3.1", bos: llamaBOS, end: llamaEnd, control: llamaControl, call: "<|python_tag|>" + llamaCall + "<|eom_id|>"},
	{template: "llama-3.1", bos: llamaBOS, end: llamaEnd, control: llamaControl, call: llamaCall + "<|eot_id|>"}, // As Llama 3.2 writes it.
	{template: "granite-3.3", end: "<|end_of_text|>", control: graniteControl, call: "<|tool_call|>" + listCall},
	{template: "xlam-qwen", end: "<|im_end|>", control: "<|im_start|>", call: listCall},
	{
		template: "command-r7b-tool-use", bos: "<BOS_TOKEN>", end: "<|END_OF_TURN_TOKEN|>",
		control: "<|START_OF_TURN_TOKEN|> <|USER_TOKEN|> <|CHATBOT_TOKEN|> <|SYSTEM_TOKEN|> <|START_RESPONSE|> <|END_RESPONSE|>",
		tags:    "<|START_THINKING|> <|END_THINKING|> <|START_ACTION|> <|END_ACTION|> <|START_TOOL_RESULT|> <|END_TOOL_RESULT|>",
		call:    "<|START_ACTION|>[\n    {\"tool_call_id\": \"0\", \"tool_name\": \"weather\", \"parameters\": " + arguments + "}\n]<|END_ACTION|>",
		answer:  "<|START_RESPONSE|>Sunny.<|END_RESPONSE|>",
	},
	{
		template: "deepseek-v3", bos: deepSeekBOS, end: deepSeekEnd, tags: deepSeekMarkers,
		call: "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>weather\n```json\n" + arguments + "\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
	},
	{
		template: "deepseek-v3.1", bos: deepSeekBOS, end: deepSeekEnd, tags: deepSeekMarkers,
		call: "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>weather<｜tool▁sep｜>" + arguments + "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
	},
	{
		template: "deepseek-v3.2", bos: deepSeekBOS, end: deepSeekEnd, control: "｜DSML｜", tags: "<｜User｜> <｜Assistant｜> <think> </think>",
		call: "\n\n<｜DSML｜function_calls>\n<｜DSML｜invoke name=\"weather\">\n<｜DSML｜parameter name=\"city\" string=\"true\">서울</｜DSML｜parameter>\n" +
			"<｜DSML｜parameter name=\"days\" string=\"false\">3</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>",
	},
	{
		template: "glm-4.6", end: glmEnd, control: glmControl, tags: glmTags,
		call: "\n<tool_call>weather\n<arg_key>city</arg_key>\n<arg_value>서울</arg_value>\n<arg_key>days</arg_key>\n<arg_value>3</arg_value>\n</tool_call><|observation|>",
	},
	{
		template: "glm-4.7-flash", end: glmEnd, control: glmControl, tags: glmTags,
		call: "<tool_call>weather<arg_key>city</arg_key><arg_value>서울</arg_value><arg_key>days</arg_key><arg_value>3</arg_value></tool_call><|observation|>",
	},
	{
		template: "minimax-m2", bos: "]~!b[", end: "[e~[", control: "]~b]", tags: "<think> </think> <minimax:tool_call> </minimax:tool_call>",
		call: "<minimax:tool_call>\n<invoke name=\"weather\">\n<parameter name=\"city\">서울</parameter>\n<parameter name=\"days\">3</parameter>\n</invoke>\n</minimax:tool_call>",
	},
	{
		template: "kimi-k2", end: "<|im_end|>",
		control: "<|im_user|> <|im_assistant|> <|im_system|> <|im_middle|> <|tool_calls_section_begin|> <|tool_calls_section_end|> " +
			"<|tool_call_begin|> <|tool_call_argument_begin|> <|tool_call_end|>",
		call: "<|tool_calls_section_begin|><|tool_call_begin|>functions.weather:0<|tool_call_argument_begin|>" + arguments + "<|tool_call_end|><|tool_calls_section_end|>",
	},
	{
		template: "gpt-oss", bos: "<|startoftext|>", end: "<|return|> <|call|>", control: "<|start|> <|end|> <|message|> <|channel|> <|constrain|>",
		call:   "<|channel|>commentary to=functions.weather <|constrain|>json<|message|>" + arguments + "<|call|>",
		answer: "<|channel|>final<|message|>Sunny.<|return|>",
	},
	{
		template: "gemma-4-31b", bos: "<bos>", end: "<eos> <turn|> <|tool_response>", control: "<|turn> <|tool> <tool|> <|think|>",
		tags: `<|tool_call> <tool_call|> <tool_response|> <|channel> <channel|> <|"|>`,
		call: `<|tool_call>call:weather{city:<|"|>서울<|"|>,days:3}<tool_call|><|tool_response>`,
	},
	{
		template: "lfm2.5", bos: "<|startoftext|>", end: "<|im_end|>", control: "<|im_start|> <|tool_call_start|> <|tool_call_end|>",
		call: `<|tool_call_start|>[weather(city="서울", days=3)]<|tool_call_end|>`,
	},
	{template: "gemma-3", bos: "<bos>", end: "<eos> <end_of_turn>", control: "<start_of_turn>", call: "<tool_call>" + listCall + "</tool_call>"},
}

func TestEveryFormatMakesARoundTrip(t *testing.T) {
	const question, outcome = "How will it be?", "Clear skies"
	for _, f := range families {
		t.Run(f.template, func(t *testing.T) {
			s := start(t, testmodel.Spec{
				Shape: testmodel.Attention, Template: corpus.Read(t, "templates/templates/"+f.template+".jinja"),
				Markers: &testmodel.Markers{BOS: f.bos, End: strings.Fields(f.end), Control: strings.Fields(f.control), Tags: strings.Fields(f.tags)},
			}, "--ctx-size", "4096")
			if f.answer == "" {
				f.answer = "Sunny."
			}
			s.follow(t, scripted.Script{Replies: []scripted.Reply{{Cue: question, Say: []string{f.call}}, {Cue: outcome, Say: []string{f.answer}}}})

			want, user := call{"weather", `{"city":"서울","days":3}`}, message("user", question)
			s.check(t, withTools.with(fields{"messages": list(user)}), calling(want))
			s.check(t, withTools.with(fields{"messages": list(user, pastCall("reasoning", want.Arguments), result(outcome))}), answer("Sunny."))
		})
	}
}
