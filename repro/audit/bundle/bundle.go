// Package bundle writes an audit and the records behind it as one signed file, which can be
// checked and replayed with no repository. Start at [WriteFile] and [Open].
//
// A bundle is a tar file. Its last member is a DSSE envelope around an in-toto statement,
// which has the SHA-256 of each of the others.
package bundle

import (
	"time"

	"lineal/repro/audit"
	"lineal/repro/audit/internal/whole"
	"lineal/snapshot"
)

const (
	// version is that of the format. A bundle states it twice: in the first line of its first
	// member, where every later format must too, and in the type of its predicate.
	version, versionText = 1, "1"
	versionLine          = "This is an audit bundle made by lineal, in format "
	predicatePrefix      = "urn:lineal:audit:"

	guideName    = "lineal-bundle.txt"
	reportName   = "report.json"
	pageName     = "report.html"
	envelopeName = "attestation.json"

	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
	predicateType = predicatePrefix + versionText

	// maxParts allows for about 2 TiB of data.
	maxParts        = 200_000
	maxEnvelopeSize = 64 << 20
)

// kind goes by the name of the first member, with which a tar file begins.
var kind = whole.Kind{Name: "audit bundle", Magic: guideName + "\x00"}

// Is reports whether a path is a file that begins as a bundle does.
func Is(path string) bool { return kind.Is(path) }

// CheckPath fails if [WriteFile] would refuse a path, since another kind of file is there.
func CheckPath(path string) error { return kind.CheckPath(path) }

const guide = versionLine + versionText + `.

report.html, report.json   the audit
store/                     the records behind it, as a lineal repository
attestation.json           a signed in-toto statement with the SHA-256 of each other file

Trust none of it until it is checked against the signer's public key:

    lineal verify --bundle BUNDLE --key KEY.pub MODEL
`

// A Statement is what is signed, in the form of in-toto.
type Statement struct {
	Type          string     `json:"_type"`
	Subject       []Resource `json:"subject"`
	PredicateType string     `json:"predicateType"`
	Predicate     Predicate  `json:"predicate"`
}

// A Resource is a subject or a part. Its digests are "sha256" and "blake3" of a file's bytes,
// "linealTree" of a folder, or "linealRecord" of a run that has no output.
type Resource struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
	// Annotations say where in the records a subject is.
	Annotations audit.Subject `json:"annotations,omitzero"`
}

// A Predicate is what a statement says of its subjects.
type Predicate struct {
	// Signed is by the signer's clock.
	Signed time.Time    `json:"signed"`
	Answer audit.Answer `json:"answer"`
	// Predictions tells in a line of each that was audited. No replay checks a logged one.
	Predictions []string `json:"predictions,omitempty"`
	// Gaps counts those of each kind. The report has them.
	Gaps map[audit.GapKind]int `json:"gaps"`
	// Gate is set if the audit had one. A bundle is sound whether or not that passed.
	Gate *audit.Gate `json:"gate,omitempty"`
	// Run is the one that a replay of the bundle repeats, if there is one.
	Run snapshot.ID `json:"run,omitzero"`
	// WithData is set if the bytes that replays need were asked for, and Lacks then says
	// which of them the repository did not have.
	WithData bool     `json:"with_data"`
	Lacks    []string `json:"lacks"`
	// LeftOut and Warnings restate those of the report's [audit.Bundled].
	LeftOut  []string `json:"left_out"`
	Warnings []string `json:"warnings"`
	// Parts are the other members, in order.
	Parts []Resource `json:"parts"`
}

// id returns the id that lineal gives to a subject's content.
func (r Resource) id() string {
	for _, kind := range []string{"blake3", "linealTree", "linealRecord"} {
		if id := r.Digest[kind]; id != "" {
			return id
		}
	}
	return ""
}
