package env

import (
	"errors"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// pattern compiles an expression at its first use, so that other commands start sooner.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// A record may come from anyone, and installers read options, paths and
// variables from the same lines as packages. So a field reaches a line only if
// it has one of these forms, none of which has a space, a quote, a backslash
// or a dollar sign, or starts with a hyphen.
var (
	pipName    = pattern(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	pipVersion = pattern(`^(?i)v?(\d+!)?\d+(\.\d+)*([-_.]?(a|b|c|rc|alpha|beta|pre|preview)[-_.]?\d*)?` +
		`(-\d+|[-_.]?(post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(\+[a-z0-9]+([-_.][a-z0-9]+)*)?$`)
	condaName     = pattern(`^\w[\w.+-]*$`)
	condaVersion  = pattern(`^\w[\w.+!]*$`)
	pythonVersion = pattern(`^(\d+\.\d+)\.\d+((a|b|rc)\d+)?$`)
	revision      = pattern(`^\w[\w.-]*$`)
	subdirectory  = pattern(`^\w[\w.-]*(/\w[\w.-]*)*$`)
	sha256Hex     = pattern(`^[0-9a-f]{64}$`)
	remoteURL     = pattern(`^(https?://|git://|ssh://(git@)?)(\w[\w.-]*|\[[0-9a-fA-F:]+\])(:\d+)?` +
		`(/([\w.~+!:=,@-]|%[2-9a-fA-F][0-9a-fA-F])*)+$`)
	imageReference = pattern(`^[a-z0-9][a-z0-9._-]*(:\d+)?(/[a-z0-9][a-z0-9._-]*)*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?$`)
	// Installers take whatever ends like this for a file.
	archiveName = pattern(`(?i)\.(whl|egg|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma|zst|conda|txt|ya?ml|json)$`)
)

var (
	errMalformed = errors.New("its name or version is not one that installers accept")
	errSource    = errors.New("its recorded source is not a plain address on a network")
)

// requirement returns p's line in a requirements file, or why it can have none.
func (p Package) requirement() (string, error) {
	switch {
	case !pipName().MatchString(p.Name):
		return "", errMalformed
	case p.Name == "lineal":
		return "", errors.New("it is lineal's own client, which a replay is lent")
	case p.Editable:
		return "", errors.New("it is an editable install")
	case p.Local:
		return "", errors.New("it was installed from a local file or folder")
	case p.URL != "" || p.VCS != "":
		source, err := p.source()
		return p.Name + " @ " + source, err
	case !pipVersion().MatchString(p.Version) || archiveName().MatchString(p.Version):
		return "", errMalformed
	}
	return p.Name + "==" + p.Version, nil
}

func (p Package) source() (string, error) {
	if !isRemote(p.URL) || !optional(subdirectory(), p.Subdirectory) || !optional(sha256Hex(), p.SHA256) {
		return "", errSource
	}
	folder := labelled("subdirectory=", p.Subdirectory)
	switch {
	case p.VCS == "" && strings.HasPrefix(p.URL, "http"):
		return join("#", p.URL, join("&", labelled("sha256=", p.SHA256), folder)), nil
	case slices.Contains([]string{"git", "hg", "svn", "bzr"}, p.VCS) && revision().MatchString(p.Commit):
		return join("#", p.VCS+"+"+p.URL+"@"+p.Commit, folder), nil
	}
	return "", errSource
}

// check says why p can be had neither by its URL nor from its channel, if so.
func (p CondaPackage) check() error {
	switch {
	case !condaName().MatchString(p.Name) || !condaVersion().MatchString(p.Version) || archiveName().MatchString(p.Version):
		return errMalformed
	case p.URL == "":
		return errors.New("it came from a local channel")
	case !isRemote(p.URL) || !strings.HasPrefix(p.URL, "http") || !optional(sha256Hex(), p.SHA256):
		return errSource
	}
	// The file's name becomes a folder in the package cache.
	file, err := url.PathUnescape(path.Base(p.URL))
	isPackage := strings.HasSuffix(file, ".conda") || strings.HasSuffix(file, ".tar.bz2")
	if err != nil || !isPackage || !condaName().MatchString(strings.ReplaceAll(file, "!", "")) || strings.Count(p.URL, "/") < 4 {
		return errSource
	}
	return nil
}

// channel splits a checked URL, which is CHANNEL/PLATFORM/FILE.
func (p CondaPackage) channel() (channel, platform string) {
	parts := strings.Split(p.URL, "/")
	return strings.Join(parts[:len(parts)-2], "/"), parts[len(parts)-2]
}

func isRemote(address string) bool {
	plain, err := url.PathUnescape(address)
	return err == nil && remoteURL().MatchString(address) && !strings.Contains(plain+"/", "/../")
}

func optional(form *regexp.Regexp, text string) bool { return text == "" || form.MatchString(text) }

// release returns "3.11.7" and "3.11", or "" twice if the version is malformed.
func (i Interpreter) release() (full, minor string) {
	match := pythonVersion().FindStringSubmatch(strings.TrimSuffix(i.Version, "+"))
	if match == nil {
		return "", ""
	}
	return match[0], match[1]
}
