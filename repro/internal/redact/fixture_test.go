package redact

import (
	"math/rand/v2"

	"pgregory.net/rapid"
)

// noise returns the same n bytes of alphabet at each call. Fake secrets are made
// from it and from pieces, so that no scanner finds one in this source.
func noise(n int, alphabet string) string {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

var (
	hubToken   = "hf" + "_" + noise(34, letters)
	hexKey     = noise(40, digits+"abcdef")
	passphrase = "c0rrect" + ` h/orse&"é`
	privateKey = "-----BEGIN " + "PRIVATE KEY-----\n" + noise(64, alphanumeric) + "\n-----END " + "PRIVATE KEY-----"
	webToken   = "ey" + "J" + noise(30, alphanumeric) + "." + noise(50, alphanumeric) + "." + noise(43, urlSafe)
)

func learned() *Secrets {
	return New([]string{"HF_TOKEN=" + hubToken, "WANDB_API_KEY=" + hexKey, "DB_PASSWORD=" + passphrase, "USER=root"}, nil)
}

// lookUp gives Fill what s has learned.
func (s *Secrets) lookUp(name string) (string, bool) {
	value, ok := s.values[name]
	return value, ok
}

// trickyText joins secrets, parts of them, and the marks that rules look for.
var trickyText = rapid.Custom(func(t *rapid.T) (text string) {
	pieces := rapid.OneOf(rapid.SampledFrom([]string{
		hubToken, hubToken[:20], hexKey, passphrase, privateKey, privateKey[:100], webToken, noise(24, alphanumeric),
		"password", "--token", "api_key", "Bearer ", "https://", "me:", "@host", "/t/", "?sig=", "hunter2", "curl -u ",
		opening, escaped, "{secret:HF_TOKEN}", "{", "}", "${", "=", ":", " ", "\n", `"`, "'", `\`, "\x1b[0m", "\xff",
	}), rapid.StringN(0, 4, -1))
	for _, piece := range rapid.SliceOfN(pieces, 0, 25).Draw(t, "pieces") {
		text += piece
	}
	return text
})
