package team

import (
	"testing"
)

// sample has small files, a long one, and folders.
func sample(seed byte) files {
	return files{"a.txt": noise(seed, 100), "empty": "", "sub/b.bin": noise(seed+1, 700<<10), "sub/deep/c.txt": noise(seed+2, 3000)}
}

func TestPushCloneAndPull(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v1 := a.share(sample(1))
	b := tm.clone(origin)
	check(t, b.tryRestore(dataset, ""))
	b.has(sample(1))

	second := sample(1).with(files{"new": "by b"})
	v2 := b.share(second)
	if got := a.pull().Records; got["version"] != 1 || got["move"] != 1 {
		t.Errorf("pulled %v, want one version and one move", got)
	}
	a.has(sample(1))
	check(t, a.tryRestore(dataset, ""))
	a.has(second)
	tm.whole(v1, sample(1))
	tm.whole(v2, second)
	a.sound(own)
	b.sound(own)
	if pushed, pulled := a.push(), a.pull(); len(pushed.Records)+len(pulled.Records) > 0 || pushed.Bytes+pulled.Bytes > 0 {
		t.Errorf("with nothing new, pushed %+v and pulled %+v", pushed, pulled)
	}
}
