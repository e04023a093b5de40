package env

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func sample() Environment {
	return Environment{
		System: "linux", Architecture: "amd64", Distribution: "debian 12", Libc: "glibc 2.36",
		Python:   Interpreter{Implementation: "CPython", Version: "3.11.7"},
		Packages: []Package{{Name: "a", Version: "1"}, {Name: "b", Version: "2", VCS: "git", Commit: "abc"}},
		Conda:    []CondaPackage{{Name: "zlib", Version: "1.3", Build: "h0"}},
		Locks:    []LockFile{{Path: "uv.lock", BLAKE3: "00"}},
	}
}

func TestEncodingIsCanonical(t *testing.T) {
	const want = `{"system":"linux","architecture":"amd64","distribution":"debian 12","libc":"glibc 2.36",` +
		`"python":{"implementation":"CPython","version":"3.11.7"},` +
		`"packages":[{"name":"a","version":"1"},{"name":"b","version":"2","vcs":"git","commit":"abc"}],` +
		`"conda":[{"name":"zlib","version":"1.3","build":"h0"}],"locks":[{"path":"uv.lock","blake3":"00"}]}`
	e := sample()
	slices.Reverse(e.Packages)
	if got := e.Encode(); string(got) != want || e.Packages[0].Name != "b" {
		t.Errorf("Encode = %s, leaving %v", got, e.Packages)
	}
	if got, err := Decode([]byte(want)); err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("Decode = %+v, %v", got, err)
	}
	for _, bad := range []string{"", "null", "{}", "[]", want + "x", want + strings.Repeat(" ", MaxSize)} {
		if _, err := Decode([]byte(bad)); err == nil {
			t.Errorf("Decode accepted %.20q, of %d bytes", bad, len(bad))
		}
	}
}

func TestSummaries(t *testing.T) {
	for got, want := range map[string]string{
		sample().Summary(): "linux/amd64, CPython 3.11.7, 3 packages",
		Machine{CPU: "C", Cores: 1, GPUs: []string{"G", "F", "G"}, Driver: "5.1"}.Summary(): "C, 1 core, F, 2 x G, driver 5.1",
	} {
		if got != want {
			t.Errorf("Summary = %q, want %q", got, want)
		}
	}
}

func TestDrift(t *testing.T) {
	now := sample()
	now.Python.Version = "3.12.1"
	now.Packages = []Package{{Name: "c", Version: "3"}, {Name: "b", Version: "2", VCS: "git", Commit: "def"}}
	var got []string
	for _, d := range Drift(sample(), now, Machine{Cores: 2, GPUs: []string{"G"}}, Machine{Cores: 2, CPU: "C"}) {
		got = append(got, d.String())
	}
	want := []string{
		"interpreter python: was CPython 3.11.7, now CPython 3.12.1",
		"package a: was 1, now absent",
		"package b: was 2 from git at abc, now 2 from git at def",
		"package c: was absent, now 3",
		"machine cpu: was unknown, now C",
		"machine gpus: was G, now absent",
	}
	if !slices.Equal(got, want) {
		t.Errorf("Drift = %q", got)
	}
}

// TestDriftMissesNoField changes each field in turn, so it also fails when a
// new field is left out of Drift.
func TestDriftMissesNoField(t *testing.T) {
	e, m := sample(), Machine{GPUs: []string{"G"}}
	var change func(path string, v reflect.Value)
	change = func(path string, v reflect.Value) {
		old := reflect.ValueOf(v.Interface())
		switch v.Kind() {
		case reflect.Struct:
			for i := range v.NumField() {
				change(path+"."+v.Type().Field(i).Name, v.Field(i))
			}
			return
		case reflect.Slice:
			change(path, v.Index(0))
			return
		case reflect.Bool:
			v.SetBool(!v.Bool())
		case reflect.Int:
			v.SetInt(v.Int() + 1)
		default:
			v.SetString(v.String() + "x")
		}
		if len(Drift(sample(), e, Machine{GPUs: []string{"G"}}, m)) == 0 {
			t.Errorf("a change to %s is not drift", path)
		}
		v.Set(old)
	}
	change("Environment", reflect.ValueOf(&e).Elem())
	change("Machine", reflect.ValueOf(&m).Elem())
	if drift := Drift(sample(), e, m, m); len(drift) > 0 {
		t.Errorf("with no change, Drift = %v", drift)
	}
}
