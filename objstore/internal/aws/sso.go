package aws

import (
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// fromSSO trades the token that `aws sso login` cached for a role's keys.
// AWS_ENDPOINT_URL does not apply: it usually names a store that is not AWS.
func (c *chain) fromSSO(ctx context.Context, p section) (keys Keys, err error) {
	login := cmp.Or(p["sso_session"], p["sso_start_url"])
	region := cmp.Or(c.sections["sso-session "+p["sso_session"]]["sso_region"], p["sso_region"])
	if login == "" || region == "" || p["sso_account_id"] == "" || p["sso_role_name"] == "" {
		return Keys{}, errors.New("SSO needs sso_account_id, sso_role_name, sso_region, and sso_session or sso_start_url")
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("SSO: %w; run `aws sso login`", err)
		}
	}()
	token, err := c.ssoToken(ctx, expandHome(fmt.Sprintf("~/.aws/sso/cache/%x.json", sha1.Sum([]byte(login)))), region)
	if err != nil {
		return Keys{}, err
	}
	query := url.Values{"account_id": {p["sso_account_id"]}, "role_name": {p["sso_role_name"]}}
	data, err := c.call(ctx, request{
		method: http.MethodGet,
		url:    cmp.Or(os.Getenv("AWS_ENDPOINT_URL_SSO"), serviceURL("portal.sso", region)) + "/federation/credentials?" + query.Encode(),
		header: map[string]string{"X-Amz-Sso_bearer_token": token},
	})
	if err != nil {
		return Keys{}, err
	}
	var reply struct {
		RoleCredentials struct {
			AccessKeyID, SecretAccessKey, SessionToken string
			Expiration                                 int64
		}
	}
	if err := json.Unmarshal(data, &reply); err != nil {
		return Keys{}, err
	}
	role := reply.RoleCredentials
	return complete(Keys{role.AccessKeyID, role.SecretAccessKey, role.SessionToken, time.UnixMilli(role.Expiration)})
}

// An ssoCache is a map so that fields only the AWS CLI knows survive a renewal.
type ssoCache map[string]any

func (s ssoCache) text(field string) string {
	text, _ := s[field].(string)
	return text
}

func (c *chain) ssoToken(ctx context.Context, file, region string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	var cache ssoCache
	if err := json.Unmarshal(data, &cache); err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	expires, err := time.Parse(time.RFC3339, cache.text("expiresAt"))
	if err != nil {
		// Older versions of the AWS CLI write this form.
		expires, _ = time.Parse("2006-01-02T15:04:05UTC", cache.text("expiresAt"))
	}
	if time.Until(expires) > time.Minute {
		return cache.text("accessToken"), nil
	}
	if cache.text("refreshToken") == "" {
		return "", errors.New("the login has expired")
	}
	if err := c.renewSSO(ctx, cache, region); err != nil {
		return "", fmt.Errorf("renew the login: %w", err)
	}
	// The token is good whether or not it can be saved.
	_ = cache.save(file)
	return cache.text("accessToken"), nil
}

func (c *chain) renewSSO(ctx context.Context, cache ssoCache, region string) error {
	body, err := json.Marshal(map[string]any{
		"grantType": "refresh_token", "refreshToken": cache["refreshToken"],
		"clientId": cache["clientId"], "clientSecret": cache["clientSecret"],
	})
	if err != nil {
		return err
	}
	data, err := c.call(ctx, request{
		method: http.MethodPost,
		url:    cmp.Or(os.Getenv("AWS_ENDPOINT_URL_SSO_OIDC"), serviceURL("oidc", region)) + "/token",
		body:   string(body),
		header: map[string]string{"Content-Type": "application/json"},
	})
	if err != nil {
		return err
	}
	var reply struct {
		AccessToken, RefreshToken string
		ExpiresIn                 int64
	}
	if json.Unmarshal(data, &reply) != nil || reply.AccessToken == "" {
		return errors.New("the reply holds no token")
	}
	cache["accessToken"] = reply.AccessToken
	cache["refreshToken"] = cmp.Or(reply.RefreshToken, cache.text("refreshToken"))
	cache["expiresAt"] = time.Now().Add(time.Duration(reply.ExpiresIn) * time.Second).UTC().Format(time.RFC3339)
	return nil
}

// save replaces the file whole. A renewal can revoke the old refresh token, so
// the AWS CLI needs the new one.
func (s ssoCache) save(file string) error {
	temp, err := os.CreateTemp(filepath.Dir(file), "lineal-")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := cmp.Or(json.NewEncoder(temp).Encode(s), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), file)
}
