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

	heading string
	tenths  int64
	bar     *progressbar.ProgressBar
}

func newDownloadBar(out io.Writer) *downloadBar {
	file, ok := out.(*os.File)
	return &downloadBar{out: out, terminal: ok && term.IsTerminal(int(file.Fd()))}
}

func (b *downloadBar) show(activity hub.Activity, file hub.File, done int64) {
	tenths := 10 * done / max(file.Bytes, 1)
	if heading := fmt.Sprintf("%s %s (%s)", activity, path.Base(file.Name), size(file.Bytes)); heading != b.heading {
		b.close()
		b.heading, b.tenths = heading, tenths
		if activity == hub.Downloading && done > 0 {
			heading += ", resuming at " + size(done)
		}
		fmt.Fprintln(b.out, heading)
		if b.terminal && activity != hub.Waiting && file.Bytes > 0 {
			b.bar = progressbar.NewOptions64(file.Bytes, progressbar.OptionSetWriter(b.out), progressbar.OptionFullWidth(),
				progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true), progressbar.OptionShowCount(),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
	}
	if b.bar != nil {
		_ = b.bar.Set64(done) // A download does not depend on its display.
	} else if activity == hub.Downloading && tenths > b.tenths {
		b.tenths = tenths
		fmt.Fprintf(b.out, "  %d%%\n", 10*tenths)
	}
}

// close clears the line for whatever is written next.
func (b *downloadBar) close() {
	if b.bar != nil {
		_ = b.bar.Clear()
		b.bar = nil
	}
}
