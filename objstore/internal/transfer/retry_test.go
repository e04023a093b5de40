package transfer

import (
	"errors"
	"net"
	"testing"
	"time"
)

func TestDefaultPolicyOutlastsAnOutage(t *testing.T) {
	t.Setenv("LINEAL_MAX_ATTEMPTS", "")
	policy, err := PolicyFromEnv()
	backoff, total := Backoff{Policy: policy}, time.Duration(0)
	for err == nil {
		var pause time.Duration
		pause, err = backoff.Next(Transient(errors.New("down")))
		total += pause
	}
	if !Exhausted(err) || total < 30*time.Second || total > 90*time.Second {
		t.Errorf("ended with %v after pauses of %s", err, total)
	}
	if _, err := (&Backoff{Policy: policy}).Next(err); err == nil {
		t.Error("an outer loop would repeat an exhausted one")
	}
}

func TestUnknownHostIsRetriedOnlyAfterContact(t *testing.T) {
	var transport Transport
	for _, contacted := range []bool{false, true} {
		transport.contacted.Store(contacted)
		failure := transport.classify(t.Context(), &net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}})
		if retried := errors.As(failure, new(transientError)); retried != contacted {
			t.Errorf("contacted is %t, and retried is %t", contacted, retried)
		}
	}
}
