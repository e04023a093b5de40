//go:build unix && !linux && !darwin

package objstore

import "errors"

func renameNoReplace(_, _ string) error { return errors.ErrUnsupported }
