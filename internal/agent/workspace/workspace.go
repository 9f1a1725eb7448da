// Package workspace provides the built-in tools, which work in one directory.
//
// A path is resolved, through every symbolic link, before its risks are judged, and the resolved path
// is what is shown and used. Nothing of a secret or outside file's content reaches the model without
// an approval, not even through an error.
package workspace

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"tcserve/chat"
	"tcserve/internal/agent/tool"
)

// A Workspace is a directory, and what the model has read.
type Workspace struct {
	// KeptEnv names the variables that commands get although they look like secrets.
	KeptEnv []string

	root    string
	timeout time.Duration
	ledger  ledger
	writes  int // How many there have been.
}

// New returns the workspace of a directory. Its commands are ended after the timeout.
func New(dir string, timeout time.Duration) (*Workspace, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	return &Workspace{root: root, timeout: timeout, ledger: ledger{}}, err
}

// Forget is for when the files that were read are no longer in the conversation.
func (w *Workspace) Forget() { clear(w.ledger) }

// Prompt is the system prompt for these tools. It leaves out the directory's path, which small models
// garble, and which would keep sessions from sharing a cached prompt.
func (w *Workspace) Prompt() string {
	system := map[string]string{"darwin": "macOS", "linux": "Linux"}[runtime.GOOS]
	return fmt.Sprintf(`You work in the user's current directory, on %s. Use tools to do the task yourself, and never guess what a file holds or a command prints.
Write paths as the user does, such as notes.txt, and "." for this directory.
If the task has several steps, make a call for each: to create a script and run it, call write_file and then run_shell.
When the task is done, answer the user's question in their language, with the names and numbers from the results. Do not describe the tools.`, system)
}

// Tools returns the built-in tools.
func (w *Workspace) Tools() []tool.Tool {
	return []tool.Tool{
		{Prepare: w.prepareShell, Tool: declare("run_shell",
			"Run a shell command: to run a program, to rename, copy or delete files, to count lines, or to get the date or facts about this computer.",
			`"command": {"type": "string"}`, `"command"`)},
		{Prepare: w.prepareRead, ReadOnly: true, Tool: declare("read_file",
			"Return the text of a file.",
			`"path": {"type": "string"},
			"offset": {"type": "integer", "minimum": 0, "description": "First line, for a long file"},
			"limit": {"type": "integer", "minimum": 1, "description": "Number of lines"}`, `"path"`)},
		{Prepare: w.prepareWrite, Tool: declare("write_file",
			"Create a file with the given content, or replace all of a file that you have read.",
			`"path": {"type": "string"}, "content": {"type": "string"}`, `"path", "content"`)},
		{Prepare: w.prepareEdit, Tool: declare("edit_file",
			"Change part of a file: replace old_text, which must occur exactly once, with new_text.",
			`"path": {"type": "string"}, "old_text": {"type": "string"}, "new_text": {"type": "string"}`, `"path", "old_text", "new_text"`)},
		{Prepare: w.prepareList, ReadOnly: true, Lines: true, Tool: declare("list_directory",
			"List the files in a directory.",
			`"path": {"type": "string", "description": "Use . for this directory"}`, `"path"`)},
		{Prepare: w.prepareSearch, ReadOnly: true, Lines: true, Tool: declare("search_files",
			"Find which files contain some text. Returns path:line:text for each match.",
			`"pattern": {"type": "string", "description": "Text or regular expression; empty to list the files"},
			"path": {"type": "string", "description": "Use . for this directory"},
			"glob": {"type": "string", "description": "File names to search, such as *.py"}`, `"pattern"`)},
	}
}

func declare(name, description, properties, required string) chat.Tool {
	schema := `{"type": "object", "properties": {` + properties + `}, "required": [` + required + `], "additionalProperties": false}`
	return chat.Tool{Name: name, Description: description, Parameters: chat.MustParseJSON(schema), Strict: true}
}

// count reads a whole number in any of JSON's spellings. An absent one is zero.
func count(value chat.JSON) int {
	n, _ := strconv.ParseFloat(value.Text(), 64) // Out of range, it is infinite.
	return int(min(n, 1<<30))
}
