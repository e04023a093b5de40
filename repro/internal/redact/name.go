package redact

import (
	"slices"
	"strings"
)

// SecretName reports whether the file at path, a slash path, is by convention
// one that holds credentials. Case is ignored.
func SecretName(path string) bool {
	path = "/" + strings.ToLower(path)
	for _, folder := range [...]string{".ssh", ".aws", ".azure", ".gnupg", ".kube", ".config/gcloud"} {
		if strings.Contains(path+"/", "/"+folder+"/") {
			return true
		}
	}
	for _, file := range [...]string{
		".docker/config.json", ".config/gh/hosts.yml", ".huggingface/token", ".cache/huggingface/token",
		".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".dvc/config.local",
	} {
		if strings.HasSuffix(path, "/"+file) {
			return true
		}
	}
	name := path[strings.LastIndexByte(path, '/')+1:]
	return isEnvFile(name) || isKeyFile(name) || isLoginFile(name)
}

func isEnvFile(name string) bool {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	for _, blank := range [...]string{"example", "sample", "template", "dist"} {
		if slices.Contains(parts, blank) {
			return false
		}
	}
	for _, stem := range [...]string{".env", ".envrc", ".renviron"} {
		if rest, ok := strings.CutPrefix(name, stem); ok && (rest == "" || strings.Contains(".-_~", rest[:1])) {
			return true
		}
	}
	return strings.HasSuffix(name, ".env")
}

func isKeyFile(name string) bool {
	extension := ""
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		extension = name[dot+1:]
	}
	switch extension {
	case "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "keytab", "kdbx", "tfstate":
		return true
	case "", "bak", "old":
		return slices.ContainsFunc([]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"},
			func(stem string) bool { return strings.HasPrefix(name, stem) })
	case "json":
		return slices.ContainsFunc([]string{"client_secret", "service-account", "service_account"},
			func(stem string) bool { return strings.HasPrefix(name, stem) })
	}
	return false
}

func isLoginFile(name string) bool {
	switch name {
	case ".netrc", "_netrc", ".pypirc", ".npmrc", ".git-credentials", ".pgpass", ".my.cnf", ".htpasswd",
		".s3cfg", ".boto", ".passwd-s3fs", ".dockercfg", ".databrickscfg", ".vault-token", ".cdsapirc",
		"kaggle.json", "credentials.json", "application_default_credentials.json", "kubeconfig", "rclone.conf",
		"secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", ".secrets", ".secrets.toml":
		return true
	}
	return false
}
