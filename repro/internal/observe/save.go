package observe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/zeebo/blake3"

	"lineal/repro/internal/redact"
	"lineal/repro/internal/regular"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

const (
	// MaxSearched is the size above which a file is not searched as text.
	MaxSearched = 4 << 20
	// patience is how long an interrupted command still waits for a save.
	patience = 2 * time.Second
)

// A saver stores inputs in the order that they were opened, while the command goes
// on. Only a change to one that is not yet saved has to wait.
//
// Files go into one long attempt that adds no record, so gc may take them again; the
// end of the run then reads those that are unchanged once more.
type saver struct {
	opts Options
	ctx  context.Context
	stop context.CancelFunc
	// hurry is closed soon after the run was interrupted.
	hurry chan struct{}

	mu    sync.Mutex
	more  sync.Cond
	queue []func(*snapshot.Tx)
	ended bool
	// done is made with the worker, and closed by it. Gaps are its own until then.
	done chan struct{}
	gaps []string
}

func newSaver(ctx context.Context, opts Options) *saver {
	s := &saver{opts: opts, hurry: make(chan struct{})}
	s.more.L = &s.mu
	s.ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(patience, func() { close(s.hurry) }) })
	return s
}

// add queues a job, which gets a nil Tx if the store cannot be written.
func (s *saver) add(job func(*snapshot.Tx)) (saved chan struct{}) {
	saved = make(chan struct{})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, func(tx *snapshot.Tx) { job(tx); close(saved) })
	if s.more.Signal(); s.done == nil {
		s.done = make(chan struct{})
		go func() {
			defer close(s.done)
			_ = s.opts.Workspace.Update(s.ctx, "run", s.work, func(*snapshot.Tx) error { return nil }) // the end of the run finds what is missing
			_ = s.work(nil)
		}()
	}
	return saved
}

func (s *saver) work(tx *snapshot.Tx) error {
	for {
		s.mu.Lock()
		for len(s.queue) == 0 && !s.ended {
			s.more.Wait()
		}
		jobs := s.queue
		s.queue = nil
		if s.mu.Unlock(); len(jobs) == 0 {
			return nil
		}
		for _, job := range jobs {
			job(tx)
		}
	}
}

// await waits for a job, if there is one.
func (s *saver) await(saved chan struct{}) {
	if saved != nil {
		select {
		case <-saved:
		case <-s.hurry:
		}
	}
}

func (s *saver) finish(ctx context.Context) {
	defer s.stop()
	defer context.AfterFunc(ctx, s.stop)()
	s.mu.Lock()
	s.ended = true
	s.more.Signal()
	if s.mu.Unlock(); s.done != nil {
		<-s.done
	}
}

func (s *saver) saveFile(f *File) {
	f.saved = s.add(func(tx *snapshot.Tx) {
		_ = f.Take(s.ctx, s.opts.Workspace.Repository, tx, s.opts.Secrets) // it is tried again at the end
	})
}

// errChanged reports a file that is no longer as it was opened.
var errChanged = errors.New("it changed before it could be stored")

// Take stores a file that is still as it was opened, or with no tx only hashes it.
func (f *File) Take(ctx context.Context, repo *snapshot.Repository, tx *snapshot.Tx, secrets *redact.Secrets) (err error) {
	file, err := os.Open(f.Real)
	if errors.Is(err, fs.ErrNotExist) {
		return errChanged
	} else if err != nil {
		return err
	}
	defer file.Close()
	content := io.LimitReader(file, f.Stamp.Size)
	if f.Stamp.Size <= MaxSearched && (f.Role == Code || f.Role == Data && MayBeSettings(f.Key, f.Stamp.Size)) {
		text, err := io.ReadAll(content)
		if content = bytes.NewReader(text); err != nil {
			return err
		}
		if f.Role == Code || IsProgram(f.Key) {
			f.Mentions.Add(text)
		}
		if secret := secrets.Holds(text); secret != "" {
			f.Left = "it holds " + secret
			return nil
		}
	}
	n, storing := snapshot.Node{Type: snapshot.File, Files: 1}, tx != nil && f.Role != Hashed
	switch {
	case storing:
		n, err = tx.Store(ctx, content)
	case f.Stamp.Size > MaxSearched:
		n, err = HashFile(ctx, repo, f.Real)
	default:
		hash := blake3.New()
		n.Size, err = io.Copy(hash, content)
		n.ID = snapshot.ID(hash.Sum(nil))
	}
	if now, _ := StampOf(f.Real); err == nil && !SameBytes(now, f.Stamp) {
		err = errChanged
	}
	if f.Stamp.Mode&0o100 != 0 {
		n.Type = snapshot.Executable
	}
	if err == nil {
		f.Node, f.Stored = n, storing
	}
	return err
}

// MayBeSettings reports whether a file that is taken for data is worth searching for a
// secret. A corpus may quote one, and must be stored all the same.
func MayBeSettings(key string, size int64) bool {
	return IsSource(key) && size <= MaxSearched || size <= 64<<10 && slices.Contains([]string{"", ".json", ".txt", ".xml"}, extension(key))
}

// HashFile returns the node of a file. It reads a large one only if it has changed.
func HashFile(ctx context.Context, repo *snapshot.Repository, name string) (snapshot.Node, error) {
	s := snapshot.Source{Path: name}
	if info, err := os.Stat(name); err == nil && info.Size() > MaxSearched {
		s = repo.Remembering(s)
	}
	return repo.Hash(ctx, s)
}

// saveDataset finds or makes the version that a dataset's files hold, but for the
// paths that the command has touched.
func (s *saver) saveDataset(v *Visit) {
	touched := map[string]snapshot.Node{}
	for inner := range v.Touched {
		touched[inner] = snapshot.Node{}
	}
	v.saved = s.add(func(*snapshot.Tx) {
		defer func() { v.ended = time.Now() }()
		if err := s.findVersion(v, touched); err != nil {
			s.gaps = append(s.gaps, fmt.Sprintf("the command read %s, which could not be stored: %v", v.Dataset, err))
		}
	})
}

func (s *saver) findVersion(v *Visit, touched map[string]snapshot.Node) error {
	w := s.opts.Workspace
	version, partial, err := w.Unchanged(s.ctx, v.Dataset, func(inner string) bool { _, ok := slash.Enclosing(touched, inner); return ok })
	if version != nil {
		if v.Version = version.ID; partial {
			s.gaps = append(s.gaps, fmt.Sprintf("only a part of %s was here, and a replay will see all of it", v.Dataset))
		}
	}
	if version != nil || err != nil {
		return err
	}
	var files *snapshot.Capture
	err = w.Update(s.ctx, "run", func(tx *snapshot.Tx) (err error) {
		if len(touched) == 0 || partial {
			files, err = w.Capture(s.ctx, tx, v.Dataset, nil)
			return err
		}
		source, err := w.Source(v.Dataset)
		if files = (&snapshot.Capture{Dataset: v.Dataset, Outside: v.Source != ""}); err == nil {
			files.Root, err = tx.Amend(s.ctx, source, touched)
		}
		return err
	}, func(tx *snapshot.Tx) (err error) {
		version, v.Committed, err = w.Adopt(s.ctx, tx, files, s.opts.Message)
		return err
	})
	if err == nil {
		v.Version = version.ID
	}
	return err
}

// Learn makes the values in a .env or other credential file known as secrets.
func Learn(secrets *redact.Secrets, name string) {
	text, err := regular.Head(name, MaxSearched)
	if err != nil {
		return // what cannot be read cannot be printed either
	}
	if secrets.LearnFile(text); strings.Contains(path.Base(name), ".env") {
		return
	}
	// Here any long word with letters and digits is a key, whatever it is called.
	isApart := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
	for word := range strings.FieldsFuncSeq(string(text[:min(len(text), 4<<10)]), isApart) {
		if len(word) >= 24 && strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter) {
			secrets.Mask(word, "API_KEY")
		}
	}
}

// VariablesIn returns the names that a .env file on disk sets, and none for any other file.
func VariablesIn(name string) []string {
	if !strings.Contains(filepath.Base(name), ".env") {
		return nil
	}
	text, _ := regular.Head(name, MaxSearched) // what cannot be read sets nothing
	return redact.VariableNames(text)
}

// LearnNear learns the secrets of the .env files in some folders.
func LearnNear(secrets *redact.Secrets, dirs ...string) {
	for _, dir := range dirs {
		for _, name := range []string{".env", ".env.local", ".envrc"} {
			Learn(secrets, slash.At(dir, name))
		}
	}
}
