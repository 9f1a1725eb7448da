package terminal

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"tcserve/internal/agent/terminal/markdown"
	"tcserve/internal/agent/terminal/printable"
)

const (
	frameInterval = 100 * time.Millisecond
	// maxLiveLines at the end of a reply are drawn afresh, since later text can change how they read.
	maxLiveLines = 12
)

// A style is an escape sequence.
type style string

const (
	plain  style = ""
	bold   style = "\x1b[1m"
	faint  style = "\x1b[2m"
	red    style = "\x1b[31m"
	green  style = "\x1b[32m"
	yellow style = "\x1b[33m"
	cyan   style = "\x1b[36m"
)

// A screen prints lines for good, and under them keeps redrawing the end of the reply and the spinner.
type screen struct {
	out      io.Writer
	animated bool // It is a terminal that can move its cursor.
	coloured bool
	size     func() (width, height int)

	mu         sync.Mutex
	reply      strings.Builder
	replyWidth int
	settled    int // Lines of the reply that are printed for good.
	live       int // Lines above the cursor that the next frame replaces.
	spinning   bool
	phase      string
	since      time.Time
}

func (s *screen) paint(text string, st style) string {
	if !s.coloured || st == plain {
		return text
	}
	return string(st) + text + ansi.ResetStyle
}

// spin shows the spinner until stop is called.
func (s *screen) spin(phase string) (stop func()) {
	s.mu.Lock()
	s.phase, s.since = phase, time.Now()
	s.mu.Unlock()
	done := make(chan struct{})
	var frames sync.WaitGroup
	if s.animated {
		frames.Go(func() {
			for tick := time.Tick(frameInterval); ; {
				select {
				case <-tick:
					s.drawFrame()
				case <-done:
					return
				}
			}
		})
	}
	return func() {
		close(done)
		frames.Wait()
		s.pause()
	}
}

// stopClock leaves the time until restart out of the spinner's.
func (s *screen) stopClock() (restart func()) {
	stopped := time.Now()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.since = s.since.Add(time.Since(stopped))
	}
}

func (s *screen) setPhase(phase string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase = phase
}

// pause settles the reply and hides the spinner until the next phase.
func (s *screen) pause() {
	s.setPhase("")
	s.print()
}

func (s *screen) stream(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reply.Len() == 0 {
		s.replyWidth, _ = s.size()
	}
	s.reply.WriteString(text)
	s.phase = "writing"
}

// unsettled returns the lines of the reply that are not printed for good.
func (s *screen) unsettled() []string {
	if strings.TrimSpace(s.reply.String()) == "" {
		return nil
	}
	if !s.animated {
		return []string{printable.Prose(strings.TrimSpace(s.reply.String()))}
	}
	lines := markdown.Render(s.reply.String(), s.replyWidth, s.coloured)
	return lines[min(s.settled, len(lines)):]
}

// print settles the reply, and puts lines under it. They must be printable.
func (s *screen) print(lines ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draw(append(s.unsettled(), lines...), "")
	s.reply.Reset()
	s.settled, s.live = 0, 0
}

func (s *screen) drawFrame() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase == "" {
		return
	}
	width, height := s.size()
	glyphs := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	elapsed := time.Since(s.since)
	spinner := fmt.Sprintf("%c %s %.1fs", glyphs[int(elapsed/frameInterval)%len(glyphs)], s.phase, elapsed.Seconds())
	lines := s.unsettled()
	s.draw(lines, s.paint(ansi.Truncate(spinner, width-1, ""), faint))
	s.live = min(len(lines), maxLiveLines, max(height-2, 0))
	s.settled += len(lines) - s.live
}

// draw replaces the last frame in one write, so that nothing flickers.
func (s *screen) draw(lines []string, spinner string) {
	var frame strings.Builder
	if s.spinning {
		frame.WriteString("\r")
		if s.live > 0 {
			frame.WriteString(ansi.CursorUp(s.live))
		}
		frame.WriteString(ansi.EraseScreenBelow)
	}
	for _, line := range lines {
		frame.WriteString(line + "\n")
	}
	s.spinning = spinner != ""
	fmt.Fprint(s.out, frame.String()+spinner)
}
