package redact

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSecretVariable(t *testing.T) {
	for want, names := range map[bool]string{
		true: `HF_TOKEN GITHUB_TOKEN WANDB_API_KEY DB_PASSWORD PGPASSWORD AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID
			AWS_SESSION_TOKEN KAGGLE_KEY CLIENT_SECRET MYSQL_PWD GH_PAT apiKey OPENAI_API_KEY_2`,
		false: `PWD OLDPWD PATH MAX_TOKENS MAX_NEW_TOKENS PAD_TOKEN EOS_TOKEN_ID TOKENIZERS_PARALLELISM SORT_KEY KEY
			TLS_KEY_FILE SSH_AUTH_SOCK USE_AUTH_TOKEN KEYBOARD MONKEY PASSES AUTHOR TOKEN_LIMIT`,
	} {
		for name := range strings.FieldsSeq(names) {
			if SecretVariable(name) != want {
				t.Errorf("SecretVariable(%s) is not %v", name, want)
			}
		}
	}
}

func TestHas(t *testing.T) {
	s := New([]string{
		"HF_TOKEN=" + hubToken, "COPY=" + hubToken, "DB=db://me:" + "hunter2@host", "PIN=42",
		"EMPTY_TOKEN=", "FRAC=0.5", "URL=https://host/a", "COMMIT=" + hexKey,
	}, []string{"PIN"})
	for want, names := range map[bool]string{true: "HF_TOKEN COPY DB PIN", false: "EMPTY_TOKEN FRAC URL COMMIT UNSET"} {
		for name := range strings.FieldsSeq(names) {
			if s.Has(name) != want {
				t.Errorf("Has(%s) is not %v", name, want)
			}
		}
	}
}

func TestMaskArgs(t *testing.T) {
	const word = "hunter" + "2"
	for _, c := range [][2][]string{
		{{"--hub", hubToken}, {"--hub", "{secret:HF_TOKEN}"}},
		{{"--api-key", word, "--lr", "1"}, {"--api-key", "{secret:LINEAL_SECRET_API_KEY}", "--lr", "1"}},
		{{"db.password=" + word}, {"db.password={secret:LINEAL_SECRET_DB_PASSWORD}"}},
		{{"x" + word, "--password=" + word}, {"x{secret:LINEAL_SECRET_PASSWORD}", "--password={secret:LINEAL_SECRET_PASSWORD}"}},
		{{"--password=a1", "--password=b2"}, {"--password={secret:LINEAL_SECRET_PASSWORD}", "--password={secret:LINEAL_SECRET_PASSWORD_2}"}},
		{{"db://me:" + word + "@host"}, {"db://me:{secret:LINEAL_SECRET_PASSWORD}@host"}},
		{{"sh", "-c", "curl -u me:" + word + " host"}, {"sh", "-c", "curl -u me:{secret:LINEAL_SECRET_PASSWORD} host"}},
		{{hexKey + ".password=" + word}, {"{secret:WANDB_API_KEY}.password={secret:LINEAL_SECRET_VALUE}"}},
		{{"mysql", "-p" + word}, {"mysql", "-p{secret:LINEAL_SECRET_PASSWORD}"}},
	} {
		if got := learned().MaskArgs(c[0]); !slices.Equal(got, c[1]) {
			t.Errorf("MaskArgs(%q) = %q, want %q", c[0], got, c[1])
		}
	}
}

func TestMaskArgsKeepsOrdinaryCommands(t *testing.T) {
	for _, args := range [][]string{
		strings.Fields("train --max-tokens 512 --pad-token <pad> --eos_token </s> --token-file t.txt --tokenizer gpt2"),
		strings.Fields("train --key id --sort-key name --use_auth_token --push --pass 2 --revision " + noise(41, "0123abc")),
		strings.Fields("train --token-mixer attention --model sk-learn-random-forest-baseline-model-v2 --password-stdin"),
		{"sh", "-c", `train --token "$HF_TOKEN" --password=${PW} --api-key $(cat key.txt)`},
		{"python", "-c", `login(token=os.environ["HF_TOKEN"]); sorted(x, key=len)`},
	} {
		if got := learned().MaskArgs(args); !slices.Equal(got, args) {
			t.Errorf("MaskArgs(%q) = %q", args, got)
		}
	}
}

func TestNeeds(t *testing.T) {
	s := learned()
	got := Needs(s.Mask(hubToken+" "+hexKey, ""), s.Mask(hubToken, "hub"), s.Mask("{secret:LITERAL}", ""))
	if !slices.Equal(got, []string{"HF_TOKEN", "WANDB_API_KEY"}) {
		t.Errorf("Needs = %q", got)
	}
}

func TestFillUndoesMask(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, texts := learned(), rapid.SliceOfN(trickyText, 1, 3).Draw(t, "texts")
		hint := rapid.SampledFrom([]string{"", "lr", "password", "HF_TOKEN", "db.api-key"}).Draw(t, "hint")
		masked := s.MaskArgs(texts)
		for _, text := range texts {
			masked = append(masked, s.Mask(text, hint))
		}
		for i, text := range masked {
			if got := Fill(text, s.lookUp); got != texts[i%len(texts)] {
				t.Fatalf("%q became %q, and then %q", texts[i%len(texts)], text, got)
			}
			if strings.Contains(text, hubToken) || strings.Contains(text, hexKey) || strings.Contains(text, passphrase) {
				t.Fatalf("%q holds a secret", text)
			}
			if strings.Contains(strings.ToLower(strings.Join(Needs(text), "")), hexKey[:12]) {
				t.Fatalf("a placeholder's name holds a secret: %q", text)
			}
		}
	})
}

func TestLearnFile(t *testing.T) {
	first, second := noise(20, alphanumeric), noise(21, alphanumeric)
	file := "# keys\r\nexport API_KEY=\"" + first + "\" # live\r\nDB=db://me:" + second + "@host\r\nMODEL=resnet50-v2\r\n"
	wide := "\xff\xfe" + strings.Join(strings.Split(file, ""), "\x00") + "\x00"
	for _, content := range []string{file, wide} {
		s := New(nil, nil)
		s.LearnFile([]byte(content))
		if got := s.Text(first + " " + second + " resnet50-v2"); got != "*** *** resnet50-v2" {
			t.Errorf("after %q: Text = %q", content, got)
		}
		if got := s.Mask(first, ""); got != "{secret:API_KEY}" {
			t.Errorf("after %q: Mask = %q", content, got)
		}
	}
}
