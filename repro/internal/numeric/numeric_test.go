package numeric

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"
)

func compare(t *testing.T, name, a, b string, tolerance float64) Result {
	t.Helper()
	result, err := Compare(name, strings.NewReader(a), strings.NewReader(b), tolerance)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func npy(kind string, order binary.ByteOrder, values any) string {
	header := "{'descr': '" + kind + "', 'fortran_order': False, 'shape': (2,), }  \n"
	data, _ := binary.Append([]byte("\x93NUMPY\x01\x00"+string(rune(len(header)))+"\x00"+header), order, values)
	return string(data)
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.String()
}

func wide(text string) string {
	data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
	return string(data)
}

var little, big = binary.LittleEndian, binary.BigEndian

type pair struct{ name, a, b, want string }

// near holds pairs that are within 0.05, and the Where of each.
var near = []pair{
	{"a.json", `{"a": [1, {"b": 0.31}], "c": 0.5}`, `{"a":[1,{"b":0.33}],"c":0.501}`, "line 1, a[1].b: was 0.31, now 0.33"},
	{"a.json", `{"z": 1, "b": {"y": [], "x": 1}, "a": {}}`, `{"z": 1, "a": {}, "b": {"x": 1.01, "y": []}}`, "line 1, b.x: was 1, now 1.01"},
	{"a.json", `[NaN, -Infinity, "\u00e9\"", 1.0, null]`, "\ufeff[NaN,\r\n-Infinity, \"é\\\"\", 1e0, null]", ""},
	{"a.JSONL", "{\"l\": 0.5}\n{\"l\": 1e3}\n", "{\"l\": 0.5}\n{\"l\": 1010.0}", "line 2, l: was 1e3, now 1010.0"},
	{"a.csv", "id,loss\n007,0.31\n", "\ufeffid,loss\r\n007,\"0.33\"\r\n", "line 2, column loss: was 0.31, now 0.33"},
	{"a.csv", "Run 1, final;\n\nid;loss\n1;0,31\n", "Run 1, final;\n\nid;loss\n1;0,33\n", "line 4, column loss: was 0.31, now 0.33"},
	{"a.csv", "id,loss\n1,0.31\n", "id;loss\r1;0,33\r", "line 2, column loss: was 0.31, now 0.33"},
	{"a.csv", "nan,31.0%\n", "NaN,31.5%\n", "line 1, column 2: was 31.0, now 31.5"},
	{"a.tsv", "x, y\tz\na, b\t0.31\n", wide("x, y\tz\na, b\t0.33\n"), "line 2, column z: was 0.31, now 0.33"},
	{"a.csv.gz", zipped("x\n0.31\n"), zipped("x\n0.33\n"), "line 2, column x: was 0.31, now 0.33"},
	{"metrics", "n=3\nf1:0.31 (val)\n", "n=3\r\nf1:0.33 (val)", "line 2, f1: was 0.31, now 0.33"},
	{"log", "the loss was -0.01.", "the loss was 0.01.", "line 1, was: was -0.01, now 0.01"},
	{"a.npy", npy("<f4", little, []float32{1, 0.31}), npy("<f4", little, []float32{1, 0.33}), "element 1: was 0.31, now 0.33"},
	{"a.npy", npy(">f8", big, []float64{0.31, 1}), npy(">f8", big, []float64{0.33, 1}), "element 0: was 0.31, now 0.33"},
	{"a.npy", npy("<f2", little, []uint16{0xbc00, 0x7e00}), npy("<f2", little, []uint16{0xbc20, 0x7e01}), "element 0: was -1, now -1.03125"},
}

// apart holds pairs that no tolerance accepts, and a part of the Other of each.
var apart = []pair{
	{"a.json", `{"id": 1234567890123456789}`, `{"id": 1234567890123456788}`, "id: was 1234567890123456789, now 1234567890123456788"},
	{"a.json", `["0.31"]`, `["0.33"]`, `[0]: was "0.31", now "0.33"`},
	{"a.json", `[NaN]`, `["NaN"]`, `was NaN, now "NaN"`},
	{"a.json", `[NaN]`, `[0.5]`, "was NaN, now 0.5"},
	{"a.json", `[Infinity]`, `[1e308]`, "was Infinity, now 1e308"},
	{"a.json", `["\ud800"]`, `["\ud801"]`, ", now "},
	{"a.json", `[1]`, `[1, 2]`, "[1]: only in the replayed file"},
	{"a.json", `{"a": 1, "b": 1}`, `{"a": 1}`, "b: only in the recorded file"},
	{"a.json", `{"b": 1, "c": 1}`, `{"c": 1, "a": 1, "b": 1}`, "a: only in the replayed file"},
	{"a.json", `{"b": 0, "a": 1, "a": 2}`, `{"a": 2, "a": 1, "b": 0}`, "a: was 1, now 2"},
	{"a.json", `{"b": 0 1, "a": 1}`, `{"a": 1, "b": 0 2}`, "not valid JSON"},
	{"a.json", `{"a": [0.5`, `{"a": [0.5`, "ends too soon"},
	{"a.json", strings.Repeat("[", 999), strings.Repeat("[", 999), "levels deep"},
	{"a.jsonl", "1.0\n2.0\n", "1.0\n", "line 2: only in the recorded file"},
	{"a.csv", "id\n007\n", "id\n7\n", `line 2, column id: was "007", now 7`},
	{"a.csv", "id\n12e4567\n", "id\n13e4567\n", ", now "},
	{"a.csv", "n,m\n\"1,234\",1\n", "n,m\n\"1,235\",1\n", "column n"},
	{"a.csv", "Monday\nx,y\n1,2\n", "Friday\nx,y\n1,2\n", `was "Monday", now "Friday"`},
	{"a.csv", "x\n\n0.5\n", "x\n0.5\n\n", "an empty line 2: only in the recorded file"},
	{"a.csv", "x,y\n1,\n", "x,y\n1\n", "had 2 cells, now 1"},
	{"a.csv", "caf\xe9\n", "caf\xe8\n", `was "caf\xe9", now "caf\xe8"`},
	{"a.csv", wide("a") + "\x00\xd8", wide("a") + "\x01\xd8", "not text"},
	{"a.csv.gz", zipped("x\n1\n"), zipped("x\n1\n")[:20], "cannot be compared"},
	{"log", "v1.5", "v1.6", "line 1"},
	{"log", "at 10:30:15.2", "at 10:30:15.3", "line 1"},
	{"log", `{"v": "a 1.5"}`, `{"v": "a 1.6"}`, "line 1"},
	{"log", "epoch 100", "epoch 101", `was "epoch 100", now "epoch 101"`},
	{"log", "a \x1b[2J", "a", `was "a \x1b[2J", now "a"`},
	{"model.pkl", "\x80\x00 0.5", "\x80\x00 0.5", "not text"},
	{"a.npy", npy("<i8", little, []int64{1, 2}), npy("<i8", little, []int64{1, 3}), "byte 8"},
	{"a.npy", npy("<f4", little, []float32{1, 2}), npy("<f8", little, []float64{1, 2}), "type and shape"},
	{"a.npy", npy("<f4", little, []float32{1, 2}), npy("<f4", little, []float32{1}), "length"},
}

func TestSmallChangesAreWithin(t *testing.T) {
	for _, p := range near {
		got := compare(t, p.name, p.a, p.b, 0.05)
		if !got.Within || got.Where != p.want {
			t.Errorf("%q and %q: got %+v, want %s", p.a, p.b, got, p.want)
		}
		if compare(t, p.name, p.a, p.b, 0).Within != (p.want == "") || !compare(t, p.name, p.a, p.b, got.Largest).Within {
			t.Errorf("%q and %q: %v is not the tolerance that they need", p.a, p.b, got.Largest)
		}
	}
	if got := compare(t, near[0].name, near[0].a, near[0].b, 0); got.Numbers != 2 {
		t.Errorf("got %+v, want 2 numbers", got)
	}
}

func TestOtherChangesNeverAre(t *testing.T) {
	for _, p := range apart {
		if got := compare(t, p.name, p.a, p.b, math.Inf(1)); got.Within || !strings.Contains(got.Other, p.want) {
			t.Errorf("%q and %q: got %+v, want %s", p.a, p.b, got, p.want)
		}
	}
}

func TestAReadersFailureIsAnError(t *testing.T) {
	broken := errors.New("broken")
	for _, p := range near {
		for cut := range len(p.a) + 1 {
			failing := io.MultiReader(strings.NewReader(p.a[:cut]), iotest.ErrReader(broken))
			if got, err := Compare(p.name, failing, strings.NewReader(p.b), 1); !errors.Is(err, broken) {
				t.Fatalf("%q cut at %d: got %+v, %v", p.a, cut, got, err)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads over 100 MiB")
	}
	long := `"` + strings.Repeat("x", maxPiece+bufferSize)
	for _, name := range []string{"a.json", "a.csv", "log"} {
		if got := compare(t, name, long, long, 0); !strings.Contains(got.Other, "above the limit") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	list := "[" + strings.Repeat("0,", maxHeld/tokenSize/2) + "0]"
	a, b := fmt.Sprintf(`{"a": %s, "b": 0}`, list), fmt.Sprintf(`{"b": 0, "a": %s}`, list)
	if got := compare(t, "a.json", a, a, 0); !got.Within {
		t.Errorf("in the same order: got %+v", got)
	}
	if got := compare(t, "a.json", a, b, 0); !strings.Contains(got.Other, "too large to reorder") {
		t.Errorf("in another order: got %+v", got)
	}
}

func TestComparable(t *testing.T) {
	for name, want := range map[string]bool{"out/a.CSV": true, "a.jsonl.gz": true, "a.npy": true, "a.pt": false, "a.gz": false, "a.json/b": false} {
		if Comparable(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestClose(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for want, cases := range map[bool][][3]float64{
		true:  {{0, 0.01, 0.01}, {1000, 1001, 0.001}, {nan, nan, 0}, {inf, inf, 0}, {1e308, -1e308, 2}},
		false: {{0, 0.011, 0.01}, {1000, 1002, 0.001}, {nan, 1, inf}, {inf, 1, inf}, {inf, -inf, inf}},
	} {
		for _, c := range cases {
			if Close(c[0], c[1], c[2]) != want {
				t.Errorf("%v: want %v", c, want)
			}
		}
	}
}
