package server_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/server"
)

const (
	messagesPath  = "/v1/messages"
	responsesPath = "/v1/responses"
	geminiPath    = "/v1beta/models/any:generateContent"
	ollamaPath    = "/api/chat"
	generatePath  = "/api/generate"
	textPath      = "/v1/completions"

	noImage = "[image omitted: this model reads only text]"
	// carrier holds the thought " hm?>". It must stay readable: clients keep carriers on disk.
	carrier = "dGNzZXJ2ZTE6IGhtPz4="
)

// translations pair a body with an outline of what the backend gets, or with part of a refusal.
// Bodies use single quotes for double ones.
var translations = []struct{ name, path, body, want string }{
	{"a tool's image in the next message", completions,
		`{'messages':[{'role':'tool','content':'a'},{'role':'user','content':[{'type':'image_url','image_url':{}}]}]}`, "tool: a | user: " + noImage},
	{"text parts", completions,
		`{'messages':[{'role':'user','content':[{'type':'text','text':'a. '},{'type':'text','text':'b'},{'type':'text','text':''},{'type':'text','text':'c'}]}]}`, "user: a. b\nc"},
	{"an older image", completions,
		`{'messages':[{'role':'user','content':[{'type':'image_url'}]},{'role':'user','content':'b'}]}`, "user: " + noImage + " | user: b"},
	{"a new image before a reminder", completions,
		`{'messages':[{'role':'user','content':[{'type':'image_url'}]},{'role':'system','content':'b'}]}`, "400 messages[0].content[0]: image input"},

	{"billing block and system messages in place_R29", messagesPath,
		`{'system':[{'type':'text','text':'x-anthropic-billing-header: cch=1b2;'},{'type':'text','text':'S','cache_control':{}}],
		'messages':[{'role':'user','content':[{'type':'text','text':'a'}]},{'role':'system','content':'b'}]}`, "system: S | user: a | system: b | unthinking"},
	{"reminders for one turn", messagesPath,
		`{'messages':[{'role':'user','content':'a'},{'role':'system','content':'old','clear_at':'next_user_message'},{'role':'system','content':'kept','clear_at':'never'},
		{'role':'assistant','content':'b'},{'role':'user','content':'c'},{'role':'system','content':'new','clear_at':'next_user_message'}]}`,
		"user: a | system: kept | assistant: b | user: c | system: new | unthinking"},
	{"results before text", messagesPath,
		`{'messages':[{'role':'user','content':[{'type':'image'},{'type':'tool_result','tool_use_id':'c','is_error':true,'content':[{'type':'image'}]}]}]}`,
		"tool c: Error: " + noImage + " | user: " + noImage + " | unthinking"},
	{"signatures", messagesPath,
		`{'messages':[{'role':'assistant','content':[{'type':'thinking','thinking':'hm?>','signature':'` + carrier + `'},{'type':'text','text':''}]},{'role':'user','content':'a'},
		{'role':'assistant','content':[{'type':'redacted_thinking','data':'x'},{'type':'thinking','thinking':'b','signature':'Zm9yZWlnbg=='},{'type':'thinking','thinking':'c','signature':''}]}],
		'thinking':{'type':'adaptive','display':'omitted'}}`, "assistant ( hm?>):  | user: a | assistant (bc): "},
	{"edits as the model wrote them", messagesPath,
		`{'messages':[{'role':'assistant','content':[{'type':'tool_use','id':'c','name':'Edit','input':{'replace_all':false,'file_path':'a'}},
		{'type':'tool_use','id':'d','name':'Edit','input':{'replace_all':true,'file_path':'a'}}]}]}`,
		`assistant:  [{c Edit {"file_path":"a"}} {d Edit {"file_path":"a","replace_all":true}}] | unthinking`},
	{"documents", messagesPath,
		`{'messages':[{'role':'user','content':[{'type':'document','title':'T','source':{'type':'text','data':'a'}}]}]}`, "user: T\na | unthinking"},
	{"what is said about a source", messagesPath,
		`{'messages':[{'role':'user','content':[{'type':'document','context':'C','source':{'type':'text','data':'a'}},
		{'type':'search_result','title':'T','source':'S','content':[{'type':'text','text':'b'}]}]}]}`, "user: C\na\nT\nS\nb | unthinking"},
	{"deferred tools", messagesPath,
		`{'tools':[{'name':'later','defer_loading':true},{'name':'found','description':'d','input_schema':{},'defer_loading':true},{'name':'search'}],
		'messages':[{'role':'user','content':[{'type':'tool_result','content':[{'type':'tool_reference','tool_name':'found'}]}]}]}`,
		`tool: The tool found can be called now. Its definition: {"name":"found","description":"d","parameters":{}} | unlisted found {} | search null | unthinking`},
	{"deferred tools that the server was to find", messagesPath,
		`{'tools':[{'type':'tool_search_tool_regex_20251119'},{'name':'f','defer_loading':true}],'messages':[{'role':'user','content':'a'}]}`, "user: a | f null | unthinking"},
	{"tools that come and go", messagesPath,
		`{'tools':[{'name':'f'},{'name':'g','defer_loading':true}],'messages':[{'role':'user','content':'a'},{'role':'system','content':[
		{'type':'tool_removal','tool':{'type':'tool_reference','name':'f'}},{'type':'tool_addition','tool':{'type':'tool_reference','name':'g'}},
		{'type':'tool_addition','tool':{'type':'tool_definition','definition':{'name':'h','input_schema':{}}}}]}]}`,
		`user: a | system: The tool f can no longer be called.
The tool g can be called now. Its definition: {"name":"g","description":"","parameters":null}
The tool h can be called now. Its definition: {"name":"h","description":"","parameters":{}} | unlisted g null | unlisted h {} | unthinking`},
	{"a new thread", messagesPath, `{'thread':{'type':'create'},'messages':[{'role':'user','content':'a'}]}`, "user: a | unthinking"},
	{"the end of a thread", messagesPath,
		`{'thread':{'type':'continue','previous_message_id':'m'},'messages':[{'role':'user','content':'a'}]}`, `400 "details":{"error_code":"thread_not_found"}`},
	{"a request to compact", messagesPath, `{'compaction':{},'messages':[{'role':'user','content':'a'}]}`, "400 compaction: is not supported"},
	{"a compacted history", messagesPath,
		`{'messages':[{'role':'assistant','content':[{'type':'compaction','content':'a'}]},{'role':'user','content':'b'}]}`, "assistant: a | user: b | unthinking"},
	{"web search alone", messagesPath, `{'tools':[{'type':'web_search_20250305'}],'messages':[{'role':'user','content':'a'}]}`, "400 tools: web search is not supported"},
	{"a tool that only Claude knows", messagesPath, `{'tools':[{'type':'bash_20250124','name':'bash'}],'messages':[{'role':'user','content':'a'}]}`, "400 tools[0].type: the tool"},
	{"thought only between tools", messagesPath, `{'thinking':{'type':'between_tools'},'messages':[{'role':'user','content':'a'}]}`, "user: a | unthinking"},
	{"an upload", messagesPath, `{'messages':[{'role':'user','content':[{'type':'container_upload'}]}]}`, "400 messages[0].content[0]: file input"},
	{"a title", messagesPath,
		`{'system':'S','messages':[{'role':'user','content':'a'}],'thinking':{'type':'adaptive'},'output_config':{'effort':'high','format':{'schema':{'properties':{'title':{}}}}}}`,
		`system: S | user: a | answer {"properties":{"title":{}}} | unthinking`},
	{"a user's own title", messagesPath,
		`{'messages':[{'role':'user','content':'a'}],'thinking':{'type':'adaptive'},'output_config':{'format':{'schema':{'properties':{'title':{}}}}}}`,
		`user: a | answer {"properties":{"title":{}}}`},

	{"hosted tools_R54", responsesPath, `{'input':'a','tools':[{'type':'web_search'},{'type':'tool_search','execution':'client'}]}`, "user: a"},
	{"one turn from many items", responsesPath,
		`{'input':[{'role':'developer','content':'d'},{'type':'reasoning','summary':[],'encrypted_content':'` + carrier + `'},{'role':'assistant','content':'a'},{'type':'web_search_call'},
		{'type':'function_call','call_id':'c','namespace':'mcp__fs__','name':'ls','arguments':'{'},{'type':'custom_tool_call','call_id':'d','name':'patch','input':'x'},
		{'type':'custom_tool_call_output','call_id':'d','output':'ok'},{'type':'function_call_output','call_id':'c','output':[{'type':'input_image'}]}]}`,
		`developer: d | assistant ( hm?>): a [{c mcp__fs__ls {} {d patch {"input":"x"}}] | tool d: ok | tool c: ` + noImage},
	{"outputs without ids", responsesPath,
		`{'input':[{'type':'function_call_output','name':'g','output':'a'},{'type':'function_call_output','namespace':'n','name':'f','output':'b'}]}`, "tool g: a | tool n__f: b"},
	{"foreign reasoning", responsesPath,
		`{'input':[{'type':'reasoning','summary':[],'encrypted_content':'gAAAA'},{'role':'user','content':'a'},{'type':'reasoning','summary':[{'text':'b'}],'encrypted_content':null}]}`, "user: a | assistant (b): "},
	{"tools in the input", responsesPath, `{'input':[{'type':'additional_tools','tools':[{'type':'function','name':'f'}]},{'role':'user','content':'a'}]}`, "user: a | f null"},
	{"a change of effort", responsesPath,
		`{'reasoning':{'effort':'high'},'input':[{'role':'user','content':'a'},{'type':'configuration_update','reasoning':{'effort':'none'}}]}`, "user: a | no effort"},
	{"a change of tools", responsesPath, `{'input':[{'type':'configuration_update','tools':{}}]}`, "400 input[0].tools: cannot be changed"},
	{"a trigger of compaction", responsesPath, `{'input':[{'role':'user','content':'a'},{'type':'compaction_trigger'}]}`, "400 input[1]: compaction is not supported"},
	{"names that collide", responsesPath,
		`{'input':'a','tools':[{'type':'function','name':'n__f'},{'type':'namespace','name':'n','tools':[{'type':'function','name':'f'}]}]}`, "400 tools[1].tools[0].name: two tools"},
	{"an unknown response", responsesPath, `{'input':'a','previous_response_id':'resp_x'}`, `400 previous_response_id: \"resp_x\" was not found`},
	{"a tool that only OpenAI's models know", responsesPath, `{'input':'a','tools':[{'type':'local_shell'}]}`, "400 tools[0].type: the tool"},
	{"moderation", responsesPath, `{'input':'a','moderation':{}}`, "400 moderation: is not supported"},
	{"background", responsesPath, `{'input':'a','background':true}`, "400 background: is not supported"},

	{"underscores and single values", geminiPath,
		`{'system_instruction':{'parts':{'text':'S'}},'contents':{'parts':{'text':'a'}},'generation_config':{'thinking_config':{'thinking_budget':0}}}`, "system: S | user: a | unthinking"},
	{"a signature alone, and no ids", geminiPath,
		`{'contents':[{'role':'model','parts':[{'functionCall':{'name':'f','args':{'z':1.0}},'thoughtSignature':'` + strings.TrimRight(carrier, "=") + `'},
		{'functionCall':{'name':'g'},'thoughtSignature':'skip_thought_signature_validator'}]},
		{'parts':[{'functionResponse':{'name':'f','response':{'name':'f','content':'a'}}},{'functionResponse':{'name':'g','response':{'error':'b'}}},{'inlineData':{'mimeType':'image/png'}}]}]}`,
		`assistant ( hm?>):  [{ f {"z":1.0}} { g {}}] | tool f: a | tool g: {"error":"b"} | user: ` + noImage},
	{"responses under the model's role", geminiPath,
		`{'contents':[{'role':'model','parts':[{'functionCall':{'name':'f'}}]},{'role':'model','parts':[{'functionResponse':{'name':'f','response':{'output':'a'}}},{'text':'b'}]}]}`,
		"assistant:  [{ f {}}] | tool f: a | assistant: b"},
	{"a call without a role", geminiPath, `{'contents':[{'parts':[{'text':'a'},{'functionCall':{'name':'f'}}]}]}`, "assistant: a [{ f {}}]"},
	{"a result with a name of its own", geminiPath,
		`{'contents':{'parts':{'functionResponse':{'name':'f','response':{'name':'a.txt','content':'b'}}}}}`, `tool f: {"name":"a.txt","content":"b"}`},
	{"OpenAPI schemas", geminiPath,
		`{'contents':[{'parts':[{'text':'a'}]}],'tools':[{'googleSearch':{}},{'functionDeclarations':[{'name':'f','parameters':{'type':'OBJECT','propertyOrdering':['z'],'properties':{
		'type':{'type':'ARRAY','min_items':'1','items':{'type':'INTEGER','enum':['1'],'nullable':true}},'z':{'type':'TYPE_UNSPECIFIED','const':{'type':'KEPT'}}}}}]}]}`,
		`user: a | f {"type":"object","properties":{"z":{"const":{"type":"KEPT"}},"type":{"type":"array","minItems":1,"items":{"type":["integer","null"],"enum":[1,null]}}}}`},
	{"a route", geminiPath,
		`{'contents':[{'parts':[{'text':'a'}]}],'generationConfig':{'responseJsonSchema':{'type':'OBJECT','properties':{'reasoning':{},'model_choice':{}}}}}`,
		`user: a | answer {"type":"object","properties":{"reasoning":{},"model_choice":{}}} | unthinking`},
	{"one of some strings", geminiPath,
		`{'contents':{'parts':{'text':'a'}},'generationConfig':{'responseMimeType':'text/x.enum','responseSchema':{'type':'STRING','enum':['빨강','2\'\n']}}}`,
		`user: a | root ::= "빨강" | "2\"\n"`},
	{"Google Search alone", geminiPath, `{'contents':[{'parts':[{'text':'a'}]}],'tools':[{'googleSearch':{}}]}`, "400 tools: web search is not supported"},
	{"a tool that only Gemini knows", geminiPath, `{'contents':[{'parts':[{'text':'a'}]}],'tools':[{'computer_use':{}}]}`, "400 tools[0].computer_use: the tool"},
	{"several candidates", geminiPath, `{'contents':[{'parts':[{'text':'a'}]}],'generationConfig':{'candidateCount':2}}`, "400 generationConfig.candidateCount"},

	{"schemas and arguments stay whole", ollamaPath,
		`{'tools':[{'function':{'name':'f','parameters':{'properties':{'z':{'$ref':'#'},'a':true}}}}],'format':'','options':{'num_ctx':8,'num_predict':-2},
		'messages':[{'role':'assistant','tool_calls':[{'function':{'name':'f','arguments':{'z':9007199254740993,'a':1.0}}}]},{'role':'tool','tool_name':'f','content':'a','images':['x']}]}`,
		`assistant:  [{ f {"z":9007199254740993,"a":1.0}}] | tool f: a` + "\n" + noImage + ` | f {"properties":{"z":{"$ref":"#"},"a":true}}`},
	{"roles in any case", ollamaPath, `{'messages':[{'role':'User','content':'a'}]}`, "user: a"},
	{"a prompt", generatePath, `{'system':'S','prompt':'a','format':'json','think':false}`, `system: S | user: a | answer {"type":"object"} | unthinking`},
	{"a raw prompt", generatePath, `{'prompt':'a','raw':true}`, "raw {a []}"},
	{"another server's context", generatePath, `{'prompt':'a','context':[1,2]}`, "400 context: must be the whole context"},
	{"a suffix", generatePath, `{'prompt':'a','suffix':'b'}`, "400 suffix: is not supported"},

	{"text", textPath, `{'prompt':['a']}`, "raw {a []}"},
	{"tokens", textPath, `{'prompt':[[1,2]]}`, "raw { [1 2]}"},
	{"a batch", textPath, `{'prompt':['a','b']}`, "400 prompt: must be one prompt"},
}

func doubleQuoted(body string) string { return strings.ReplaceAll(body, "'", `"`) }

func outline(r *chat.Request) string {
	var lines []string
	add := func(when bool, parts ...any) {
		if when {
			lines = append(lines, fmt.Sprint(parts...))
		}
	}
	for _, m := range r.Messages {
		line := strings.TrimSpace(string(m.Role) + " " + m.CallID + m.Name)
		if m.Reasoning != "" {
			line += " (" + m.Reasoning + ")"
		}
		if line += ": " + m.Text; len(m.Calls) > 0 {
			line += fmt.Sprint(" ", m.Calls)
		}
		add(true, line)
	}
	for _, tool := range r.Tools {
		add(true, map[bool]string{true: "unlisted "}[tool.Unlisted], tool.Name, " ", tool.Parameters)
	}
	if r.Raw != nil {
		add(true, "raw ", *r.Raw)
	}
	add(!r.Answer.Schema.IsZero(), "answer ", r.Answer.Schema)
	add(r.Answer.Grammar != "", r.Answer.Grammar)
	add(r.Thinking.Effort == chat.EffortNone, "no effort")
	add(r.Thinking.Enabled != nil && !*r.Thinking.Enabled, "unthinking")
	return strings.Join(lines, " | ")
}

func post(handler http.Handler, path string, body []byte) (w *httptest.ResponseRecorder) {
	defer func() { // As net/http does.
		if cause := recover(); cause != nil && cause != any(http.ErrAbortHandler) {
			panic(cause)
		}
	}()
	w = httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost"+path, bytes.NewReader(body)))
	return w
}

func TestTranslations(t *testing.T) {
	for _, c := range translations {
		t.Run(c.name, func(t *testing.T) {
			backend := says(done(chat.FinishStop))
			got := post(server.New(backend, server.Options{}), c.path, []byte(doubleQuoted(c.body)))
			if cause, refused := strings.CutPrefix(c.want, "400 "); refused || got.Code != 200 {
				if got.Code != 400 || !strings.Contains(got.Body.String(), cause) {
					t.Errorf("got %d %s, want %s", got.Code, got.Body, c.want)
				}
			} else if got := outline(backend.request.Load()); got != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
}

// TestGeminiSchemasKeepTheirMeaning has schemas as Google's Python SDK and the AI SDK write them.
func TestGeminiSchemasKeepTheirMeaning(t *testing.T) {
	for sent, want := range map[string]string{
		`{'type':'OBJECT','any_of':[{'type':'INTEGER'},{'type':'OBJECT'}]}`:            `{'anyOf':[{'type':'integer'},{'type':'object'}]}`,
		`{'type':'OBJECT','any_of':[{'required':['a']},{'type':'OBJECT'}]}`:            `{'type':'object','anyOf':[{'required':['a']},{'type':'object'}]}`,
		`{'type':'boolean','enum':['true']}`:                                           `{'type':'boolean','enum':[true]}`,
		`{'type':'number','enum':['1e-7']}`:                                            `{'type':'number','enum':[1e-7]}`,
		`{'type':'string','enum':['true','1']}`:                                        `{'type':'string','enum':['true','1']}`,
		`{'nullable':true,'oneOf':[{'type':'string'}]}`:                                `{'oneOf':[{'type':'string'}],'nullable':true}`,
		`{'nullable':true,'type':'string','const':'a'}`:                                `{'type':'string','const':'a','nullable':true}`,
		`{'additional_properties':{'type':'STRING'}}`:                                  `{'additionalProperties':{'type':'string'}}`,
		`{'items':{'ref':'#/defs/a','nullable':true},'defs':{'a':{'min_length':'1'}}}`: `{'items':{'$ref':'#/defs/a','nullable':true},'defs':{'a':{'minLength':1}}}`,
	} {
		backend := says(done(chat.FinishStop))
		post(server.New(backend, server.Options{}), geminiPath, []byte(doubleQuoted(`{'contents':{'parts':{'text':'a'}},'generationConfig':{'responseSchema':`+sent+`}}`)))
		same(t, backend.request.Load().Answer.Schema.String(), doubleQuoted(want))
	}
}

func TestRefusalsNameTheFieldThatWasSent(t *testing.T) {
	const (
		user   = `'messages':[{'role':'user','content':'a'}]`
		parts  = `'contents':{'parts':{'text':'a'}}`
		schema = "tools[0].function.parameters"
	)
	for _, c := range []struct{ path, fields, known, sent string }{
		{completions, user + `,'tools':[{'type':'web_search'},{'function':{'name':'f'}}]`, schema, "tools[1].function.parameters"},
		{completions, user + `,'json_schema':{}`, "response_format", "json_schema"},
		{completions, user, "grammar", "grammar"},
		{textPath, `'prompt':'a'`, "messages", "prompt"},
		{responsesPath, `'input':'a'`, "messages", "input"},
		{responsesPath, `'input':'a'`, "response_format", "text.format"},
		{responsesPath, `'input':'a','tools':[{'type':'namespace','name':'n','tools':[{'type':'function','name':'f'}]}]`, schema, "tools[0].tools[0].parameters"},
		{responsesPath, `'input':'a','tools':[{'type':'mcp'},{'type':'custom','name':'f'}]`, "tools[0].format", "tools[1].format"},
		{messagesPath, user + `,'tools':[{'name':'g','defer_loading':true},{'name':'f'}]`, schema, "tools[1].input_schema"},
		{messagesPath, user + `,'tools':[{'name':'f'},{'name':'f'}]`, "tools[1].function.name", "tools[1].name"},
		{messagesPath + "/count_tokens", user + `,'output_config':{'format':{'schema':{}}}`, "response_format", "output_config.format"},
		{geminiPath, parts, "messages", "contents"},
		{geminiPath, parts, "tool_choice", "toolConfig.functionCallingConfig"},
		{geminiPath, parts + `,'generation_config':{'response_schema':{}}`, "response_format", "generation_config.response_schema"},
		{geminiPath, parts + `,'tools':[{'functionDeclarations':[{'name':'f','parameters':{}}]}]`, schema, "tools[0].functionDeclarations[0].parameters"},
		{ollamaPath, user, "response_format", "format"},
		{generatePath, `'prompt':'a'`, "logit_bias", "options.logit_bias"},
	} {
		got := post(server.New(&fake{refusal: chat.Invalidf(c.known, "is bad")}, server.Options{}), c.path, []byte(doubleQuoted("{"+c.fields+"}")))
		if !strings.Contains(got.Body.String(), `"`+c.sent+`: is bad"`) {
			t.Errorf("%s of %s: got %s, want %s", c.known, c.path, got.Body, c.sent)
		}
	}
}
