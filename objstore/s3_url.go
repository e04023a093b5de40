package objstore

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// An s3URL is s3://bucket/path?options. As in the AWS CLI, the path is taken
// as it is written, with no percent-decoding.
type s3URL struct {
	bucket, path string
	options      url.Values
}

// parseS3URL never repeats the URL in an error, since a refused one may hold keys.
func parseS3URL(location string) (s3URL, error) {
	_, rest, _ := strings.Cut(location, ":")
	rest, slashes := strings.CutPrefix(rest, "//")
	rest, query, _ := strings.Cut(rest, "?")
	bucket, path, _ := strings.Cut(rest, "/")
	if !slashes || bucket == "" {
		return s3URL{}, errors.New("an S3 URL has the form s3://bucket/prefix")
	}
	if strings.ContainsAny(bucket, ":@") {
		return s3URL{}, errors.New("an S3 URL holds no keys or port: put keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or a profile, and a server in ?endpoint=")
	}
	if err := s3utils.CheckValidBucketName(bucket); err != nil {
		return s3URL{}, fmt.Errorf("%q is not a bucket name: %w", bucket, err)
	}
	if path != "" {
		if err := checkKey(strings.TrimSuffix(path, "/")); err != nil {
			return s3URL{}, fmt.Errorf("prefix in bucket %s: %w", bucket, err)
		}
	}
	options, err := parseOptions(query, map[string][]string{
		"endpoint": nil, "region": nil, "profile": nil, "kms-key": nil,
		"anonymous":     {"true", "false"},
		"single-writer": {"true", "false"},
		"sse":           {"AES256", "aws:kms"},
		"addressing":    {"path", "host"},
	})
	switch {
	case err != nil:
		return s3URL{}, err
	case options.Has("kms-key") && options.Get("sse") == "AES256":
		return s3URL{}, errors.New("the option kms-key needs sse=aws:kms")
	}
	return s3URL{bucket, path, options}, nil
}

// parseOptions parses a URL's query. Allowed gives each option's values, or nil
// for an option that takes any.
func parseOptions(query string, allowed map[string][]string) (url.Values, error) {
	options, err := url.ParseQuery(query)
	if err != nil {
		return nil, errors.New("a URL's options have the form ?name=value&name=value")
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		choices, known := allowed[name]
		switch {
		case !known:
			return nil, fmt.Errorf("unknown option %q in the URL: the options are %s", name, strings.Join(slices.Sorted(maps.Keys(allowed)), ", "))
		case len(options[name]) > 1 || options.Get(name) == "":
			return nil, fmt.Errorf("the option %s needs exactly one value", name)
		case choices != nil && !slices.Contains(choices, options.Get(name)):
			return nil, fmt.Errorf("the option %s must be %s", name, strings.Join(choices, " or "))
		}
	}
	return options, nil
}

// name returns the URL without its options.
func (u s3URL) name() string {
	return strings.TrimSuffix("s3://"+u.bucket+"/"+u.path, "/")
}

// prefix returns what the keys below the path begin with.
func (u s3URL) prefix() string {
	if u.path == "" {
		return ""
	}
	return strings.TrimSuffix(u.path, "/") + "/"
}

func parseEndpoint(endpoint string) (*url.URL, error) {
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" ||
		u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("an S3 endpoint has the form https://host or http://host:port, with no keys and no path")
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host}, nil
}

// validRegion guards a name that becomes part of a host name.
func validRegion(region string) bool {
	return region != "" && !strings.ContainsFunc(strings.ToLower(region), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}
