package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const privateKey = "-----BEGIN OPENSSH PRIVATE KEY-----\nword\n"

func TestRisksOfPaths(t *testing.T) {
	r := newRig(t, "a.txt", "", "..name", "", "../work2/b.txt", "", "../far/deep/c.txt", "", ".env", "", "deploy", privateKey, "../deploy", privateKey,
		"in", "->a.txt", "out", "->../work2/b.txt", "dir", "->../far/deep", "dangling", "->../new.txt", "hop", "->out",
		"harmless.txt", "->.env", "x.pem", "->a.txt", "../back", "->work", "loop", "->loop")
	for want, paths := range map[string][]string{
		"[]": {"", ".", "a.txt", "in", "..name", "new/../a.txt", r.root + "/a.txt", "../work/a.txt", "../back/a.txt", "~/work/a.txt",
			".env.example", "id_rsa.pub", "secrets.go", "keyboard.txt", "environment.md", "config", ".git/HEAD", ".github/config"},
		"[outside]": {"..", "../work2/b.txt", r.root + "2/b.txt", "out", "hop", "dir/c.txt", "dir/new/new", "dir/../a.txt", "dangling",
			"missing/../dir/c.txt", "missing/../../x", "~", "~/x"},
		"[secrets]": {".env", ".ENV", "sub/.env.local", "prod.env", "harmless.txt", "x.pem", "deploy", "id_ed25519", "tls.key.bak",
			".git/config", ".git/modules/lib/a/config", ".git/config.worktree", "mirror.git/config", ".aws", "config/secrets.yml", "secrets/db", "credentials.json", ".secrets"},
		"[outside secrets]": {"~/.ssh/config", "../.netrc", "../deploy"},
	} {
		for _, path := range paths {
			for _, name := range []string{"read_file", "list_directory", "search_files"} {
				if action, err := r.prepare(name, "path", path); err != nil || fmt.Sprint(action.Approval.Risks) != want {
					t.Errorf("%s %q: %v, %v; want %s", name, path, action.Approval.Risks, err, want)
				}
			}
		}
	}
	action, err := r.prepare("write_file", "path", "dangling", "content", "x")
	must(t, err)
	r.is(fmt.Sprint(action.Approval.Risks, action.Approval.Subject), "[write outside]"+filepath.Dir(r.root)+"/new.txt")
	action, err = r.prepare("write_file", "path", ".git/hooks/pre-commit", "content", "x")
	must(t, err)
	r.is(fmt.Sprint(action.Approval.Risks), "[write shell]")
	r.has(r.do("read_file", "path", "loop"), "too many symbolic links")
}

func TestEditTellsNothingOfAGuardedFile(t *testing.T) {
	r := newRig(t, ".env", "KEY=abc", "../far.txt", "KEY=abc")
	for _, path := range []string{".env", "../far.txt"} {
		right := r.do("edit_file", "path", path, "old_text", "KEY=a", "new_text", "x")
		r.is(r.do("edit_file", "path", path, "old_text", "KEY=b", "new_text", "x"), right)
		r.is(r.get(path), "KEY=abc")
	}
}

func TestRead(t *testing.T) {
	r := newRig(t, "a", "one\ntwo\nthree\n", "empty", "", "binary", "a\x00", "wide", "가나다라", "latin", "caf\xe9", "sub/x\ny", "")
	must(t, syscall.Mkfifo(filepath.Join(r.root, "pipe"), 0o600))
	r.room = 10
	r.is(r.do("read_file", "path", "a"), "one\ntwo\nLines 1-2 of 3. Call read_file with offset 3 for more.")
	r.is(r.do("read_file", "path", "a", "offset", "3.0"), "three\n")
	r.has(r.do("read_file", "path", "a", "offset", "2", "limit", "1"), "two\nLines 2-2")
	r.has(r.do("read_file", "path", "a", "offset", "1e400"), "only 3 lines")
	for path, want := range map[string]string{
		"empty": "is empty", "binary": "not a text file", "wide": "가나다Line 1 of 1 is cut", "latin": "not UTF-8",
		"pipe": "not a regular file", "sub": "is a directory", "none": "does not exist",
	} {
		r.has(r.do("read_file", "path", path), want)
	}
	r.has(r.do("list_directory", "path", "."), "a\nbinary\n2 of 7 names")
	r.is(r.do("list_directory", "path", "sub"), `"x\ny"`+"\n")
}

func TestOverwriteNeedsAWholeCurrentReading(t *testing.T) {
	r := newRig(t, "a", "one\ntwo\nthree\n", "latin", "caf\xe9")
	write := func() string { return r.do("write_file", "path", "a", "content", "new\n") }
	r.has(write(), "not read all")
	r.do("read_file", "path", "a", "limit", "1")
	r.do("read_file", "path", "a", "offset", "3")
	r.has(write(), "not read all")
	r.has(r.do("edit_file", "path", "a", "old_text", "one", "new_text", "1"), "Edited")
	r.has(write(), "not read all")
	r.do("read_file", "path", "a", "limit", "2")
	r.do("read_file", "path", "a", "offset", "3")
	r.has(write(), "Wrote")
	r.has(write(), "Wrote")
	r.put("a", "old\n")
	r.has(write(), "has changed")
	r.has(r.do("edit_file", "path", "a", "old_text", "old", "new_text", "x"), "has changed")
	r.do("read_file", "path", "a")
	r.Forget()
	r.has(write(), "not read all")
	r.is(r.get("a"), "old\n")
	r.do("read_file", "path", "latin")
	r.has(r.do("write_file", "path", "latin", "content", "caf?"), "not read all")
}

func TestLateReadingDoesNotHideTheModelsOwnEdit(t *testing.T) {
	r := newRig(t, "a", "one\ntwo\n")
	action, err := r.prepare("read_file", "path", "a")
	must(t, err)
	output, err := action.Run(t.Context(), r.room)
	must(t, err)
	r.do("edit_file", "path", "a", "old_text", "one", "new_text", "1")
	output.Seen()
	r.is(r.do("edit_file", "path", "a", "old_text", "two", "new_text", "2"), "Edited a.")
}

func TestChangeDuringApprovalStopsAWrite(t *testing.T) {
	for name, meanwhile := range map[string][2]string{"created": {"sub/a", "theirs"}, "linked": {"sub", "->.."}} {
		r := newRig(t)
		action, err := r.prepare("write_file", "path", "sub/a", "content", "ours\n")
		must(t, err)
		r.is(action.Approval.Diff, "@@ -0,0 +1 @@\n+ours\n")
		r.put(meanwhile[0], meanwhile[1])
		if _, err := action.Run(t.Context(), r.room); err == nil || r.get("sub/a") == "ours\n" {
			t.Errorf("%s: written, with %v", name, err)
		}
	}
}

func TestWritesKeepTheFilesForm(t *testing.T) {
	for _, c := range []struct{ before, edited, written string }{
		{"a\nb\n", "x\ny\n", "1\n2\n"},
		{"a\r\nb\r\n", "x\r\ny\r\n", "1\r\n2\r\n"},
		{utf8BOM + "a\r\nb\r\n", utf8BOM + "x\r\ny\r\n", utf8BOM + "1\r\n2\r\n"},
		{"\xfe\xff\x00a\x00\r\x00\n\x00b\x00\r\x00\n", "\xfe\xff\x00x\x00\r\x00\n\x00y\x00\r\x00\n", "\xfe\xff\x001\x00\r\x00\n\x002\x00\r\x00\n"},
		{"a\r\nb\n", "x\ny\n", "1\n2\n"},
		{"a\r\r\nb\r\r\n", "x\r\r\ny\r\r\n", "1\r\r\n2\r\r\n"},
		{"\xff\xfea\x00\n\x00b\x00\n\x00", "\xff\xfex\x00\n\x00y\x00\n\x00", "\xff\xfe1\x00\n\x002\x00\n\x00"},
	} {
		r := newRig(t, "file", c.before, "link", "->file")
		path := filepath.Join(r.root, "file")
		must(t, os.Chmod(path, 0o767))
		old, err := os.Stat(path)
		must(t, err)
		r.is(r.do("read_file", "path", "link"), "a\nb\n")
		r.is(r.do("search_files", "pattern", "^a$"), "file:1:a\n")
		r.do("edit_file", "path", "link", "old_text", "a\nb", "new_text", "x\ny")
		r.is(r.get("file"), c.edited)
		if now, _ := os.Stat(path); now.Mode() != old.Mode() || os.SameFile(old, now) {
			t.Errorf("the mode is %v, or the file was written in place", now.Mode())
		}
		r.do("write_file", "path", "link", "content", "1\n2\n")
		r.is(r.get("file"), c.written)
		r.is(r.do("list_directory", "path", "."), "file\nlink\n")
	}
}

func TestWriteDoesNotDoubleAByteOrderMark(t *testing.T) {
	r := newRig(t, "a", utf8BOM+"old")
	r.do("read_file", "path", "a")
	for _, path := range []string{"a", "new"} {
		r.do("write_file", "path", path, "content", utf8BOM+"text")
		r.is(r.get(path), utf8BOM+"text")
	}
}

func TestTheLongestNameCanBeWritten(t *testing.T) {
	r, name := newRig(t), strings.Repeat("n", 255)
	r.has(r.do("write_file", "path", name, "content", "old"), "Wrote")
	r.has(r.do("edit_file", "path", name, "old_text", "old", "new_text", "new"), "Edited")
	r.is(r.get(name), "new")
	r.is(r.do("list_directory", "path", "."), name+"\n")
}

func TestEdit(t *testing.T) {
	r := newRig(t, "a", "aaa\r\nb\nc\xe9\r\n")
	for old, want := range map[string]string{"aa": "more than once", "z": "is not in a", "aa ab": `old_text "aaa\nb"`, "": "is empty", "aaa": "the same"} {
		r.has(r.do("edit_file", "path", "a", "old_text", old, "new_text", "aaa"), want)
	}
	r.do("edit_file", "path", "a", "old_text", "c", "new_text", "d")
	r.is(r.get("a"), "aaa\r\nb\nd\xe9\r\n")
}

func TestEditThatWouldDamageAFileIsRefused(t *testing.T) {
	r := newRig(t, "fixed", "a", "linked", "a", "latin", "a caf\xe9", "cp949", "\x8ca", "surrogate", "\xff\xfea\x00\x00\xd8", "odd", "\xff\xfea\x00\n")
	must(t, os.Chmod(filepath.Join(r.root, "fixed"), 0o444))
	must(t, os.Link(filepath.Join(r.root, "linked"), filepath.Join(r.root, "../twin")))
	for _, c := range []struct{ path, old, replacement, want string }{
		{"fixed", "a", "b", "read-only"}, {"linked", "a", "b", "hard links"},
		{"latin", "a c", "é", "not UTF-8"}, {"cp949", "a", "b", "not UTF-8"},
		{"surrogate", "a", "b", "not valid UTF-16"}, {"odd", "a", "b", "not valid UTF-16"},
	} {
		before := r.get(c.path)
		r.has(r.do("edit_file", "path", c.path, "old_text", c.old, "new_text", c.replacement), c.want)
		r.is(r.get(c.path), before)
	}
}

func TestEditKeepsExtendedAttributes(t *testing.T) {
	r := newRig(t, "a", "old")
	path, value := filepath.Join(r.root, "a"), make([]byte, 3)
	if err := unix.Setxattr(path, "user.tag", []byte("red"), 0); err != nil {
		t.Skip("this file system has no extended attributes:", err)
	}
	r.is(r.do("edit_file", "path", "a", "old_text", "old", "new_text", "new"), "Edited a.")
	_, err := unix.Getxattr(path, "user.tag", value)
	must(t, err)
	r.is(string(value), "red")
}

func TestDiffShowsEveryChangeOfALineEnding(t *testing.T) {
	for _, c := range []struct{ before, content, want string }{
		{"a\r\n", "b\n", "-a\n+b\n"},
		{"", "b\r\n", "+b\r\n"},
		{"a\r\nb\nc\n", "a\nb\nc\n", "-a\r\n+a\n"},
		{"a\r\r\nb\r\nc\r\n", "a\nb\nc\n", "-a\r\r\n+a\r\n"},
		{"a\n", "a", "No newline at end of file"},
	} {
		r := newRig(t, "a", c.before)
		r.do("read_file", "path", "a")
		action, err := r.prepare("write_file", "path", "a", "content", c.content)
		must(t, err)
		r.has(action.Approval.Diff, c.want)
	}
}

func TestDiffShowsACarriageReturnThatAnEditAdds(t *testing.T) {
	for _, before := range []string{"a\n", "a\r\n"} {
		r := newRig(t, "a", before)
		action, err := r.prepare("edit_file", "path", "a", "old_text", "a", "new_text", "b\r")
		must(t, err)
		r.has(action.Approval.Diff, "-a\n+b\r\n")
	}
}

func TestSearch(t *testing.T) {
	r := newRig(t, ".gitignore", utf8BOM+"*.log\r\nbuild/\r\n", ".git/x", "word", "a.log", "word", "build/b.txt", "word",
		"a.py", "one\nWord f(x)\n", "src/.gitignore", "gen*\n!keep.log\n", "src/gen.py", "word", "src/keep.log", "word", "src/x.log", "word",
		"src/b.py", "안녕 ÉTÉ", "binary", "word\x00", "../far/c.txt", "word", "dir", "->../far", "link", "->../far/c.txt")
	for _, c := range [][4]string{
		{"word", "", "", "a.py:2:Word f(x)\nsrc/keep.log:1:word\n"},
		{"Word", "", "", "a.py:2:Word f(x)\n"},
		{"word", "src", "", "src/keep.log:1:word\n"},
		{"word", "build", "", "build/b.txt:1:word\n"},
		{"word", "a.log", "", "a.log:1:word\n"},
		{"word", "", "*.py", "a.py:2:Word f(x)\n"},
		{"f(x)", "", "", "a.py:2:Word f(x)\n"},
		{"f(", "", "", "a.py:2:Word f(x)\n"},
		{"^o.e$|안녕", "", "", "a.py:1:one\nsrc/b.py:1:안녕 ÉTÉ\n"},
		{"été", "", "", "src/b.py:1:안녕 ÉTÉ\n"},
		{"", "", "src/**/*.py", "src/b.py\n"},
		{"", "", "*.{log, py}", "a.py\nsrc/b.py\nsrc/keep.log\n"},
		{"*.py", "", "", "a.py\nsrc/b.py\n"},
		{`\Aword\W`, "", "", "a.py:2:Word f(x)\n"},
		{`\p{Hangul}+ été`, "", "", "src/b.py:1:안녕 ÉTÉ\n"},
		{"word", "src", "src/*.log", "src/keep.log:1:word\n"},
		{"word", "", ".py", "No file matches the glob. Try one such as *.py or *.{c,h}, or none."},
		{"absent", "", "", "Nothing was found."},
	} {
		r.is(r.do("search_files", "pattern", c[0], "path", c[1], "glob", c[2]), c[3])
	}
}

func TestIgnoreRulesHoldOnlyUnderTheirDirectory(t *testing.T) {
	r := newRig(t, ".gitignore", "*.x\nout/", "a/.gitignore", "*.y\n!out/", "a/1.y", "", "a/out/2.y", "", "a/out/3.z", "",
		"b/.gitignore", "*.z\n!*.x", "b/4.x", "", "b/5.y", "", "b/6.z", "", "c/7.x", "", "c/8.z", "")
	r.is(r.do("search_files", "pattern", "*.?"), "a/out/3.z\nb/4.x\nb/5.y\nc/8.z\n")
}

func TestANestedRepositoryHasItsOwnIgnoreRules(t *testing.T) {
	r := newRig(t, ".gitignore", "*.x", "1.x", "", "clone/.git/info/exclude", "*.y", "clone/2.x", "", "clone/3.y", "",
		"module/.git", "gitdir: ../.git/modules/module", "module/.gitignore", "*.y", "module/4.x", "", "module/5.y", "", "z/6.x", "")
	r.is(r.do("search_files", "pattern", "*.?"), "clone/2.x\nmodule/4.x\n")
}

func TestSearchIgnoresALinkedIgnoreFile(t *testing.T) {
	r := newRig(t, "a", "word", "../rules", "a", ".gitignore", "->../rules")
	r.is(r.do("search_files", "pattern", "word"), "a:1:word\n")
}

func TestSearchSkipsSecrets(t *testing.T) {
	r := newRig(t, ".env", "word", ".ssh/config", "word", "deploy", privateKey, "link", "->.env")
	for _, pattern := range []string{"word", "absent"} {
		r.is(r.do("search_files", "pattern", pattern), "Nothing was found. Files skipped because they may hold secrets: 3.")
	}
	r.is(r.do("search_files", "pattern", "word", "path", ".env"), ".env:1:word\n") // This one asks.
}

func TestKeysInOtherFormsAreSecrets(t *testing.T) {
	r := newRig(t, "curve", "-----BEGIN EC PARAMETERS-----\nBggq\n-----END EC PARAMETERS-----\n"+privateKey,
		"wide", "\xfe\xff"+strings.Join(strings.Split(" "+privateKey, ""), "\x00")[1:])
	for _, path := range []string{"curve", "wide"} {
		action, err := r.prepare("read_file", "path", path)
		must(t, err)
		r.is(fmt.Sprint(path, action.Approval.Risks), path+"[secrets]")
	}
	r.is(r.do("search_files", "pattern", "word"), "Nothing was found. Files skipped because they may hold secrets: 2.")
}

func TestLongSearchIsCutInOrder(t *testing.T) {
	r := newRig(t, "wide", strings.Repeat("가", 500)+"needle"+strings.Repeat("나", 500))
	r.has(r.do("search_files", "pattern", "needle"), "가needle나")
	for i := range searchBatch + 10 {
		r.put(fmt.Sprintf("%04d", i), "word")
	}
	r.room = 30
	r.has(r.do("search_files", "pattern", "word"), "0000:1:word\n0001:1:word\nThere are more.")
}

func BenchmarkSearch50000Files(b *testing.B) {
	r := newRig(b, ".gitignore", "*.o\nnode_modules/\n/build\n")
	for i := range 50_000 {
		r.put(fmt.Sprintf("p%d/q%d/f%d.go", i/1000, i/50, i), strings.Repeat(fmt.Sprintf("func name%d(a, b int) int { return a + b }\n", i), 50))
	}
	for _, pattern := range []string{"needle", `func \w+Needle\(`} {
		b.Run(pattern, func(b *testing.B) {
			start := cpuSeconds()
			for b.Loop() {
				r.is(r.do("search_files", "pattern", pattern), "Nothing was found.")
			}
			b.ReportMetric((cpuSeconds()-start)/float64(b.N), "cpu-s/op")
		})
	}
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}
