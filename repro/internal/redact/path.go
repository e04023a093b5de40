package redact

import (
	"path/filepath"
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

// CredentialPath reports whether the file at abs, anywhere on disk, holds
// credentials by its name or its place. It does not look at the disk.
func CredentialPath(abs string) bool {
	path := strings.ToLower(filepath.ToSlash(filepath.Clean(abs)))
	if SecretName(path) {
		return true
	}
	for _, place := range [...]string{
		"/run/secrets", "/var/run/secrets", "/run/credentials", "/var/secrets", "/etc/secrets", "/mnt/secrets-store",
		"/vault/secrets", "/etc/ssh", "/etc/ssl/private", "/etc/pki/tls/private", "/etc/shadow", "/etc/gshadow",
	} {
		if strings.HasPrefix(strings.TrimPrefix(path, "/private")+"/", place+"/") { // macOS has /private/etc
			return true
		}
	}
	for _, place := range [...]string{
		".docker", ".kaggle", ".config/kaggle", ".oci", ".mc", ".password-store", ".config/gh", ".config/rclone",
		".config/git/credentials", "appdata/roaming/gcloud", ".local/share/keyrings", ".local/share/python_keyring",
		"library/keychains", "huggingface/token", "huggingface/stored_tokens", ".mlflow/credentials", ".comet.config",
		".modal.toml", ".lightning/credentials", "clearml.conf", ".ngc/config", ".dbt/profiles.yml", ".snowsql/config",
		".snowflake", ".pg_service.conf", ".mylogin.cnf", ".m2/settings.xml", "containers/auth.json",
		"pypoetry/auth.toml", "uv/credentials", ".mamba/auth", ".config/binstar", ".terraform.d/credentials.tfrc.json",
	} {
		if strings.Contains(path+"/", "/"+place+"/") {
			return true
		}
	}
	// HF_HOME moves Hugging Face's token, usually to a folder named after it.
	folder, name := filepath.Base(filepath.Dir(path)), filepath.Base(path)
	return name == "stored_tokens" || strings.HasPrefix(name, "krb5cc_") ||
		name == "token" && slices.ContainsFunc(words(folder), func(w string) bool { return among(w, "hf huggingface") })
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
