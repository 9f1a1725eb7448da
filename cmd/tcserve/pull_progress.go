package main

import (
	"fmt"
	"io"
	"os"
	"path"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"tcserve/internal/hub"
)

// A downloadBar shows a download: as a bar on a terminal, and in a log as a line for each tenth.
type downloadBar struct {
	out      io.Writer
	terminal bool

	activity hub.Activity
	file     hub.File
	done     int64
	bar      *progressbar.ProgressBar
}

func newDownloadBar(out io.Writer) *downloadBar {
	file, ok := out.(*os.File)
	return &downloadBar{out: out, terminal: ok && term.IsTerminal(int(file.Fd()))}
}

func (b *downloadBar) show(activity hub.Activity, file hub.File, done int64) {
	if activity != b.activity || file != b.file || done < b.done {
		b.begin(activity, file, done)
	}
	tenths := func(bytes int64) int64 { return 10 * bytes / max(file.Bytes, 1) }
	if b.bar != nil {
		_ = b.bar.Add64(done - b.done) // A download does not depend on its display.
	} else if activity == hub.Downloading && tenths(done) > tenths(b.done) {
		fmt.Fprintf(b.out, "  %d%%\n", 10*tenths(done))
	}
	b.done = done
}

// begin starts a bar for what is left to do, so that its rate and estimate hold after a resumption.
func (b *downloadBar) begin(activity hub.Activity, file hub.File, done int64) {
	b.close()
	b.activity, b.file, b.done = activity, file, done
	amount, left := size(file.Bytes), file.Bytes-done
	if activity == hub.Downloading && done > 0 {
		amount = fmt.Sprintf("resuming, with %s of %s left", size(left), amount)
	}
	fmt.Fprintf(b.out, "%s %s (%s)\n", activity, path.Base(file.Name), amount)
	if b.terminal && activity != hub.Waiting && left > 0 {
		b.bar = progressbar.NewOptions64(left, progressbar.OptionSetWriter(b.out), progressbar.OptionSetWidth(25),
			progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
}

// close clears the line for whatever is written next.
func (b *downloadBar) close() {
	if b.bar != nil {
		_ = b.bar.Clear()
		b.bar = nil
	}
}
