package scalar

import (
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestTimeAgreesWithTheStandardLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		want := time.Unix(rng.Int64N(310e9)-62e9, rng.Int64N(1e9)).In(time.FixedZone("", 900*rng.IntN(96)-43200))
		if at, _, ok := Time(want.AppendFormat(nil, time.RFC3339Nano)); !ok || at != (Instant{want.Unix(), int64(want.Nanosecond())}) {
			t.Fatalf("%v: %v", want, at)
		}
	}
}

func TestASpellingKeepsItsValue(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	spellings := map[string]string{}
	for range 50_000 {
		text := make([]byte, 1+rng.IntN(6))
		for i := range text {
			text[i] = "00012.-e+"[rng.IntN(9)]
		}
		x, _, ok := Number(text)
		if !ok {
			continue
		}
		spelled := string(AppendNumber(nil, text))
		exact, _ := new(big.Rat).SetString(string(text))
		kept, _ := new(big.Rat).SetString(spelled)
		other, seen := spellings[exact.String()]
		if want, err := strconv.ParseFloat(string(text), 64); err != nil || x != want || exact.Cmp(kept) != 0 || seen && other != spelled {
			t.Fatalf("%s: %v, spelled %s and %s", text, x, spelled, other)
		}
		spellings[exact.String()] = spelled
	}
}
