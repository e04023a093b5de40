package redact

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTextMasksTokensByShape(t *testing.T) {
	for _, token := range []string{
		hubToken, webToken, privateKey, "AK" + "IA" + noise(16, upperLetters+digits), "gh" + "p_" + noise(36, alphanumeric),
		"github" + "_pat_" + noise(82, alphanumeric), "gl" + "pat-" + noise(20, urlSafe), "sk" + "-proj-" + noise(120, urlSafe),
		"xo" + "xb-" + noise(50, alphanumeric), "AI" + "za" + noise(35, urlSafe), "da" + "pi" + hexKey[:32],
	} {
		for _, around := range []string{"%", "using % now", `{"a":"x\n%"}`, "\x1b[32m%\x1b[0m"} {
			text := strings.Replace(around, "%", token, 1)
			if got := New(nil, nil).Text(text); got != strings.Replace(around, "%", stars, 1) {
				t.Errorf("Text(%q) = %q", text, got)
			}
		}
		if New(nil, nil).Holds([]byte(`x = "`+token+`"`)) == "" {
			t.Errorf("Holds misses %q", token)
		}
	}
}

func TestTextMasksValuesByName(t *testing.T) {
	for _, line := range []string{
		"API_KEY=%", `{"password": "%", "lr": 1}`, "Namespace(lr=1, hf_token='%')", "  client_secret: %\n", "+ train --token % -v",
		"Authorization: Bearer %", "GET /a?x=1&access_token=%&y=2", "https://host/a?X-Amz-Signature=%", "https://conda.test/t/%/main",
	} {
		text := strings.Replace(line, "%", noise(24, alphanumeric), 1)
		if got := New(nil, nil).Text(text); got != strings.Replace(line, "%", stars, 1) {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestTextMasksKnownValuesInAnySpelling(t *testing.T) {
	quoted, _ := json.Marshal(passphrase)
	for _, text := range []string{
		passphrase, url.QueryEscape(passphrase), url.PathEscape(passphrase), strings.Trim(string(quoted), `"`),
		base64.StdEncoding.EncodeToString([]byte(passphrase)),
	} {
		if got := learned().Text("<" + text + ">"); got != "<***>" {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got := New([]string{"PIN=42", "DB_PASSWORD=root"}, []string{"PIN"}).Text("42 in /root"); got != "*** in /root" {
		t.Errorf("short values: %q", got)
	}
}

const ordinaryLog = "Epoch 3/10:  45%|████▌     | 450/1000 [00:12<00:15, 36.2it/s, loss=0.3121, tokens/s=18234]\r" +
	`{"step": 450, "lr": 3e-05, "pad_token": "<pad>", "eos_token_id": 2, "max_tokens": 512, "key": "accuracy", "token": "the"}
2031-01-02 10:30:15 INFO forward pass: 12.3ms, time per token: 0.0213, num_tokens=4096, first_token=1532
Missing keys: ['encoder.layer.0.attention.self.key.weight']; KeyError: 'password'; PASS: 14 passed
commit 3f786850e387550fdab836ed7e6dc881de23001b run 123e4567-e89b-12d3-a456-426614174000 task-classification-with-a-long-name-v2
Downloading https://hub.test/org/model/resolve/main/tokenizer.json, see https://discuss.test/t/cuda-error/12345
  File "train.py", line 9, in <module>: login(token=args.token, password=os.environ["PW"]) hf_hub_download ASIA
`

func TestTextKeepsAnOrdinaryLog(t *testing.T) {
	if got := learned().Text(ordinaryLog); got != ordinaryLog {
		t.Errorf("got\n%s", got)
	}
}

func TestWriterMasksAsTextDoesHoweverSplit(t *testing.T) {
	s := learned()
	rapid.Check(t, func(t *rapid.T) {
		// Repeated, the secrets lie across each point where the writer flushes.
		unit := trickyText.Draw(t, "unit") + strings.Repeat(".", rapid.IntRange(1, 300).Draw(t, "gap")) + "\n"
		text := strings.Repeat(unit, (2*pieceSize+lookAhead)/len(unit)+2)
		sizes := rapid.SliceOfN(rapid.IntRange(1, 2*pieceSize), 1, 5).Draw(t, "sizes")
		var out strings.Builder
		w := s.Writer(&out)
		for i, rest := 0, text; rest != ""; i++ {
			n, err := io.WriteString(w, head(rest, sizes[i%len(sizes)]))
			if rest = rest[n:]; err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(); err != nil || out.String() != s.Text(text) {
			t.Fatalf("the writer and Text disagree: %v", err)
		}
	})
}

func TestWriterHoldsLittleOfAnEndlessLine(t *testing.T) {
	var out strings.Builder
	text := "https://me:" + strings.Repeat("x", 1<<20)
	if _, err := io.WriteString(learned().Writer(&out), text); err != nil || len(text)-out.Len() > 48<<10 {
		t.Errorf("it holds %d bytes: %v", len(text)-out.Len(), err)
	}
}

func TestWriterKeepsItsError(t *testing.T) {
	r, broken := io.Pipe()
	r.Close()
	w := learned().Writer(broken)
	_, err := w.Write(make([]byte, 4*pieceSize))
	if !errors.Is(err, io.ErrClosedPipe) || !errors.Is(w.Close(), io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkWriter(b *testing.B) {
	for _, c := range []struct {
		name, line string
		secrets    *Secrets
	}{
		{"progress", "Epoch 3/10:  45%|████▌     | 450/1000 [00:12<00:15, 36.2it/s, loss=0.3121]\r", learned()},
		{"near misses", ordinaryLog, learned()},
		{"a secret a line", "step 450 of 1000 sent with " + hubToken + "\n", learned()},
		{"a short secret", ordinaryLog, New([]string{"PIN=Q7"}, []string{"PIN"})},
		{"one word", "key", learned()},
	} {
		b.Run(c.name, func(b *testing.B) {
			text, w := []byte(strings.Repeat(c.line, 1<<20/len(c.line))), c.secrets.Writer(io.Discard)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := w.Write(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
