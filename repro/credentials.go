package repro

import "lineal/repro/internal/redact"

// NamesCredentials reports whether a slash-separated path is, by convention, that of
// a file of credentials, such as .env. It does not look at the disk.
func NamesCredentials(path string) bool { return redact.SecretName(path) }
