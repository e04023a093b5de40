package lake

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// An action is one line of a commit, or one row of a checkpoint.
type action struct {
	Add, Remove, Sidecar *fileAction
	Protocol             *protocol
	MetaData             *deltaMetadata
}

type fileAction struct {
	Path              string
	Size, SizeInBytes int64
	PartitionValues   map[string]string
	DeletionVector    deletionVector
}

type deltaMetadata struct {
	ID, SchemaString string
	Format           struct{ Provider string }
	PartitionColumns []string
	Configuration    map[string]string
}

// A fileKey is what an add and its remove share.
type fileKey struct {
	path, vector string
	offset       int64
}

func (f *fileAction) key() fileKey {
	name, err := url.PathUnescape(f.Path)
	if err != nil {
		name = f.Path // refused later, if it is live
	}
	return fileKey{name, f.DeletionVector.StorageType + f.DeletionVector.PathOrInlineDv, f.DeletionVector.Offset}
}

// A deltaState is the sum of the actions so far.
type deltaState struct {
	*reader
	protocol *protocol
	metadata *deltaMetadata
	files    map[fileKey]*fileAction
}

func (r *reader) delta(log []logFile) error {
	version, checkpoint, err := r.segment(log)
	if err != nil {
		return err
	}
	s, done := &deltaState{reader: r, files: map[fileKey]*fileAction{}}, int64(-1)
	for _, part := range checkpoint {
		if done = part.version; err == nil {
			err = s.checkpoint(part.path)
		}
	}
	// Spark also wants the commit that a checkpoint was made of.
	if commit := commitPath(done); err == nil && r.check(commit, anySize) == nil {
		r.table.Metadata[commit], err = r.read(commit, anySize)
	}
	for ; err == nil && done < version; done++ {
		if err = r.check(commitPath(done+1), anySize); err != nil {
			return fmt.Errorf("%w, and no whole checkpoint stands in for it in version %d", err, version)
		}
		err = s.commit(commitPath(done + 1))
	}
	if err != nil {
		return err
	}
	r.table.Format, r.table.Version = Delta, strconv.FormatInt(version, 10)
	if err := s.describe(); err != nil {
		return err
	}
	return s.addLive()
}

// actions keeps a file of the log for the copy, and visits what it holds.
func (s *deltaState) actions(name string, size int64, visit func(*action)) error {
	data, err := s.read(name, size)
	if err != nil {
		return err
	}
	s.table.Metadata[name] = data
	apply := func(a *action) error {
		if a.Protocol != nil {
			s.protocol = a.Protocol
		}
		if a.MetaData != nil {
			s.metadata = a.MetaData
		}
		if visit(a); a.Add != nil {
			s.files[a.Add.key()] = a.Add
		}
		if len(s.files) > maxFiles {
			return errTooManyFiles
		}
		return nil
	}
	if path.Ext(name) != ".json" {
		return damaged(name, checkpointActions(data, apply))
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return damaged(name, errors.New("it is empty"))
	}
	for in := json.NewDecoder(bytes.NewReader(data)); err == nil; {
		var a action
		if err = in.Decode(&a); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = apply(&a)
		}
	}
	return damaged(name, err)
}

// checkpoint passes over removes, which only tell a vacuum what to delete.
func (s *deltaState) checkpoint(name string) error {
	var sidecars []*fileAction
	err := s.actions(name, anySize, func(a *action) {
		if a.Sidecar != nil {
			sidecars = append(sidecars, a.Sidecar)
		}
	})
	for _, sidecar := range sidecars {
		if err != nil {
			break
		}
		if name, err = relativePath(sidecar.Path); err == nil {
			err = s.actions(logFolder+"_sidecars/"+name, sidecar.SizeInBytes, func(*action) {})
		}
	}
	return err
}

// commit lets an add win over a remove of the same file, since its lines have no order.
func (s *deltaState) commit(name string) error {
	added := map[fileKey]bool{}
	return s.actions(name, anySize, func(a *action) {
		if a.Add != nil {
			added[a.Add.key()] = true
		}
		if a.Remove != nil && !added[a.Remove.key()] {
			delete(s.files, a.Remove.key())
		}
	})
}

// relativePath decodes a path in the log. An absolute one is refused even if it leads
// into the table, since a copy of the log would go on leading there.
func relativePath(uri string) (string, error) {
	scheme, _, hasColon := strings.Cut(uri, ":")
	if strings.HasPrefix(uri, "/") || hasColon && !strings.ContainsAny(scheme, "/=%") {
		return "", fmt.Errorf("an absolute path, as in a shallow clone, %w: %q", ErrUnsupported, uri)
	}
	name, err := url.PathUnescape(uri)
	if err != nil {
		return "", fmt.Errorf("the log's path %q is not URL-encoded", uri)
	} else if !isInside(name) || strings.HasPrefix(strings.ToLower(name), logFolder) {
		return "", outside(uri)
	}
	return name, nil
}

func (s *deltaState) addLive() error {
	files := make([]*fileAction, 0, len(s.files))
	for _, f := range s.files {
		files = append(files, f)
	}
	slices.SortFunc(files, func(a, b *fileAction) int { return strings.Compare(a.Path, b.Path) })
	for _, f := range files {
		name, err := relativePath(f.Path)
		if err != nil {
			return err
		}
		if _, twice := s.table.Live[name]; twice {
			return fmt.Errorf("the log adds %q twice", name)
		}
		if err := errors.Join(s.check(name, max(f.Size, 0)), s.addVector(f.DeletionVector)); err != nil {
			return err
		}
		var live File
		for _, column := range s.metadata.PartitionColumns {
			live.Partition = append(live.Partition, f.PartitionValues[column])
		}
		s.table.Live[name] = live
	}
	return nil
}
