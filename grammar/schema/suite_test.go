package schema_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
	"tcserve/internal/corpus"
)

var update = flag.Bool("update", false, "rewrite testdata/suite.txt")

// A score counts how the schemas of some groups fared.
type score struct {
	exact, loosened, refused int // Schemas. One that is rightly found unsatisfiable is exact.
	instances                int
	validRefused             int
	passing                  int // Exact schemas that take all of their valid instances.
}

// add scores a group, and fails the test if an invalid instance gets past an exact grammar.
func (sc *score) add(t *testing.T, g group) {
	sc.instances += len(g.Tests)
	e, exact := grammar.Nothing(), true
	switch s, err := schema.Compile(g.Schema, strict); {
	case err == nil:
		e, exact = s.Value(schema.JSON), len(s.Unenforced()) == 0
	case !strings.Contains(err.Error(), "satisfies") && !strings.Contains(err.Error(), "forbidden"):
		t.Logf("%s%s: %v", g.Name, g.Description, err)
		sc.refused++
		return
	}
	before := sc.validRefused
	for _, c := range g.Tests {
		switch matches := grammar.Matches(e, c.Data.Spaced()); {
		case c.Valid && !matches:
			t.Logf("%s%s: refuses %.200s", g.Name, g.Description, c.Data)
			sc.validRefused++
		case !c.Valid && matches && exact:
			t.Errorf("%s%s: accepts %.200s", g.Name, g.Description, c.Data)
		}
	}
	if !exact {
		sc.loosened++
		return
	}
	if sc.exact++; sc.validRefused == before {
		sc.passing++
	}
}

func TestOfficialSuite(t *testing.T) {
	suite := os.DirFS(corpus.Path(t, "json-schema-test-suite"))
	var report strings.Builder
	const row = "%-62v %6v %9v %8v %10v %14v\n"
	fmt.Fprintf(&report, row, "keyword", "exact", "loosened", "refused", "instances", "valid refused")
	err := fs.WalkDir(suite, ".", func(path string, _ fs.DirEntry, err error) error {
		name, isTest := strings.CutSuffix(path, ".json")
		// The content keywords are annotations; only this optional file expects more.
		if err != nil || !isTest || name == "draft7/optional/content" {
			return err
		}
		var groups []group
		if err := json.Unmarshal([]byte(corpus.Read(t, "json-schema-test-suite/"+path)), &groups, chat.Lenient); err != nil {
			return err
		}
		var sc score
		for _, g := range groups {
			if strings.HasPrefix(path, "draft7") && g.Schema.Kind() == chat.Object {
				g.Schema = g.Schema.With("$schema", chat.NewString("http://json-schema.org/draft-07/schema#"))
			}
			g.Name = name + ": "
			sc.add(t, g)
		}
		fmt.Fprintf(&report, row, name, sc.exact, sc.loosened, sc.refused, sc.instances, sc.validRefused)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	const golden = "testdata/suite.txt"
	if *update {
		err = os.WriteFile(golden, []byte(report.String()), 0o644)
	}
	want, readErr := os.ReadFile(golden)
	if diff := cmp.Diff(string(want), report.String()); diff != "" || err != nil {
		t.Errorf("results differ from %s; -update rewrites it (%v, %v)\n%s", golden, err, readErr, diff)
	}
}
