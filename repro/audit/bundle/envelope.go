package bundle

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
)

// seal lists the members in the statement, signs that and adds it.
func (a *archive) seal(ctx context.Context, s *Statement, key *PrivateKey) error {
	for _, m := range a.members {
		s.Predicate.Parts = append(s.Predicate.Parts, Resource{Name: m.name, Digest: map[string]string{"sha256": m.sha256}})
	}
	payload, err := json.Marshal(s)
	if err != nil {
		return err
	}
	signer, err := dsse.NewEnvelopeSigner(dsseKey(*key))
	if err != nil {
		return err
	}
	envelope, err := signer.SignPayload(ctx, payloadType, payload)
	if err != nil {
		return fmt.Errorf("sign the bundle: %w", err)
	}
	data := encodeEnvelope(envelope)
	if len(data) > maxEnvelopeSize {
		return fmt.Errorf("the bundle's statement is above the limit of %d MiB; leave the data out", maxEnvelopeSize>>20)
	}
	return a.add(ctx, envelopeName, bytes.NewReader(data))
}

func encodeEnvelope(e *dsse.Envelope) []byte {
	data, _ := json.Marshal(e) // it has only strings
	return append(data, '\n')
}

func (b *Bundle) readStatement(ctx context.Context, keys []PublicKey) error {
	m, ok := b.archive.named[envelopeName]
	if !ok {
		return fmt.Errorf("it has no %s, and so no signature", envelopeName)
	} else if m.size > maxEnvelopeSize {
		return fmt.Errorf("%s is above the limit of %d MiB", envelopeName, maxEnvelopeSize>>20)
	}
	data, err := io.ReadAll(b.archive.open(m))
	if err != nil {
		return err
	}
	envelope, payload, ok := decodeEnvelope(data)
	if !ok {
		return fmt.Errorf("%s is not the envelope that lineal wrote", envelopeName)
	}
	if len(keys) > 0 {
		if b.Signer, err = signerOf(ctx, envelope, keys); err != nil {
			return err
		}
	}
	// The counts bound the memory that decoding takes.
	if bytes.Count(payload, []byte("{")) > 4*maxParts || bytes.Count(payload, []byte(",")) > 8*maxParts {
		return errors.New("its statement has too many parts")
	}
	var types struct {
		PredicateType string `json:"predicateType"`
	}
	err = json.Unmarshal(payload, &types) // a later one may have fields of other shapes
	if b.PredicateType = types.PredicateType; err == nil && b.PredicateType == predicateType {
		err = json.Unmarshal(payload, &b.Statement)
	}
	if err != nil {
		return fmt.Errorf("its statement is malformed: %w", err)
	} else if b.Type != statementType || b.PredicateType != predicateType {
		return fmt.Errorf("its statement is of the type %.100q, which this lineal does not know", b.PredicateType)
	}
	return nil
}

// decodeEnvelope takes only the one way of writing an envelope, since no signature covers that.
func decodeEnvelope(data []byte) (e *dsse.Envelope, payload []byte, ok bool) {
	if bytes.Count(data, []byte(",")) != 3 || json.Unmarshal(data, &e) != nil || e == nil || len(e.Signatures) != 1 {
		return nil, nil, false
	}
	payload, _ = base64.StdEncoding.DecodeString(e.Payload)
	signature, _ := base64.StdEncoding.DecodeString(e.Signatures[0].Sig)
	e = &dsse.Envelope{PayloadType: payloadType, Payload: base64.StdEncoding.EncodeToString(payload), Signatures: []dsse.Signature{
		{KeyID: e.Signatures[0].KeyID, Sig: base64.StdEncoding.EncodeToString(signature)},
	}}
	return e, payload, bytes.Equal(encodeEnvelope(e), data)
}

func signerOf(ctx context.Context, e *dsse.Envelope, keys []PublicKey) (string, error) {
	claimed := e.Signatures[0].KeyID
	i := slices.IndexFunc(keys, func(k PublicKey) bool { return k.Fingerprint == claimed })
	if i < 0 {
		return "", fmt.Errorf("it claims to be signed by %.100q, and the key given is %s", claimed, keys[0].Fingerprint)
	}
	verifier, err := dsse.NewEnvelopeVerifier(dsseKey{PublicKey: keys[i]})
	if err == nil {
		_, err = verifier.Verify(ctx, e)
	}
	if err != nil {
		return "", fmt.Errorf("its statement is not one that %s signed", claimed)
	}
	return claimed, nil
}
