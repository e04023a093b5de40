package cyclonedx

import (
	"encoding/hex"
	"net/url"
	"strings"

	"lineal/repro"
)

// packagesOf returns a component for the interpreter, the image and each installed package.
func packagesOf(software repro.Environment) (all []object) {
	if python := software.Python; python.Version != "" {
		all = append(all, object{"bom-ref": "platform:" + python.Implementation + "@" + python.Version, "type": "platform", "name": python.Implementation, "version": python.Version})
	}
	if software.Image != "" {
		all = append(all, object{"bom-ref": "image:" + software.Image, "type": "container", "name": software.Image})
	}
	for _, p := range software.Packages {
		qualifiers := url.Values{}
		if p.VCS != "" {
			qualifiers.Set("vcs_url", p.VCS+"+"+p.URL+"@"+p.Commit)
		} else if p.URL != "" {
			qualifiers.Set("download_url", p.URL)
		}
		// A package from a folder may only share its name with a published one.
		kind := "pypi"
		if p.Local || p.Editable {
			kind = "generic"
		}
		all = append(all, library(kind, p.Name, p.Version, p.SHA256, qualifiers))
	}
	for _, p := range software.Conda {
		qualifiers := url.Values{}
		if p.Build != "" {
			qualifiers.Set("build", p.Build)
		}
		if steps := strings.Split(p.URL, "/"); len(steps) >= 6 { // scheme, nothing, host, channel, subdir, file
			qualifiers.Set("channel", steps[len(steps)-3])
			qualifiers.Set("subdir", steps[len(steps)-2])
		}
		all = append(all, library("conda", p.Name, p.Version, p.SHA256, qualifiers))
	}
	return all
}

func library(kind, name, version, sha256 string, qualifiers url.Values) object {
	purl, c := "pkg:"+kind+"/"+url.QueryEscape(name), object{"type": "library", "name": name}
	if version != "" {
		purl, c["version"] = purl+"@"+url.QueryEscape(version), version
	}
	if len(qualifiers) > 0 {
		purl += "?" + qualifiers.Encode()
	}
	purl = strings.ReplaceAll(purl, "+", "%20")
	if sum, err := hex.DecodeString(sha256); err == nil && len(sum) == 32 {
		c["hashes"] = []object{{"alg": "SHA-256", "content": sha256}}
	}
	c["bom-ref"], c["purl"] = purl, purl
	return c
}
