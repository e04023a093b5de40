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
		return &statusError{o.host, reply.StatusCode}
	}
	return nil
}

type statusError struct {
	host string
	code int
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.host, e.code, http.StatusText(e.code))
	if e.code == http.StatusUnauthorized || e.code == http.StatusForbidden {
		text += "; check OPENLINEAGE_API_KEY"
	}
	return text
}

// isRefusal reports a reply that blames the event, which would then block the rest.
func isRefusal(reply *http.Response) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, reply.StatusCode)
}

func (o *outbox) add(name string, event []byte) error {
	path := filepath.Join(o.dir, name)
	err := os.MkdirAll(o.dir, 0o777)
	if err == nil {
		err = writeDurably(path, event)
	}
	if err != nil {
		os.Remove(path)
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.mine = append(o.mine, name+held)
	return os.Rename(path, path+held)
}

func writeDurably(path string, data []byte) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Sync(), f.Close())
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

// flush sends events in the order of their times, until the endpoint fails. An error of
// its own may be one event's doing, and so holds back only that run's. It takes the events
// that others have held for at least the given time.
func (o *outbox) flush(ctx context.Context, age time.Duration) (sent int, err error) {
	entries, err := os.ReadDir(o.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	stuck := map[string]bool{}
	for _, entry := range entries {
		name := entry.Name()
		_, run, _ := strings.Cut(name, "-")
		run, _, _ = strings.Cut(run, "-")
		o.mu.Lock()
		due := strings.HasSuffix(name, waiting) || slices.Contains(o.mine, name)
		o.mu.Unlock()
		if info, err := entry.Info(); err == nil && strings.HasSuffix(name, held) && time.Since(info.ModTime()) >= age {
			due = true
		}
		if !due || stuck[run] {
			continue
		}
		went, failure := o.send(ctx, filepath.Join(o.dir, name))
		if went {
			sent++
		}
		if status, ok := errors.AsType[*statusError](failure); ok && status.code == http.StatusInternalServerError && len(stuck) < maxStuck {
			stuck[run], err = true, failure
		} else if failure != nil {
			return sent, failure
		}
	}
	return sent, err
}

// maxStuck is how many runs may draw an internal error before the endpoint is to blame.
const maxStuck = 20

// refusedEvents returns the paths of the events that were set aside.
func (o *outbox) refusedEvents() (paths []string) {
	entries, _ := os.ReadDir(o.dir) // flush reports a failure
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), refused) {
			paths = append(paths, filepath.Join(o.dir, entry.Name()))
		}
	}
	return paths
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
