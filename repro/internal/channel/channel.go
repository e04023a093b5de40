// Package channel carries a client's requests to lineal, and the replies. Start at
// [Serve]; docs/python.md has the protocol.
//
// A message is one line of JSON, and then as many raw bytes as its "bytes" says.
package channel

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"lineal/repro/internal/cells"
	"lineal/repro/internal/refs"
)

const (
	// Protocol changes when an old client or program could misread a new one.
	Protocol = 1
	// Variable has the address at which the processes of a run reach its lineal.
	Variable = "LINEAL_SOCKET"
	// MaxData bounds the raw bytes of a request, and of one read.
	MaxData = 16 << 20
	maxLine = 64 << 20
)

// A Request has the fields of all operations.
type Request struct {
	Op       string      `json:"op"`
	Protocol int         `json:"protocol"`
	At       refs.Moment `json:"at"`
	Offset   int64       `json:"offset"`
	Length   int64       `json:"length"`

	// Run is the client's own name for a run.
	Run     string   `json:"run"`
	Program Program  `json:"program"`
	Path    string   `json:"path"`
	Kind    string   `json:"kind"`
	Name    string   `json:"name"`
	Value   string   `json:"value"`
	Key     []string `json:"key"`
	Secrets []string `json:"secrets"`
	Parents string   `json:"parents"`
	Match   []string `json:"match"`
	From    []string `json:"from"`
	FromKey []string `json:"from_key"`

	// Opened has the files that the program has read since it last said so, with the time
	// in nanoseconds. Made has its new folders, and Gaps what it knows that it missed.
	Opened      map[string]int64 `json:"opened"`
	Made        []string         `json:"made"`
	Gaps        []string         `json:"gaps"`
	ExitCode    int              `json:"exit_code"`
	Interrupted bool             `json:"interrupted"`

	Bytes int    `json:"bytes"`
	Data  []byte `json:"-"`
}

// A Program is the process that begins a run.
type Program struct {
	Python string `json:"python"`
	// Args follow Python. With neither them nor Cells, its code is unknown.
	Args      []string     `json:"args"`
	Cells     []cells.Cell `json:"cells"`
	Dir       string       `json:"dir"`
	Variables []string     `json:"variables"`
	// Worker is set in a process that the program started, and Thread on any of its own
	// threads but the main one.
	Worker bool `json:"worker"`
	Thread bool `json:"thread"`
}

// A Reply has the fields of all operations.
type Reply struct {
	Error string `json:"error,omitempty"`
	// Missing is set if the error is that something does not exist.
	Missing  bool     `json:"missing,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Address  string   `json:"address,omitempty"`
	*refs.Info
	Run    string `json:"run,omitempty"`
	Joined bool   `json:"joined,omitempty"`
	Record any    `json:"record,omitempty"`
	// Stop tells a program that is being replayed to exit.
	Stop bool `json:"stop,omitempty"`

	Bytes int    `json:"bytes,omitempty"`
	Data  []byte `json:"-"`
}

// A Handler answers a request. It is called on many goroutines.
type Handler func(*Request) *Reply

// Serve answers requests, one at a time, until in ends. After a message that it cannot
// read, it says why and stops, since the start of the next is unknown.
func Serve(in io.Reader, out io.Writer, handle Handler) error {
	reader, writer := bufio.NewReaderSize(in, 64<<10), bufio.NewWriterSize(out, 64<<10)
	for {
		request, err := read(reader)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return nil // a client may die at any point
		case err != nil:
			return errors.Join(err, write(writer, &Reply{Error: err.Error()}))
		case write(writer, handle(request)) != nil:
			return nil
		}
	}
}

func read(in *bufio.Reader) (*Request, error) {
	var line []byte
	for {
		part, err := in.ReadSlice('\n')
		if line = append(line, part...); len(line) > maxLine {
			return nil, fmt.Errorf("a request is above the limit of %d MiB", maxLine>>20)
		} else if err == nil {
			break
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
	r := &Request{}
	if err := json.Unmarshal(line, r); err != nil {
		return nil, fmt.Errorf("a request must be one line of JSON: %v", err)
	}
	if r.Bytes < 0 || r.Bytes > MaxData {
		return nil, fmt.Errorf("a request may have up to %d MiB after its line, not %d bytes", MaxData>>20, r.Bytes)
	}
	r.Data = make([]byte, r.Bytes)
	_, err := io.ReadFull(in, r.Data)
	return r, err
}

func write(out *bufio.Writer, r *Reply) error {
	r.Bytes = len(r.Data)
	if err := json.NewEncoder(out).Encode(r); err != nil {
		return err
	}
	_, _ = out.Write(r.Data) // Flush reports it
	return out.Flush()
}
