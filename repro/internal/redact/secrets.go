package redact

import "io"

type Secrets struct{}

func SecretVariable(name string) bool                                  { return false }
func New(environ []string, named []string) *Secrets                    { return new(Secrets) }
func (s *Secrets) LearnFile(content []byte)                            {}
func (s *Secrets) Mask(text, hint string) string                       { return text }
func (s *Secrets) MaskArgs(args []string) []string                     { return args }
func Needs(texts ...string) []string                                   { return nil }
func (s *Secrets) Has(variable string) bool                            { return false }
func (s *Secrets) Text(text string) string                             { return URLs(text) }
func (s *Secrets) Writer(w io.Writer) io.WriteCloser                   { return NewWriter(w) }
func (s *Secrets) Holds(content []byte) string                         { return Holds(content) }
func CredentialPath(abs string) bool                                   { return SecretName(abs) }
func Fill(text string, lookup func(name string) (string, bool)) string { return text }
