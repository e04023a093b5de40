package content

import "context"

// A pool lends a bounded number of buffers. It prefers one that has been used, so
// that memory grows only as far as the work needs.
type pool[T any] struct {
	slots chan struct{}
	used  chan T
}

func newPool[T any](size int) *pool[T] {
	return &pool[T]{make(chan struct{}, size), make(chan T, size)}
}

// take waits for a buffer, which is the zero T if it is new.
func (p *pool[T]) take(ctx context.Context) (buf T, err error) {
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return buf, context.Cause(ctx)
	}
	select {
	case buf = <-p.used:
	default:
	}
	return buf, nil
}

func (p *pool[T]) give(buf T) {
	p.used <- buf
	<-p.slots
}
