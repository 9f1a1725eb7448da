package mcptools

import (
	"context"
	jsonv1 "encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tcserve/chat"
	"tcserve/internal/agent/tool"
)

// maxName leaves room for a number within OpenAI's 64 characters.
const maxName = 60

var notInName = regexp.MustCompile(`\W`)

// freeName returns server_tool, numbered if another tool has that name.
func freeName(taken []tool.Tool, server, name string) string {
	base := tool.Head(notInName.ReplaceAllString(server+"_"+name, "_"), maxName)
	name = base
	for n := 2; slices.ContainsFunc(taken, func(t tool.Tool) bool { return t.Name == name }); n++ {
		name = fmt.Sprint(base, "_", n)
	}
	return name
}

func (c *connection) adapt(listed *mcp.Tool, name string, timeout time.Duration) tool.Tool {
	schema, err := chat.ParseJSON(encode(listed.InputSchema))
	if err != nil || schema.Kind() != chat.Object {
		schema = chat.MustParseJSON(`{"type": "object"}`)
	}
	return tool.Tool{
		Tool:     chat.Tool{Name: name, Description: listed.Description, Parameters: schema},
		ReadOnly: listed.Annotations != nil && listed.Annotations.ReadOnlyHint,
		Prepare: func(arguments chat.JSON) (tool.Action, error) {
			return tool.Action{
				Approval: tool.Approval{Risks: []tool.Risk{tool.MCP}, Verb: "Call", Subject: name + " " + arguments.String()},
				Run: func(ctx context.Context, _ int) (tool.Output, error) {
					return c.call(ctx, listed.Name, arguments, timeout)
				},
			}, nil
		},
	}
}

// bareNumbers is for the type in which the SDK keeps a number's digits, which would be written as a string.
var bareNumbers = json.MarshalFunc(func(n jsonv1.Number) ([]byte, error) { return []byte(n), nil })

// encode sorts the keys that the SDK has put in maps, so that every session has the same prompt.
func encode(value any) string {
	text, _ := json.Marshal(value, json.Deterministic(true), json.WithMarshalers(bareNumbers), chat.Lenient) // It came from JSON.
	return string(text)
}

func (c *connection) call(ctx context.Context, name string, arguments chat.JSON, timeout time.Duration) (tool.Output, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
	defer cancel()
	var result *mcp.CallToolResult
	answered := make(chan error, 1)
	go func() { // Writing to a server that has stopped reading ignores the context.
		var err error
		result, err = c.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: jsontext.Value(arguments.String())})
		answered <- err
	}()
	var err error
	select {
	case err = <-answered:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return tool.Output{}, fmt.Errorf("MCP server %q: %s", c.name, withoutURLs(err))
	}
	if result.IsError {
		err = errors.New("the tool failed")
	}
	return tool.Output{Text: textOf(result)}, err
}

func textOf(result *mcp.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		text := "[Content that is not text was left out.]"
		switch content := content.(type) {
		case *mcp.TextContent:
			text = content.Text
		case *mcp.ResourceLink:
			text = content.URI
		case *mcp.EmbeddedResource:
			if content.Resource != nil && content.Resource.Text != "" {
				text = content.Resource.Text
			}
		}
		parts = append(parts, text)
	}
	if parts == nil && result.StructuredContent != nil {
		return encode(result.StructuredContent)
	}
	return strings.Join(parts, "\n")
}
