package redact

import (
	"slices"
	"strings"
)

// A nameClass says how surely a name is that of a secret.
type nameClass int

const (
	plainName  nameClass = iota
	vagueName            // image_key, token_mixer: the value must decide
	tokenName            // a secret, unless a language model is speaking
	secretName           // password, api_key
)

const (
	// Before the telling word, these make the name that of a switch or a number.
	switchWords = "use no is has with without enable disable skip require ask prompt show hide print mask num max min per"

	// After it, these make the name that of something about a secret.
	aboutWords = "file files filename path dir directory folder url uri endpoint host port sock socket name names " +
		"id ids idx index type types kind mode method format env var variable header prefix suffix arn stdin fd " +
		"command cmd helper provider source backend store manager len length size dim count limit budget max min " +
		"ttl timeout expiry expires expiration lifetime enabled disabled required column col field rate ratio " +
		"prob dropout drop weight loss acc accuracy level embedding embeddings pattern cache usage threshold"

	// Before "token", these make it a piece of text.
	modelWords = "pad padding eos bos eot eod eog unk cls sep mask start end stop begin special image img video audio " +
		"vision text word class next last first prev new input output target label blank null oov placeholder " +
		"instance initializer trigger think thinking sentinel boi eoi latent register pred predicted generated to " +
		"cancel cancellation page continuation"

	// Before "key" or "pass", these leave no doubt.
	lockWords = "api access secret private priv auth license licence encryption signing master app application client " +
		"account subscription service admin deploy consumer session storage ssh openai anthropic wandb comet kaggle " +
		"hf aws azure db database mysql pg postgres redis mongo smtp mail ftp proxy user root"

	// Before them, these make a look-up key or a step of an algorithm.
	lookUpWords = "sort sorting primary foreign partition shard hash range join merge group groupby index cache " +
		"public pub lookup unique row column col record object label target text image input output feature data " +
		"dataset metric monitor config state dict id split prompt answer question obs rng prng random hot gpg " +
		"forward backward first second single multi one two last low high band"
)

// SecretVariable reports whether a variable is a secret by its name alone, as
// HF_TOKEN and DB_PASSWORD are. MAX_TOKENS, PAD_TOKEN, SORT_KEY and the names
// of paths, such as TLS_KEY_FILE, are not.
func SecretVariable(name string) bool {
	class := classify(name)
	return class > vagueName || class == vagueName && len(words(name)) > 1
}

func classify(name string) nameClass {
	parts := words(name)
	class := plainName
	for i, word := range parts {
		previous, after := "", parts[i+1:]
		if i > 0 {
			previous = parts[i-1]
		}
		found := classifyWord(word, previous)
		switch {
		case found == plainName:
		case word == "key" && previous == "access" && slices.Equal(after, []string{"id"}):
			return secretName
		case among(previous, switchWords), i > 0 && among(parts[0], "use no enable disable num max min"):
		case slices.ContainsFunc(after, func(w string) bool { return among(w, aboutWords) }):
		case len(after) == 0 || found == secretName || consistsOf(after[0], digits):
			class = max(class, found)
		case found == tokenName:
			class = max(class, vagueName)
		}
	}
	return class
}

func classifyWord(word, previous string) nameClass {
	switch word {
	case "token":
		if among(previous, modelWords) {
			return plainName
		}
		return tokenName
	case "key", "pass", "pwd", "pw":
		switch {
		case among(previous, lockWords):
			return secretName
		case among(previous, lookUpWords), word == "pwd" && previous == "":
			return plainName
		}
		return vagueName
	case "keys", "tokens":
		if among(previous, "api access auth secret") {
			return secretName
		}
		return plainName
	case "auth", "cookie", "pat":
		return vagueName
	case "secrets", "credential", "credentials", "creds", "authorization", "sshpass", "dbpass":
		return secretName
	}
	for _, ending := range [...]string{"password", "passwd", "passphrase", "secret", "apikey", "accesskey", "secretkey", "privatekey"} {
		if strings.HasSuffix(word, ending) {
			return secretName
		}
	}
	if stem, ok := strings.CutSuffix(word, "token"); ok && stem != "sub" && !among(stem, modelWords) && !among(stem, switchWords) {
		return tokenName
	}
	return plainName
}

// words splits a name such as db.apiKey2 into "db", "api", "key" and "2".
func words(name string) []string {
	var parts []string
	for at := 0; at < len(name); {
		if !isAlphanumeric(name[at]) {
			at++
			continue
		}
		start := at
		for at++; at < len(name) && isAlphanumeric(name[at]); at++ {
			if isLower(name[at-1]) && isUpper(name[at]) || at-start > 2 && isDigit(name[at]) && !isDigit(name[at-1]) {
				break
			}
		}
		parts = append(parts, strings.ToLower(name[start:at]))
	}
	return parts
}
