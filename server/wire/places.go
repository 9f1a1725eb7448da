package wire

import (
	"errors"
	"fmt"
	"strings"

	"tcserve/chat"
)

// places maps the backend's names for fields, which are those of Chat Completions, to where this
// request has them.
type places map[place]string

// A place is a field of the request, or else of one of its tools. Tools go by name, since a
// dialect may skip some and gather others from several lists.
type place struct{ tool, field string }

// StandsFor notes that the backend knows this field by another name, and returns the field.
func (f Field) StandsFor(name string) Field {
	f.notes.places[place{field: name}] = f.path
	return f
}

// NoteTool notes where the tool that the backend knows by a name has that name, and its schema or grammar.
func NoteTool(tool string, name, schema Field) {
	name.notes.places[place{tool, "name"}] = name.path
	name.notes.places[place{tool, "schema"}] = schema.path
}

// respell makes a backend's refusal name the field that the client sent.
func (p places) respell(err error, tools []chat.Tool) error {
	refusal, ok := errors.AsType[*chat.Error](err)
	if !ok {
		return err
	}
	path, noted := p[placeOf(refusal.Field, tools)]
	if !noted {
		return err
	}
	respelled := *refusal
	respelled.Field = path
	if cause, named := strings.CutPrefix(refusal.Message, refusal.Field+": "); named {
		respelled.Message = path + ": " + cause
	}
	return &respelled
}

func placeOf(field string, tools []chat.Tool) place {
	var i int
	switch _, err := fmt.Sscanf(field, "tools[%d].", &i); {
	case err != nil || i >= len(tools):
		return place{field: field}
	case strings.HasSuffix(field, ".name"):
		return place{tools[i].Name, "name"}
	default:
		return place{tools[i].Name, "schema"}
	}
}
