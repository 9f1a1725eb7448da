package mcptools

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tcserve/chat"
	"tcserve/internal/agent/tool"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_MCP_SERVER") == "yes" {
		_ = newServer().Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	m.Run()
}

func newServer() *mcp.Server {
	type input struct {
		Text string `json:"text"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "e.cho", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(ctx context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
			switch in.Text {
			case "fail":
				return nil, nil, errors.New("it broke")
			case "hang":
				<-ctx.Done()
			case "crash":
				os.Exit(1)
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Text}}}, nil, nil
		})
	return server
}

func connectTo(t *testing.T, entries string, timeouts Timeouts) ([]tool.Tool, string) {
	t.Helper()
	servers, err := parse(`{"mcpServers": {` + entries + `}}`)
	if err != nil {
		t.Fatal(err)
	}
	tools, closeAll, failures := Connect(t.Context(), servers, nil, timeouts)
	t.Cleanup(closeAll)
	return tools, fmt.Sprint(failures)
}

func echo(t *testing.T, through tool.Tool, text string) string {
	t.Helper()
	action, _ := through.Prepare(chat.MustParseJSON(`{"text": "` + text + `"}`))
	if got := fmt.Sprint(action.Approval.Risks, action.Approval.Subject); got != "[mcp]"+through.Name+` {"text":"`+text+`"}` {
		t.Errorf("the approval is %s", got)
	}
	output, err := action.Run(t.Context(), 100)
	return fmt.Sprint(output.Text, " ", err)
}

var stdio = fmt.Sprintf(`{"command": %q, "env": {"BE_MCP_SERVER": "yes"}}`, os.Args[0])

func TestServersThatFailLeaveTheRest(t *testing.T) {
	t.Setenv("TOKEN", "sesame")
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer() }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			http.Error(w, "who?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	tools, failures := connectTo(t, fmt.Sprintf(`"a-b": %s, "a_b": {"url": %q, "headers": {"Authorization": "Bearer ${TOKEN}"}},
		"keyless": {"url": %[2]q}, "blank": {}, "off": {"disabled": true}, "missing": {"command": "./missing"},
		"crashes": {"command": "sh", "args": ["-c", "echo no config >&2"]}`, stdio, web.URL), Timeouts{time.Minute, time.Minute})
	if len(tools) != 2 || tools[0].Name != "a_b_e_cho" || tools[1].Name != "a_b_e_cho_2" || strings.Count(failures, "left out") != 4 ||
		!strings.Contains(failures, "it said: no config") {
		t.Fatalf("got %v and %s", tools, failures)
	}
	for _, through := range tools {
		if got := echo(t, through, "안녕") + echo(t, through, "fail"); got != "안녕 <nil>it broke the tool failed" {
			t.Error(got)
		}
	}
	if got := echo(t, tools[0], "crash"); !strings.Contains(got, `MCP server "a-b"`) {
		t.Error(got)
	}
}

func TestServersThatHang(t *testing.T) {
	if _, failures := connectTo(t, `"s": {"command": "sleep", "args": ["600"]}`, Timeouts{Start: time.Millisecond}); !strings.Contains(failures, "did not answer") {
		t.Error(failures)
	}
	tools, _ := connectTo(t, `"s": `+stdio, Timeouts{time.Minute, 50 * time.Millisecond})
	if got := echo(t, tools[0], "hang"); !strings.Contains(got, "no answer within") {
		t.Error(got)
	}
}

func TestSecretsReachOnlyWhereTheyAreNamed(t *testing.T) {
	t.Setenv("HF_TOKEN", "hidden")
	t.Setenv("GH_TOKEN", "given")
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer web.Close()
	_, failures := connectTo(t, `"local": {"command": "sh", "args": ["-c", "echo [$HF_TOKEN$MINE ${UNSET:-default}] >&2"], "env": {"MINE": "${env:GH_TOKEN}"}},
		"remote": {"url": "`+web.URL+`/${HF_TOKEN}?key=${HF_TOKEN}"}, "unset": {"command": "true", "args": ["${UNSET}/"]}`, Timeouts{Start: time.Minute})
	if strings.Contains(failures, "hidden") || !strings.Contains(failures, "[given default]") || !strings.Contains(failures, "UNSET is not set") {
		t.Error(failures)
	}
}

func TestConfigurationAsPeopleSaveIt(t *testing.T) {
	const plain = `{"mcpServers": {"s": {"command": "a"}}}`
	for text, want := range map[string]string{
		"\ufeff" + plain + "\r\n": "command a",
		"\xff\xfe" + strings.Join(strings.Split(plain, ""), "\x00") + "\x00": "command a",
		"// Mine.\r\n{\"servers\": {\"s\": {\"Command\": \"a\",},}} // End.": "command a",
		"{\n\"mcpServers\": {\"s\": {\"cwd\": \"C:\\Users\"}}}":              "line 2",
		`{"mcpServers": {"s": {"args": "a"}}}`:                               `server "s": args has the wrong kind of value`,
		"{\"cwd\": \"caf\xe9\"}":                                             "not UTF-8",
		`{}`:                                                                 "mcpServers",
	} {
		path := filepath.Join(t.TempDir(), "mcp.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		servers, err := Load(path)
		got := fmt.Sprint(err)
		if len(servers) == 1 {
			got = "command " + servers[0].Command
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestSlipsInAnEntry(t *testing.T) {
	_, failures := connectTo(t, `"bare": {"command": "sh", "args": ["-c", "echo $0 $PORT $ON >&2", 1.5], "env": {"PORT": 3000, "ON": true}},
		"lost": {"command": "sh", "cwd": "absent"}`, Timeouts{Start: time.Minute})
	if !strings.Contains(failures, "it said: 1.5 3000 true") || !strings.Contains(failures, "cwd: stat absent") {
		t.Error(failures)
	}
}

func TestAStructuredResultKeepsItsNumbers(t *testing.T) {
	const want = `{"id":1234567890123456789,"sizes":[1.5],"zip":"123"}`
	var result mcp.CallToolResult
	if err := result.UnmarshalJSON([]byte(`{"content": [], "structuredContent": ` + want + `}`)); err != nil || textOf(&result) != want {
		t.Errorf("got %s, %v", textOf(&result), err)
	}
}
