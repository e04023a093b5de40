//go:build linux || darwin

package endurance

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"lineal/objstore/storetest"
)

// A pusher is one of many users who each have a dataset of their own.
type pusher struct {
	*user
	dataset string
	// acknowledged maps each version whose push exited 0 to its files.
	acknowledged map[string]files
}

func TestManyPushAtOnceBesideGC(t *testing.T) {
	t.Parallel()
	server := storetest.MinIO(t)
	url, count := server.URL("team"), 32
	if testing.Short() {
		count = 8
	}
	// Every pusher's dataset has a file that only this expired version held before.
	keeper := newWorkspace(t, server, url)
	expired := keeper.commit("seed", sample("seed"))
	keeper.commit("seed", files{"other": "x"})
	keeper.ok("push")
	first := newClone(t, server, url)
	keeper.ok("expire", expired, "--yes")
	keeper.ok("push")

	var pushers []*pusher
	for i := range count {
		pushers = append(pushers, &pusher{first.twin(t), fmt.Sprint("set", i), map[string]files{}})
	}
	for round := range 2 {
		pushAtOnce(t, server, keeper, pushers, round)
		wantAcknowledged(t, server, url, pushers)
	}
}

// pushAtOnce has everyone push a new version while gc runs again and again. No push
// may write its first journal entry until all have uploaded their packs and gc has
// deleted them. A quarter of the pushers are killed, and so are some runs of gc.
func pushAtOnce(t *testing.T, server *storetest.Server, keeper *user, pushers []*pusher, round int) {
	content := func(p *pusher) files { return sample(fmt.Sprint(p.dataset, "-", round)) }
	refs := make([]string, len(pushers))
	for i, p := range pushers {
		refs[i] = p.commit(p.dataset, content(p))
	}

	entry := request(http.MethodPut, "/journal/")
	gate, open := newEvent()
	defer open()
	pushes, arrivals := make([]*process, len(pushers)), make([]<-chan struct{}, len(pushers))
	doomed := func(i int) bool { return i%4 == round }
	for i, p := range pushers {
		then := fault(exchange.forward)
		if doomed(i) {
			then = []fault{killBefore, killAfter}[i/4%2]
		}
		var arrive func()
		arrivals[i], arrive = newEvent()
		pushes[i] = p.startBehind(server.Endpoint, on(entry, func(x exchange) {
			arrive()
			<-gate
			then(x)
		}), "push")
	}
	var running sync.WaitGroup
	for i, push := range pushes {
		push.await(arrivals[i])
		running.Go(func() { push.wait() })
	}
	gc := collect("--remote", "origin")
	if got := keeper.ask(append(gc, "--dry-run")...).Orphans; got < len(pushers) {
		t.Fatalf("gc finds %d objects of unfinished uploads beside %d pushes", got, len(pushers))
	}
	keeper.startBehind(server.Endpoint, on(request(http.MethodDelete, "/packs/"), killAfter), gc...).wait().want(killed)
	if !keeper.ask(gc...).Applied {
		t.Fatal("gc had nothing to finish for the one that was killed")
	}

	open()
	finished, finish := newEvent()
	go func() { running.Wait(); finish() }()
	gcs := 0
	for ; !happened(finished); gcs++ {
		if gcs%3 != 1 {
			keeper.ok(gc...)
		} else if r := keeper.startBehind(server.Endpoint, on(entry, killAfter), gc...).wait(); r.status != killed {
			r.want(0)
		}
	}
	t.Logf("round %d: %d runs of gc beside %d pushes", round, gcs, len(pushers))
	for i, p := range pushers {
		if doomed(i) {
			pushes[i].wait().want(killed)
			continue
		}
		pushes[i].wait().want(0)
		p.acknowledged[refs[i]] = content(p)
	}
}

func wantAcknowledged(t *testing.T, server *storetest.Server, url string, pushers []*pusher) {
	reader := newClone(t, server, url)
	reader.verify("--remote", url)
	for _, p := range pushers {
		for ref, content := range p.acknowledged {
			reader.wantRestores(ref, content)
		}
	}
}

// The push has decided not to send a file that the remote has, and has uploaded
// nothing that gc could take from it. Then gc frees that file.
func TestPushReusesWhatGCFrees(t *testing.T) {
	t.Parallel()
	server, content := storetest.FakeS3(t), sample("pusher")
	url := server.URL("team")
	keeper := newWorkspace(t, server, url)
	expired := keeper.commit("seed", sample("seed"))
	keeper.commit("seed", files{"other": "x"})
	keeper.ok("push")
	u := newClone(t, server, url)
	ref := u.commit("data", content)

	gate, open := newEvent()
	defer open()
	arrived, arrive := newEvent()
	push := u.startBehind(server.Endpoint, on(request(http.MethodPut, "/packs/"), func(x exchange) {
		arrive()
		<-gate
		x.forward()
	}), "push")
	push.await(arrived)
	keeper.ok("expire", expired, "--remote", url, "--yes")
	if a := keeper.ask(collect("--remote", url)...); !a.Applied || a.Orphans > 0 {
		t.Fatalf("want a gc that frees only the expired version, got %+v", a)
	}
	open()
	push.wait().want(0)
	reader := newClone(t, server, url)
	reader.verify("--remote", url)
	reader.wantRestores(ref, content)
}
