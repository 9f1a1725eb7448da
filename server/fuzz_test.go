package server_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/server"
)

const fullSchema = `{'type':'OBJECT','propertyOrdering':['b'],'required':['a'],'properties':{'a':{'type':'INTEGER','enum':['1'],'nullable':true},
	'b':{'any_of':[{'type':'array','items':{'$ref':'#'},'min_items':'1'}],'nullable':true}}}`

// fullBodies use nearly all that each route reads, so that one change to them reaches any branch.
var fullBodies = []struct{ path, body string }{
	{completions, `{'model':'m','stream':true,'stream_options':{'include_usage':true},'messages':[{'role':'system','content':'x-anthropic-billing-header: a=b;'},
		{'role':'user','name':'n','content':[{'type':'text','text':'a'},{'type':'refusal','refusal':'b'},{'type':'file'}]},
		{'role':'assistant','reasoning':'r','function_call':{'name':'f'},'tool_calls':[{'id':'c','type':'function','function':{'name':'f','arguments':'{}'}}]},
		{'role':'tool','tool_call_id':'c','content':'a'}],'tools':[{'type':'function','function':{'name':'f','strict':true,'parameters':{}}},{'type':'web_search'}],
		'tool_choice':{'type':'allowed_tools','allowed_tools':{'mode':'required','tools':[{'function':{'name':'f'}}]}},'parallel_tool_calls':false,'tool_format':'prompted',
		'response_format':{'type':'json_schema','json_schema':{'schema':{},'strict':true}},'chat_template_kwargs':{'enable_thinking':true},'think':'low',
		'thinking':{'type':'enabled','budget_tokens':-1},'reasoning':{'effort':'low','max_tokens':9},'temperature':1,'top_k':4.0,'seed':1,'logit_bias':{'1':false},
		'max_tokens':9,'stop':['a'],'logprobs':true,'top_logprobs':2,'n':1,'modalities':['text'],'repeat_last_n':1,'continue_final_message':false}`},
	{completions, `{'messages':[{'role':'assistant','content':'a'}],'grammar':'root ::= [a]','tool_choice':{'type':'function','function':{'name':'f'}},'logit_bias':[[1,2]],'stop':'a'}`},
	{textPath, `{'prompt':[[1]],'stream':true,'stream_options':{'include_usage':true},'logprobs':1,'max_tokens':-1,'json_schema':{},'suffix':''}`},
	{responsesPath, `{'stream':true,'instructions':'i','store':true,'metadata':{},'include':['message.output_text.logprobs'],'top_logprobs':1,'max_output_tokens':9,
		'tools':[{'type':'namespace','name':'n','description':'d','tools':[{'type':'function','name':'f','parameters':{},'strict':true}]},
		{'type':'custom','name':'clock','format':{'type':'grammar','syntax':'regex','definition':'a'}}],
		'tool_choice':{'type':'allowed_tools','mode':'auto','tools':[{'type':'function','namespace':'n','name':'f'},{'type':'mcp'}]},
		'text':{'format':{'type':'json_schema','schema':{}}},'reasoning':{'effort':'low'},
		'input':[{'role':'user','content':[{'type':'input_text','text':'a'}]},{'type':'reasoning','content':[{'text':'r'}]},{'type':'function_call_output','output':'a'}]}`},
	{responsesPath + "/input_tokens", `{'input':[{'role':'user','content':[{'type':'input_file'}]}],'tool_choice':{'type':'custom','name':'f'},'text':{'format':{'type':'json_object'}}}`},
	{messagesPath, `{'stream':true,'max_tokens':9,'system':[{'type':'text','text':'s'}],'stop_sequences':['a'],'thinking':{'type':'enabled','budget_tokens':9},
		'output_config':{'effort':'low','format':{'type':'json_schema','schema':{}}},'tool_choice':{'type':'tool','name':'f','disable_parallel_tool_use':true},
		'tools':[{'name':'f','input_schema':{},'strict':true,'defer_loading':true},{'type':'web_search_1'}],'mcp_servers':[],'safeguards':[],
		'messages':[{'role':'assistant','content':'a'},{'role':'user','content':[{'type':'search_result','title':'t','content':[{'type':'text','text':'a'}]},
		{'type':'document','source':{'type':'content','content':[{'type':'text','text':'a'}]}},{'type':'tool_reference','tool_name':'f'}]}]}`},
	{messagesPath + "/count_tokens", `{'tool_choice':{'type':'any'},'messages':[{'role':'user','content':[{'type':'document','source':{'type':'url'}}]}]}`},
	{"/v1beta/models/any:streamGenerateContent?alt=sse", `{'systemInstruction':'s','contents':[{'role':'model','parts':[{'text':'r','thought':true},{'text':'a'}]},
		{'role':'user','parts':[{'functionResponse':{'id':'c','response':{'output':1},'parts':[{'fileData':{'mimeType':'a/b'}}]}}]}],
		'tools':[{'functionDeclarations':[{'name':'f','parametersJsonSchema':` + fullSchema + `}]}],
		'toolConfig':{'functionCallingConfig':{'mode':'validated','allowedFunctionNames':['f']}},'generationConfig':{'responseMimeType':'application/json',
		'responseModalities':['TEXT'],'thinkingConfig':{'thinkingLevel':'LOW','includeThoughts':true},'topK':1,'stopSequences':['a'],'responseLogprobs':true}}`},
	{"/v1beta/models/any:countTokens", `{'generateContentRequest':{'contents':[{'parts':[{'text':'a'}]}],'generationConfig':{'responseSchema':` + fullSchema + `}}}`},
	{ollamaPath, `{'stream':false,'think':true,'format':{},'logprobs':true,'tool_choice':'required','options':{'num_predict':9,'stop':['a'],'repeat_penalty':1},
		'messages':[{'role':'assistant','thinking':'r','content':'a'}]}`},
	{generatePath, `{'prompt':'a','images':[],'context':[],'template':'','keep_alive':'5m'}`},
	{generatePath, `{'model':'m'}`},
	{"/api/show", `{'model':'m'}`},
	{"/tokenize", `{'content':'é','with_pieces':true,'add_special':true,'parse_special':false}`},
	{"/detokenize", `{'tokens':[1]}`},
}

// A sample is a request to start from.
type sample struct{ path, body string }

func samples() (all []sample) {
	for _, c := range fullBodies {
		all = append(all, sample{c.path, doubleQuoted(c.body)})
	}
	for _, c := range translations {
		all = append(all, sample{c.path, doubleQuoted(c.body)})
	}
	return all
}

func talkativeHandler() http.Handler {
	return server.New(says(slices.Concat(scored[:2], lookingUp)...), server.Options{})
}

// FuzzRequests sends a body to one sample's route. Changed bytes seldom leave a body valid, so it
// also sends the sample itself with the input, as JSON or else as a string, at one of its places.
func FuzzRequests(f *testing.F) {
	all, handler := samples(), talkativeHandler()
	for i, s := range all {
		f.Add(uint(i), uint(i), s.body)
	}
	f.Fuzz(func(t *testing.T, which, place uint, input string) {
		s := all[which%uint(len(all))]
		checkAnswered(t, handler, s.path, input)
		graft, err := chat.ParseJSON(input)
		if err != nil {
			graft = chat.NewString(input)
		}
		places := placesIn(chat.MustParseJSON(s.body))
		checkAnswered(t, handler, s.path, places[place%uint(len(places))](graft).String())
	})
}

// checkAnswered wants a reply that did not fail, or a refusal that says what is wrong.
func checkAnswered(t *testing.T, handler http.Handler, path, body string) {
	t.Helper()
	got := post(handler, path, []byte(body))
	reply, _ := chat.ParseJSON(got.Body.String())
	refused := got.Code == 400 && !reply.Get("error").IsZero() && got.Body.Len() < 4096
	if !refused && (got.Code != 200 || strings.Contains(got.Body.String(), "the server hit a bug")) {
		t.Errorf("%s %s: %d %s", path, body, got.Code, got.Body)
	}
}

func TestFullBodiesAreAccepted(t *testing.T) {
	for _, c := range fullBodies {
		if got := post(talkativeHandler(), c.path, []byte(doubleQuoted(c.body))); got.Code != 200 {
			t.Errorf("%s: %d %s", c.path, got.Code, got.Body)
		}
	}
}

func TestAnyValueInAnyPlaceIsAnswered(t *testing.T) {
	handler, oddities := talkativeHandler(), chat.MustParseJSON(`[null, true, -1, 1e999, "", "x", [], [null], [[]], {}, [{}]]`).Items()
	for _, s := range samples() {
		for _, put := range placesIn(chat.MustParseJSON(s.body)) {
			for _, odd := range oddities {
				checkAnswered(t, handler, s.path, put(odd).String())
			}
		}
	}
}

// placesIn returns, for each place in a value, the function that puts another value there.
func placesIn(value chat.JSON) []func(chat.JSON) chat.JSON {
	places := []func(chat.JSON) chat.JSON{func(other chat.JSON) chat.JSON { return other }}
	for _, m := range value.Members() {
		for _, put := range placesIn(m.Value) {
			places = append(places, func(other chat.JSON) chat.JSON { return value.With(m.Key, put(other)) })
		}
	}
	for i, item := range value.Items() {
		for _, put := range placesIn(item) {
			places = append(places, func(other chat.JSON) chat.JSON {
				return chat.NewArray(slices.Replace(slices.Clone(value.Items()), i, i+1, put(other))...)
			})
		}
	}
	return places
}
