package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"lineal/objstore/internal/transfer"
)

// errNoKeys means that a source is not set up, as opposed to broken.
var errNoKeys = errors.New("no keys")

// A chain takes keys from the first source that is set up. If that source fails,
// so does the chain: going on would act as some other identity.
type chain struct {
	Config
	policy transfer.Policy
	region string
}

func (c *chain) find(ctx context.Context) (Keys, error) {
	// Another tool may have written fresh keys to the files.
	if err := c.read(); err != nil {
		return Keys{}, err
	}
	if c.chosen {
		return c.fromProfile(ctx, c.profile, nil)
	}
	if keys, err := fromEnvironment(); !errors.Is(err, errNoKeys) {
		return keys, err
	}
	if file := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"); file != "" {
		return c.webIdentity(ctx, section{
			"web_identity_token_file": file,
			"role_arn":                os.Getenv("AWS_ROLE_ARN"),
			"role_session_name":       os.Getenv("AWS_ROLE_SESSION_NAME"),
		})
	}
	if keys, err := c.fromProfile(ctx, c.profile, nil); !errors.Is(err, errNoKeys) || c.own()["role_arn"] != "" {
		return keys, err
	}
	if keys, err := c.fromContainer(ctx); !errors.Is(err, errNoKeys) {
		return keys, err
	}
	keys, err := c.fromInstance(ctx)
	if err != nil {
		return Keys{}, fmt.Errorf("no keys in AWS_ACCESS_KEY_ID or in profile %q, and no instance role (%w); "+
			"for a public bucket add ?anonymous=true to the URL", c.profile, err)
	}
	return keys, nil
}

func fromEnvironment() (Keys, error) {
	keys := Keys{ID: os.Getenv("AWS_ACCESS_KEY_ID"), Secret: os.Getenv("AWS_SECRET_ACCESS_KEY"), Token: os.Getenv("AWS_SESSION_TOKEN")}
	switch {
	case keys.ID == "" && keys.Secret == "":
		return Keys{}, fmt.Errorf("%w in AWS_ACCESS_KEY_ID", errNoKeys)
	case keys.ID == "" || keys.Secret == "":
		return Keys{}, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	}
	return keys, nil
}

// fromProfile resolves a profile that the profiles in via led to.
func (c *chain) fromProfile(ctx context.Context, name string, via []string) (keys Keys, err error) {
	p := c.sections["profile "+name]
	static := Keys{ID: p["aws_access_key_id"], Secret: p["aws_secret_access_key"], Token: p["aws_session_token"]}
	hasStatic := static.ID != "" && static.Secret != ""
	switch {
	// As a source, a profile's own keys come before its role, so that it can
	// name itself as source_profile.
	case hasStatic && (p["role_arn"] == "" || len(via) > 0):
		keys = static
	case slices.Contains(via, name):
		err = errors.New("source_profile leads in a circle")
	case p["web_identity_token_file"] != "":
		keys, err = c.webIdentity(ctx, p)
	case p["role_arn"] != "":
		if keys, err = c.sourceKeys(ctx, p, append(via, name)); err == nil {
			keys, err = c.assumeRole(ctx, p, keys)
		}
	case static.ID != "" || static.Secret != "":
		err = errors.New("set both aws_access_key_id and aws_secret_access_key, or neither")
	case cmp.Or(p["sso_session"], p["sso_start_url"], p["sso_account_id"], p["sso_role_name"]) != "":
		keys, err = c.fromSSO(ctx, p)
	case p["credential_process"] != "":
		keys, err = fromProcess(ctx, p["credential_process"])
	default:
		err = errNoKeys
	}
	if err != nil {
		return Keys{}, fmt.Errorf("profile %q: %w", name, err)
	}
	return keys, nil
}

// sourceKeys returns the keys with which a profile assumes its role.
func (c *chain) sourceKeys(ctx context.Context, p section, via []string) (Keys, error) {
	profile, source := p["source_profile"], p["credential_source"]
	switch {
	case p["mfa_serial"] != "":
		return Keys{}, errors.New("mfa_serial needs a prompt; export keys with `aws configure export-credentials`, or use credential_process")
	case (profile == "") == (source == ""):
		return Keys{}, errors.New("role_arn needs either source_profile or credential_source")
	case profile != "":
		return c.fromProfile(ctx, profile, via)
	case source == "Environment":
		return fromEnvironment()
	case source == "EcsContainer":
		return c.fromContainer(ctx)
	case source == "Ec2InstanceMetadata":
		return c.fromInstance(ctx)
	}
	return Keys{}, fmt.Errorf("credential_source is %q: want Environment, EcsContainer or Ec2InstanceMetadata", source)
}

// complete rejects a reply that decoded but holds no keys.
func complete(keys Keys) (Keys, error) {
	if keys.ID == "" || keys.Secret == "" {
		return Keys{}, errors.New("the reply holds no keys")
	}
	return keys, nil
}
