package aws

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/signer"
)

func (c *chain) assumeRole(ctx context.Context, p section, source Keys) (Keys, error) {
	form := url.Values{"Action": {"AssumeRole"}}
	if id := p["external_id"]; id != "" {
		form.Set("ExternalId", id)
	}
	return c.callSTS(ctx, p, form, source)
}

func (c *chain) webIdentity(ctx context.Context, p section) (Keys, error) {
	token, err := os.ReadFile(expandHome(p["web_identity_token_file"]))
	if err != nil {
		return Keys{}, fmt.Errorf("read the web identity token: %w", err)
	}
	form := url.Values{"Action": {"AssumeRoleWithWebIdentity"}, "WebIdentityToken": {strings.TrimSpace(string(token))}}
	return c.callSTS(ctx, p, form, Keys{})
}

// callSTS asks for the keys of the profile's role, signing with source if it has keys.
func (c *chain) callSTS(ctx context.Context, p section, form url.Values, source Keys) (keys Keys, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("assume role %q: %w", p["role_arn"], err)
		}
	}()
	form.Set("Version", "2011-06-15")
	form.Set("RoleSessionName", cmp.Or(p["role_session_name"], fmt.Sprint("lineal-", time.Now().Unix())))
	for parameter, setting := range map[string]string{"RoleArn": "role_arn", "DurationSeconds": "duration_seconds"} {
		if p[setting] != "" {
			form.Set(parameter, p[setting])
		}
	}
	region := cmp.Or(c.Region(), c.region)
	r := request{
		method: http.MethodPost,
		url:    strings.TrimSuffix(cmp.Or(c.Endpoint("sts"), serviceURL("sts", region)), "/") + "/",
		body:   form.Encode(),
		header: map[string]string{"Content-Type": "application/x-www-form-urlencoded"},
	}
	if source.ID != "" {
		r.header["X-Amz-Content-Sha256"] = fmt.Sprintf("%x", sha256.Sum256([]byte(r.body)))
		r.sign = func(req *http.Request) *http.Request {
			return signer.SignV4WithServiceType(*req, source.ID, source.Secret, source.Token, region, signer.ServiceTypeSTS)
		}
	}
	data, err := c.call(ctx, r)
	if err != nil {
		return Keys{}, err
	}
	var reply struct {
		Role Keys `xml:"AssumeRoleResult>Credentials"`
		Web  Keys `xml:"AssumeRoleWithWebIdentityResult>Credentials"`
	}
	if err := xml.Unmarshal(data, &reply); err != nil {
		return Keys{}, err
	}
	return complete(cmp.Or(reply.Role, reply.Web))
}
