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
	// restPerWork spaces the frames of a huge block, so that drawing leaves the CPU to the model.
	restPerWork = 20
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

// A screen prints lines for good, and under them keeps redrawing the reply's last block and the spinner.
type screen struct {
	out      io.Writer
	animated bool // It is a terminal that can move its cursor.
	coloured bool
	size     func() (width, height int)

	mu       sync.Mutex
	reply    strings.Builder // What is not yet printed for good.
	live     int             // Lines above the cursor that the next frame replaces.
	spinning bool
	phase    string
	since    time.Time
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
			for rest := frameInterval; ; {
				select {
				case <-time.After(rest):
					start := time.Now()
					s.drawFrame()
					rest = max(frameInterval, restPerWork*time.Since(start))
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

// pause settles the reply and hides the spinner until the next phase. It returns the last.
func (s *screen) pause() (phase string) {
	s.mu.Lock()
	phase, s.phase = s.phase, ""
	s.mu.Unlock()
	s.print()
	return phase
}

func (s *screen) stream(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reply.WriteString(text)
	s.phase = "writing"
}

func (s *screen) render(reply string) []string {
	if strings.TrimSpace(reply) == "" {
		return nil
	}
	if !s.animated {
		return []string{printable.Prose(strings.TrimSpace(reply))}
	}
	width, _ := s.size()
	return markdown.Render(reply, width, s.coloured)
}

// print settles the reply, and puts lines under it. They must be printable.
func (s *screen) print(lines ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draw(append(s.render(s.reply.String()), lines...), "")
	s.reply.Reset()
	s.live = 0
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
	settled := s.settle()
	live := s.render(s.reply.String())
	live = live[len(live)-min(len(live), max(height-2, 0)):] // The cursor cannot go above the screen.
	s.draw(append(settled, live...), s.paint(ansi.Truncate(spinner, width-1, ""), faint))
	s.live = len(live)
}

// settle takes the finished blocks out of the reply, and returns their lines.
func (s *screen) settle() []string {
	finished, open := markdown.Split(s.reply.String())
	if finished == "" {
		return nil
	}
	s.reply.Reset()
	s.reply.WriteString(open)
	return append(s.render(finished), "")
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
