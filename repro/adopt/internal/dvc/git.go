package dvc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"lineal/repro/adopt/internal/history"
	"lineal/repro/internal/gitinfo"
	"lineal/snapshot"
)

const (
	// maxText bounds a commit, a tree, and each of DVC's own files.
	maxText = 64 << 20
	// maxDepth bounds the nesting of trees.
	maxDepth = 200

	modeTree, modeLink, modeExecutable, modeModule = "40000", "120000", "100755", "160000"
)

// A git reads the objects of a repository through one process. It is safe for concurrent use.
type git struct {
	dir string
	// mu is held from a request until its reply is read.
	mu       sync.Mutex
	batch    *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

func (g *git) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := gitinfo.Command(ctx, g.dir, append([]string{"--no-replace-objects"}, args...)...)
	// A partial clone would fetch what it lacks, by whatever means its settings name.
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	return cmd
}

// ask returns the lines that a command prints.
func (g *git) ask(ctx context.Context, input string, args ...string) ([]string, error) {
	cmd := g.command(ctx, args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("git %s in %s: %s", args[0], g.dir, bytes.TrimSpace(failed.Stderr))
	} else if err != nil {
		return nil, fmt.Errorf("reading a DVC project needs git: %w", err)
	} else if len(out) == 0 {
		return nil, nil
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n"), nil
}

func (g *git) start(ctx context.Context) (err error) {
	g.batch = g.command(ctx, "cat-file", "--batch")
	if g.requests, err = g.batch.StdinPipe(); err != nil {
		return err
	}
	out, err := g.batch.StdoutPipe()
	if err != nil {
		return err
	}
	g.replies = bufio.NewReaderSize(out, 64<<10)
	return g.batch.Start()
}

func (g *git) close() {
	g.requests.Close()
	_ = g.batch.Wait() // every reply has been checked
}

// An object is the bytes of one. No other can be read until it is closed.
type object struct {
	g    *git
	size int64
	rest io.LimitedReader
}

func (g *git) open(id string) (*object, error) {
	g.mu.Lock()
	_, err := io.WriteString(g.requests, id+"\n")
	var head string
	if err == nil {
		head, err = g.replies.ReadString('\n')
	}
	if fields := strings.Fields(head); len(fields) == 3 && err == nil {
		if size, err := strconv.ParseInt(fields[2], 10, 64); err == nil {
			return &object{g, size, io.LimitedReader{R: g.replies, N: size}}, nil
		}
	}
	g.mu.Unlock()
	return nil, fmt.Errorf("git cannot read the object %s; check the repository with git fsck, or clone it in full", id)
}

func (o *object) Read(p []byte) (int, error) {
	n, err := o.rest.Read(p)
	if errors.Is(err, io.EOF) && o.rest.N > 0 {
		err = errors.New("git stopped in the middle of an object")
	}
	return n, err
}

func (o *object) Close() error {
	defer o.g.mu.Unlock()
	_, err := io.CopyN(io.Discard, o.g.replies, o.rest.N+1)
	return err
}

func (g *git) opener(id string) history.Opener {
	return func(context.Context) (io.ReadCloser, error) {
		o, err := g.open(id)
		if err != nil {
			return nil, err
		}
		return o, nil
	}
}

func (g *git) read(id string) ([]byte, error) {
	return history.ReadAll(maxText, func() (io.ReadCloser, error) { return g.opener(id)(context.Background()) })
}

type commit struct {
	id      string
	parents []*commit
	// tree is that of the project's folder, or empty if there is none yet.
	tree string
	time time.Time
	snapshot.Note
}

func (c *commit) String() string { return "commit " + c.id[:10] }

// describe fills in all but the commit's parents. The project is at folder.
func (g *git) describe(c *commit, folder string) error {
	data, err := g.read(c.id)
	if err != nil {
		return err
	}
	head, message, _ := strings.Cut(strings.ToValidUTF8(string(data), "\uFFFD"), "\n\n")
	c.Message = strings.TrimSpace(message)
	for line := range strings.SplitSeq(head, "\n") {
		switch name, value, _ := strings.Cut(line, " "); name {
		case "tree":
			c.tree = value
		case "author":
			end := strings.LastIndexByte(value, '>') + 1
			var seconds int64
			_, _ = fmt.Sscan(value[end:], &seconds) // git itself takes a broken date for 1970
			c.Author, c.time = value[:min(end, 1000)], time.Unix(min(max(seconds, 0), 1<<40), 0).UTC()
		}
	}
	top, err := g.lookup(c.tree, folder)
	if c.tree = ""; top.mode == modeTree {
		c.tree = top.id
	}
	return err
}

type entry struct{ name, mode, id string }

func (e entry) isFile() bool { return strings.HasPrefix(e.mode, "100") }

func (g *git) entries(tree string) (all []entry, err error) {
	if tree == "" {
		return nil, nil
	}
	data, err := g.read(tree)
	for len(data) > 0 && err == nil {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, ok := strings.Cut(string(head), " ")
		if !ok || len(rest) < len(tree)/2 {
			return nil, fmt.Errorf("git's tree %s is malformed", tree)
		}
		all, data = append(all, entry{name, strings.TrimPrefix(mode, "0"), hex.EncodeToString(rest[:len(tree)/2])}), rest[len(tree)/2:]
	}
	return all, err
}

// lookup returns what is at a path in a tree, or else the zero entry.
func (g *git) lookup(tree, name string) (entry, error) {
	at := entry{mode: modeTree, id: tree}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." {
			continue
		} else if at.mode != modeTree {
			return entry{}, nil
		}
		all, err := g.entries(at.id)
		if at = (entry{}); err != nil {
			return at, err
		}
		for _, e := range all {
			if e.name == part {
				at = e
			}
		}
	}
	return at, nil
}

// maxFiles bounds the entries under a tree, which may name one subtree many times.
const maxFiles = 1 << 20

// walk returns all but the trees at or under an entry, each named by its path from there.
func (g *git) walk(top entry) (files []entry, err error) {
	top.name = ""
	for queue, seen := []entry{top}, 0; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at.mode != modeTree {
			files = append(files, at)
			continue
		}
		all, err := g.entries(at.id)
		if err != nil {
			return nil, err
		} else if seen += len(all); seen > maxFiles {
			return nil, fmt.Errorf("git has more than the limit of %d files there", maxFiles)
		}
		for _, e := range all {
			e.name = strings.TrimPrefix(at.name+"/"+e.name, "/")
			queue = append(queue, e)
		}
	}
	return files, nil
}
