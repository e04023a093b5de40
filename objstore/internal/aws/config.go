// Package aws finds S3 settings and keys where the AWS tools keep them: in the
// environment, in ~/.aws and at the credential services.
//
// Start at [Load].
package aws

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// A Config is one profile together with the environment.
type Config struct {
	profile string
	// chosen means that the caller named the profile, so it outranks the environment.
	chosen bool
	// sections is keyed as in the config file: "profile dev", "sso-session acme".
	sections map[string]section
}

// A section holds nested settings under dotted names, such as "s3.endpoint_url".
type section map[string]string

// ErrNoProfile reports a profile that was asked for and does not exist.
var ErrNoProfile = errors.New("no such AWS profile")

// Load reads the shared files. An empty profile means that of AWS_PROFILE, or
// else the default one, which need not exist.
func Load(profile string) (*Config, error) {
	c := &Config{
		profile: cmp.Or(profile, os.Getenv("AWS_PROFILE"), os.Getenv("AWS_DEFAULT_PROFILE"), "default"),
		chosen:  profile != "",
	}
	if err := c.read(); err != nil {
		return nil, err
	}
	if c.own() == nil && (c.chosen || c.profile != "default") {
		return nil, fmt.Errorf("%w: %q", ErrNoProfile, c.profile)
	}
	return c, nil
}

// Region returns the configured region, or "".
func (c *Config) Region() string {
	return c.pick(cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), c.own()["region"])
}

// CABundle returns the name of a file of extra certificate authorities, or "".
func (c *Config) CABundle() string {
	return expandHome(c.pick(os.Getenv("AWS_CA_BUNDLE"), c.own()["ca_bundle"]))
}

// Addressing returns "path", "virtual", "auto" or "".
func (c *Config) Addressing() string { return c.own()["s3.addressing_style"] }

// Endpoint returns the URL configured for a service such as "s3", or "".
func (c *Config) Endpoint(service string) string {
	own := c.own()
	if strings.EqualFold(cmp.Or(os.Getenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), own["ignore_configured_endpoint_urls"]), "true") {
		return ""
	}
	nested := service + ".endpoint_url"
	return c.pick(
		cmp.Or(os.Getenv("AWS_ENDPOINT_URL_"+strings.ToUpper(service)), os.Getenv("AWS_ENDPOINT_URL")),
		cmp.Or(c.sections["services "+own["services"]][nested], own[nested], own["endpoint_url"]))
}

func (c *Config) own() section { return c.sections["profile "+c.profile] }

func (c *Config) pick(fromEnv, fromProfile string) string {
	if c.chosen {
		return cmp.Or(fromProfile, fromEnv)
	}
	return cmp.Or(fromEnv, fromProfile)
}

func (c *Config) read() error {
	config, errConfig := readSections(cmp.Or(os.Getenv("AWS_CONFIG_FILE"), "~/.aws/config"))
	keys, errKeys := readSections(cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), "~/.aws/credentials"))
	if err := cmp.Or(errConfig, errKeys); err != nil {
		return fmt.Errorf("read AWS settings: %w", err)
	}
	if config["profile default"] == nil {
		config["profile default"] = config["default"]
	}
	for name, settings := range keys {
		merged := section{}
		maps.Copy(merged, config["profile "+name])
		if settings["aws_access_key_id"] != "" {
			delete(merged, "aws_session_token")
		}
		maps.Copy(merged, settings)
		config["profile "+name] = merged
	}
	c.sections = config
	return nil
}

// readSections parses AWS's dialect of INI, in which a setting with no value
// opens a group of settings that are indented further.
func readSections(name string) (map[string]section, error) {
	data, err := os.ReadFile(expandHome(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	sections, current := map[string]section{}, section{}
	group, groupIndent := "", 0
	for raw := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		line, indent := strings.TrimSpace(raw), len(raw)-len(strings.TrimLeft(raw, " \t"))
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		if line[0] == '[' {
			title, _, _ := strings.Cut(line[1:], "]")
			title = strings.Join(strings.Fields(strings.ReplaceAll(title, `"`, "")), " ")
			if sections[title] == nil {
				sections[title] = section{}
			}
			current, group = sections[title], ""
			continue
		}
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		switch {
		case group != "" && indent > groupIndent:
			current[group+"."+key] = value
		case value == "":
			group, groupIndent = key, indent
		default:
			current[key], group = value, ""
		}
	}
	return sections, nil
}

func expandHome(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return name
}
