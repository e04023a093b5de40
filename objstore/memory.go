package objstore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"
)

// NewMemory returns an empty store that lives as long as the process.
func NewMemory() Store {
	return &memory{objects: map[string]memoryObject{}}
}

type memory struct {
	mu      sync.RWMutex
	objects map[string]memoryObject
}

// A memoryObject is replaced, never changed, so readers share its data.
type memoryObject struct {
	data    []byte
	written time.Time
}

func (m *memory) String() string { return "memory" }

func (m *memory) Get(ctx context.Context, key string, span Span) (io.ReadCloser, error) {
	if err := cmp.Or(ctx.Err(), checkKey(key), span.check()); err != nil {
		return nil, err
	}
	m.mu.RLock()
	object, ok := m.objects[key]
	m.mu.RUnlock()
	if !ok {
		return nil, fmt.Errorf("get %s: %w", key, ErrNotFound)
	}
	offset, length := span.within(int64(len(object.data)))
	return io.NopCloser(bytes.NewReader(object.data[offset : offset+length])), nil
}

func (m *memory) Put(ctx context.Context, key string, body Body, cond Condition) error {
	if err := cmp.Or(ctx.Err(), checkKey(key)); err != nil {
		return err
	}
	data := bytes.NewBuffer(make([]byte, 0, body.Size()))
	if err := copyBody(data, body); err != nil {
		return fmt.Errorf("put %s: %w", key, err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, taken := m.objects[key]; taken && cond == IfAbsent {
		return fmt.Errorf("put %s: %w", key, ErrConflict)
	}
	m.objects[key] = memoryObject{data.Bytes(), time.Now()}
	return nil
}

func (m *memory) List(ctx context.Context, prefix, after string) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		for _, info := range m.matching(prefix, after) {
			if ctx.Err() != nil {
				break
			}
			if !yield(info, nil) {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			yield(Info{}, err)
		}
	}
}

func (m *memory) matching(prefix, after string) []Info {
	m.mu.RLock()
	defer m.mu.RUnlock()
	var infos []Info
	for key, object := range m.objects {
		if strings.HasPrefix(key, prefix) && key > after {
			infos = append(infos, Info{Key: key, Size: int64(len(object.data)), Time: object.written})
		}
	}
	slices.SortFunc(infos, func(a, b Info) int { return strings.Compare(a.Key, b.Key) })
	return infos
}

func (m *memory) Delete(ctx context.Context, key string) error {
	if err := cmp.Or(ctx.Err(), checkKey(key)); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.objects, key)
	return nil
}
