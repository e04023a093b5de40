package main

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A link is a loopback proxy that makes a server seem far away. It delays each
// request and caps the rate of each connection, in each direction.
//
// It relays bytes without parsing them, which costs less of the CPU that it
// shares with the tool being timed. HTTP/1.1 takes turns, so a request begins
// wherever the client speaks first or after the server. A client that waits for
// "100 Continue" pays the delay twice, as it would on a real link.
type link struct {
	listener net.Listener
	target   string
	delay    time.Duration
	rate     float64 // bytes a second
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

func openLink(target string, delay time.Duration, rate float64) (*link, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	l := &link{listener: listener, target: target, delay: delay, rate: rate, cancel: cancel}
	l.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			l.running.Go(func() { l.serve(ctx, client) })
		}
	})
	return l, nil
}

func (l *link) address() string { return l.listener.Addr().String() }

func (l *link) close() {
	l.listener.Close()
	l.cancel()
	l.running.Wait()
}

func (l *link) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", l.target)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()

	var midRequest atomic.Bool
	l.running.Go(func() {
		l.relay(server, client, func() {
			if !midRequest.Swap(true) {
				time.Sleep(l.delay)
			}
		})
		_ = server.(*net.TCPConn).CloseWrite()
	})
	l.relay(client, server, func() { midRequest.Store(false) })
}

// relay copies until either side fails, and calls arrived before it passes on
// each piece.
func (l *link) relay(to, from net.Conn, arrived func()) {
	held, err := newHold()
	if err != nil {
		return
	}
	defer held.close()
	pace := pacer{rate: l.rate}
	for {
		n, err := held.fill(from)
		if n == 0 || err != nil {
			return
		}
		arrived()
		time.Sleep(pace.wait(time.Now(), n))
		if held.drain(to, n) != nil {
			return
		}
	}
}

// pieceSize bounds what a hold takes in at once.
const pieceSize = 256 * kib

// A pacer spaces out bytes to keep them under a rate.
type pacer struct {
	rate float64
	// paid is when the bytes so far will have had their time.
	paid time.Time
}

// burst is the idle time that a pacer credits. It makes up for sleeps that run
// long, and lets a short message through at once.
const burst = 2 * time.Millisecond

// wait returns how long to hold back n bytes.
func (p *pacer) wait(now time.Time, n int) time.Duration {
	if earliest := now.Add(-burst); p.paid.Before(earliest) {
		p.paid = earliest
	}
	p.paid = p.paid.Add(time.Duration(float64(n) * float64(time.Second) / p.rate))
	return max(0, p.paid.Sub(now))
}
