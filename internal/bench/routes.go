package main

import (
	"maps"
	"strings"
)

type object = map[string]any

// An input is one conversation, which each route spells in its own way.
type input struct {
	messages []message
	tools    []tool
	reply    int // Tokens.
	stream   bool
}

// A route is an interface that can be timed.
type route struct {
	name, path string
	body       func(input) object
	shared     bool // llama-server has it too.
	generates  bool
}

var routes = []route{
	{"Chat Completions", "/v1/chat/completions", chatBody, true, true},
	{"Responses", "/v1/responses", responsesBody, true, true},
	{"Messages", "/v1/messages", messagesBody, true, true},
	{"Gemini", "/v1beta/models/any:generateContent", geminiBody, false, true},
	{"Ollama", "/api/chat", ollamaBody, false, true},
	{"Completions", "/v1/completions", completionsBody, true, true},
	{"Responses, counting", "/v1/responses/input_tokens", responsesBody, true, false},
	{"Messages, counting", "/v1/messages/count_tokens", messagesBody, true, false},
	{"Gemini, counting", "/v1beta/models/any:countTokens", geminiCountBody, false, false},
	{"Tokenize", "/tokenize", func(in input) object { return object{"content": in.text()} }, true, false},
}

func (r route) pathFor(in input) string {
	if in.stream {
		return strings.Replace(r.path, ":generateContent", ":streamGenerateContent?alt=sse", 1)
	}
	return r.path
}

// text is the input for routes that take no messages.
func (in input) text() string {
	lines := []string{encode(in.tools)}
	for _, m := range in.messages {
		lines = append(lines, m.Content)
	}
	return strings.Join(lines, "\n")
}

func (in input) eachTool(spell func(function) object) (tools []object) {
	for _, t := range in.tools {
		tools = append(tools, spell(t.Function))
	}
	return tools
}

// with adds a route's own fields to those that most have. Sampling is random, so that no reply repeats.
func (in input) with(fields object) object {
	body := object{"model": "any", "stream": in.stream, "temperature": 1, "top_k": 40, "chat_template_kwargs": thinking(false)}
	maps.Copy(body, fields)
	return body
}

func (in input) withUsage(fields object) object {
	if in.stream {
		fields["stream_options"] = object{"include_usage": true}
	}
	return in.with(fields)
}

func chatBody(in input) object {
	return in.withUsage(object{"messages": in.messages, "tools": in.tools, "max_tokens": in.reply})
}

// completionsBody leaves out the new message. Raw text does not show where that starts, so the
// servers would resume from different places.
func completionsBody(in input) object {
	in.messages = in.messages[:len(in.messages)-1]
	return in.withUsage(object{"prompt": in.text(), "max_tokens": in.reply})
}

func responsesBody(in input) object {
	var items []object
	for _, m := range in.messages {
		items = append(items, object{"type": "message", "role": m.Role, "content": m.Content})
	}
	tools := in.eachTool(func(f function) object {
		return object{"type": "function", "name": f.Name, "description": f.Description, "parameters": f.Parameters, "strict": false}
	})
	return in.with(object{"input": items, "tools": tools, "max_output_tokens": in.reply, "reasoning": object{"effort": "none"}})
}

func messagesBody(in input) object {
	tools := in.eachTool(func(f function) object {
		return object{"name": f.Name, "description": f.Description, "input_schema": f.Parameters}
	})
	return in.with(object{"messages": in.messages, "tools": tools, "max_tokens": in.reply})
}

func geminiBody(in input) object {
	var contents []object
	for _, m := range in.messages {
		contents = append(contents, object{"role": strings.Replace(m.Role, "assistant", "model", 1), "parts": []object{{"text": m.Content}}})
	}
	tools := in.eachTool(func(f function) object {
		return object{"name": f.Name, "description": f.Description, "parametersJsonSchema": f.Parameters}
	})
	config := object{"temperature": 1, "topK": 40, "maxOutputTokens": in.reply, "thinkingConfig": object{"thinkingBudget": 0}}
	return object{"contents": contents, "tools": []object{{"functionDeclarations": tools}}, "generationConfig": config}
}

func geminiCountBody(in input) object { return object{"generateContentRequest": geminiBody(in)} }

func ollamaBody(in input) object {
	options := object{"temperature": 1, "top_k": 40, "num_predict": in.reply}
	return object{"model": "any", "messages": in.messages, "tools": in.tools, "stream": in.stream, "think": false, "options": options}
}
