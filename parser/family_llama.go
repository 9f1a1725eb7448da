package parser

var llamaName = seq(loose("{~"), rarely(loose(`"type": "function", `)), loose(`"name": "`))

// llama is a bare JSON object, which Llama 3.1 may put after a marker.
var llama = &Format{
	names:  []string{"llama3_json", "llama4_json"},
	marker: "<|python_tag|>",
	open:   seq(rarely(lit("<|python_tag|>")), llamaName),
	named:  alt(loose(`", "parameters": `), jsonArguments), tail: loose("~}"),
	next:       seq(usually(lit(";")), gap(" "), llamaName),
	quotedName: true, arguments: jsonObject{},
}
