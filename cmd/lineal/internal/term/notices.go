package term

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
)

// Notices is the stream for hints, warnings and progress. It is safe for
// concurrent use.
type Notices struct {
	file *os.File
	mu   sync.Mutex
	w    *Writer
	// bar is the one on the screen, if any.
	bar *progressbar.ProgressBar
}

// NewNotices returns the notices that go to f.
func NewNotices(f *os.File) *Notices { return &Notices{file: f, w: NewWriter(f)} }

// Paint is that of a Writer.
func (n *Notices) Paint(style Style, v any) Text { return n.w.Paint(style, v) }

// Line prints a line at once, as a Writer does.
func (n *Notices) Line(format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.bar != nil {
		_ = n.bar.Clear()
	}
	n.w.Line(format, args...)
	n.w.Flush()
}

// Work that is over within quietTime shows no bar.
const (
	quietTime = 400 * time.Millisecond
	frameTime = 100 * time.Millisecond
)

// Progress shows a bar of bytes on a terminal, until done is called. A total of
// zero is unknown. Of several tasks at once, the first has the screen.
func (n *Notices) Progress(task string, total int64) (add func(int64), done func()) {
	if !IsTerminal(n.file) || os.Getenv("TERM") == "dumb" {
		return func(int64) {}, func() {}
	}
	if total == 0 {
		total = -1
	}
	var count atomic.Int64
	var drawing sync.WaitGroup
	stop := make(chan struct{})
	drawing.Go(func() {
		var bar *progressbar.ProgressBar
		for wait := quietTime; ; wait = frameTime {
			select {
			case <-stop:
				n.erase(bar)
				return
			case <-time.After(wait):
				bar = n.draw(bar, task, total, count.Load())
			}
		}
	})
	return func(bytes int64) { count.Add(bytes) }, func() { close(stop); drawing.Wait() }
}

func (n *Notices) draw(bar *progressbar.ProgressBar, task string, total, count int64) *progressbar.ProgressBar {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.bar == nil {
		bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(n.file), progressbar.OptionSetDescription(string(Escape(task))),
			progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true), progressbar.OptionShowCount(), progressbar.OptionShowTotalBytes(total > 0),
			progressbar.OptionSetWidth(20), progressbar.OptionSpinnerType(14), progressbar.OptionSetSpinnerChangeInterval(0))
		n.bar = bar
	}
	if total > 0 {
		count = min(count, total-1) // a full bar can no longer be cleared
	}
	if bar != nil {
		_ = bar.Set64(count)
	}
	return bar
}

func (n *Notices) erase(bar *progressbar.ProgressBar) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if bar != nil {
		_ = bar.Clear()
		n.bar = nil
	}
}
