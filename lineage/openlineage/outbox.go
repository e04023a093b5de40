package openlineage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"lineal/snapshot"
)

// An event's file ends in one of these. A held one is its writer's to send.
const (
	held    = ".held"
	waiting = ".json"
	refused = ".refused"

	// abandoned is the age at which a held event's writer is taken to have died. If it has
	// not, the event goes twice, which receivers allow for.
	abandoned = 10 * time.Minute
)

// An outbox is a folder of events, and the endpoint that they go to.
type outbox struct {
	dir, url, host, key string
	client              *retryablehttp.Client
	warn                func(string)
	// answered is told the outcome of each attempt.
	answered func(error)

	mu   sync.Mutex
	mine []string
}

// openOutbox returns nil if there is no endpoint.
func openOutbox(w *snapshot.Workspace) (*outbox, error) {
	if disabled() {
		return nil, nil
	}
	base, err := url.Parse(os.Getenv("OPENLINEAGE_URL"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("OPENLINEAGE_URL is not like http://host:5000, so no events are sent")
	}
	endpoint := strings.Trim(cmp.Or(os.Getenv("OPENLINEAGE_ENDPOINT"), "api/v1/lineage"), "/")
	if !strings.HasSuffix(strings.TrimSuffix(base.Path, "/"), "/"+endpoint) {
		base = base.JoinPath(endpoint)
	}
	o := &outbox{dir: outboxOf(w), url: base.String(), host: base.Host, key: os.Getenv("OPENLINEAGE_API_KEY"), warn: w.Options().Warn, answered: func(error) {}}
	o.client = retryablehttp.NewClient()
	o.client.Logger, o.client.ErrorHandler, o.client.HTTPClient.Timeout = nil, retryablehttp.PassthroughErrorHandler, 10*time.Second
	o.client.RetryMax, o.client.RetryWaitMin = 3, 250*time.Millisecond
	// A redirect would turn the POST into a GET, whose success would lose the event.
	o.client.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	o.client.Backoff = func(least, most time.Duration, attempt int, reply *http.Response) time.Duration {
		return min(retryablehttp.DefaultBackoff(least, most, attempt, reply), 5*time.Second)
	}
	o.client.CheckRetry = func(ctx context.Context, reply *http.Response, err error) (bool, error) {
		if ctx.Err() == nil {
			o.answered(o.failure(reply, err))
		}
		return retryablehttp.DefaultRetryPolicy(ctx, reply, err)
	}
	return o, nil
}

// failure names only the host, since the rest of the URL may hold a key. It is nil for a
// reply that settles the event.
func (o *outbox) failure(reply *http.Response, err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	if err != nil {
		return fmt.Errorf("reach %s: %w", o.host, err)
	} else if reply.StatusCode/100 != 2 && !isRefusal(reply) {
		return fmt.Errorf("%s answered %d %s", o.host, reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	return nil
}

// isRefusal reports a reply that blames the event, which would then block the rest.
func isRefusal(reply *http.Response) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, reply.StatusCode)
}

func (o *outbox) add(name string, event []byte) error {
	path := filepath.Join(o.dir, name)
	err := os.MkdirAll(o.dir, 0o777)
	if err == nil {
		err = os.WriteFile(path, event, 0o666)
	}
	if err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.mine = append(o.mine, name+held)
	return os.Rename(path, path+held)
}

// release leaves this process's unsent events to any other, and counts them.
func (o *outbox) release() (left int) {
	for _, name := range o.mine {
		if path := filepath.Join(o.dir, name); os.Rename(path, strings.TrimSuffix(path, held)+waiting) == nil {
			left++
		}
	}
	return left
}

// flush sends events in the order of their times, until one fails. It takes those that
// others have held for at least the given time.
func (o *outbox) flush(ctx context.Context, age time.Duration) (sent int, err error) {
	entries, err := os.ReadDir(o.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		name := entries[i].Name()
		o.mu.Lock()
		due := strings.HasSuffix(name, waiting) || slices.Contains(o.mine, name)
		o.mu.Unlock()
		if info, err := entries[i].Info(); err == nil && strings.HasSuffix(name, held) && time.Since(info.ModTime()) >= age {
			due = true
		}
		if due {
			var went bool
			if went, err = o.send(ctx, filepath.Join(o.dir, name)); went {
				sent++
			}
		}
	}
	return sent, err
}

func (o *outbox) send(ctx context.Context, path string) (went bool, err error) {
	event, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil // another process has sent it
	} else if err != nil {
		return false, err
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, o.url, event)
	if err != nil {
		return false, o.failure(nil, err)
	}
	if request.Header.Set("Content-Type", "application/json"); o.key != "" {
		request.Header.Set("Authorization", "Bearer "+o.key)
	}
	reply, err := o.client.Do(request)
	if reply != nil {
		_, _ = io.CopyN(io.Discard, reply.Body, 64<<10)
		_ = reply.Body.Close()
	}
	if err := o.failure(reply, err); err != nil {
		return false, err
	}
	if isRefusal(reply) {
		o.warn(fmt.Sprintf("%s refused an OpenLineage event with status %d; it is kept as %s", o.host, reply.StatusCode, path+refused))
		_ = os.Rename(path, path+refused)
		return false, nil
	}
	_ = os.Remove(path) // if it stays, it only goes again
	return true, nil
}
