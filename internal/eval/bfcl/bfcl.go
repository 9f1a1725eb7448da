// Package bfcl reads the single-turn Python cases of the Berkeley Function Calling Leaderboard, as it
// publishes them, and checks arguments by its rules (github.com/ShishirPatil/gorilla).
package bfcl

import (
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/internal/eval/suite"
	"tcserve/internal/textfile"
)

var (
	fileName = regexp.MustCompile(`^BFCL_v\d+_(\w+)\.json(\.gz)?$`)
	// The other categories need more turns, or a checker for Java or JavaScript.
	supported = regexp.MustCompile(`^(live_)?(simple|simple_python|multiple|parallel|parallel_multiple|irrelevance|relevance)$`)
)

// categoryOf returns nothing for a file that is not named as BFCL's are.
func categoryOf(path string) string {
	if match := fileName.FindStringSubmatch(filepath.Base(path)); match != nil {
		return match[1]
	}
	return ""
}

// Holds reports whether a path is for [Load]: a directory, or a file with one of BFCL's names.
func Holds(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || categoryOf(path) != "")
}

// Load reads a file of questions, or all that it can score in a directory. Answers are in the
// possible_answer directory beside them.
func Load(path string) ([]suite.Case, error) {
	if category := categoryOf(path); supported.MatchString(category) {
		return loadCategory(path, category)
	} else if category != "" {
		return nil, fmt.Errorf("%s: only BFCL's single-turn Python categories can be scored", path)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var cases []suite.Case
	for _, entry := range entries {
		file := filepath.Join(path, entry.Name())
		if category := categoryOf(file); supported.MatchString(category) && file == plainOrGzipped(file) {
			more, err := loadCategory(file, category)
			if err != nil {
				return nil, err
			}
			cases = append(cases, more...)
		}
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s has none of BFCL's files, such as BFCL_v4_simple_python.json", path)
	}
	return cases, nil
}

// plainOrGzipped returns the one of a file's two forms to read.
func plainOrGzipped(path string) string {
	plain := strings.TrimSuffix(path, ".gz")
	for _, form := range []string{plain, plain + ".gz"} {
		if _, err := os.Stat(form); err == nil {
			return form
		}
	}
	return path
}

type question struct {
	ID    string `json:"id"`
	Turns [][]struct {
		Role    chat.Role `json:"role"`
		Content string    `json:"content"`
	} `json:"question"`
	Functions []function `json:"function"`
}

type function struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Parameters  chat.JSON `json:"parameters"`
}

type answer struct {
	ID string `json:"id"`
	// Each call is an object whose one key is the function's name.
	Calls []chat.JSON `json:"ground_truth"`
}

func loadCategory(path, category string) (cases []suite.Case, err error) {
	answered := !strings.HasSuffix(category, "relevance")
	answers := map[string][]chat.JSON{}
	if answered {
		if err := eachLine(plainOrGzipped(filepath.Join(filepath.Dir(path), "possible_answer", filepath.Base(path))), func(_ int, a answer) error {
			answers[a.ID] = a.Calls
			return nil
		}); err != nil {
			return nil, err
		}
	}
	err = eachLine(path, func(_ int, q question) (err error) {
		if answered && len(answers[q.ID]) == 0 {
			return fmt.Errorf("possible_answer has no calls for %q", q.ID)
		}
		c := suite.Case{ID: q.ID, Category: category, BFCL: true, AnyCall: !answered && !strings.HasSuffix(category, "irrelevance")}
		if c.Question, err = q.convert(); err != nil {
			return err
		}
		c.Calls, err = q.expect(answers[q.ID])
		cases = append(cases, c)
		return err
	})
	return cases, err
}

func eachLine[T any](path string, use func(int, T) error) error {
	text, err := read(path)
	if err != nil {
		return err
	}
	return suite.EachLine(path, text, use, chat.Lenient)
}

func read(path string) (string, error) {
	if filepath.Ext(path) != ".gz" {
		return textfile.Read(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var text string
	unzipped, err := gzip.NewReader(file)
	if err == nil {
		text, err = textfile.Decode(unzipped)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

func (q question) convert() (converted suite.Question, err error) {
	if len(q.Turns) != 1 || len(q.Turns[0]) == 0 || q.Turns[0][len(q.Turns[0])-1].Role != chat.User {
		return converted, errors.New(`"question" must be one turn that ends with a user's message`)
	}
	for i, m := range q.Turns[0] {
		switch {
		case i == len(q.Turns[0])-1:
			converted.Prompt = m.Content
		case i == 0 && m.Role == chat.System:
			converted.System = m.Content
		default:
			converted.History = append(converted.History, chat.Message{Role: m.Role, Text: m.Content})
		}
	}
	for _, f := range q.Functions {
		converted.Tools = append(converted.Tools, suite.Tool{Tool: chat.Tool{Name: toolName(f.Name), Description: f.Description, Parameters: jsonSchema(f.Parameters)}})
	}
	return converted, nil
}

func (q question) expect(calls []chat.JSON) (expected []suite.Expected, err error) {
	for _, call := range calls {
		i := slices.IndexFunc(q.Functions, func(f function) bool { return !call.Get(f.Name).IsZero() })
		if i < 0 {
			return nil, fmt.Errorf("the answer %s calls a function that is not offered", call)
		}
		f, accepted := q.Functions[i], call.Get(q.Functions[i].Name)
		expected = append(expected, suite.Expected{Name: toolName(f.Name), Arguments: accepted, Check: func(arguments chat.JSON) error {
			return check(f.Parameters, accepted, arguments)
		}})
	}
	return expected, nil
}

// toolName does as BFCL does for OpenAI's API, which allows no dots.
func toolName(function string) string { return strings.ReplaceAll(function, ".", "_") }
