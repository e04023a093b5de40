// Package prov writes lineage as W3C PROV-JSON. Start at [Write].
//
// Assets, versions, columns and code are entities, runs are activities, jobs are the plans
// of their runs, and owners are agents.
package prov

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/snapshot"
)

type attributes = map[string]any

// A section is one key of the document. It waits in a file, since all fill at once.
type section struct {
	file *os.File
	*bufio.Writer
	count int
}

type document struct {
	repo     *snapshot.Repository
	sections map[string]*section
	// shared has the agents, code and environments that are written, which are few.
	shared    map[string]bool
	relations int
	err       error
}

// Write writes the lineage of a repository, or with a part only that.
func Write(ctx context.Context, w io.Writer, repo *snapshot.Repository, part *lineage.Result) error {
	d := &document{repo: repo, sections: map[string]*section{}, shared: map[string]bool{}}
	defer d.discard()
	for life, err := range lineage.Open(repo).Lives(ctx, part) {
		if err == nil {
			d.addLife(life)
		}
		if err = errors.Join(err, d.err); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, `{"prefix":{"lineal":"urn:lineal:"}`)
	for _, key := range slices.Sorted(maps.Keys(d.sections)) {
		if err == nil {
			err = d.sections[key].copyTo(w, key)
		}
	}
	if err == nil {
		_, err = io.WriteString(w, "}\n")
	}
	return err
}

func (s *section) copyTo(w io.Writer, key string) error {
	fmt.Fprint(s, "\n}")
	if err := s.Flush(); err != nil {
		return err
	}
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, ",\n%q:{", key); err != nil {
		return err
	}
	_, err := io.Copy(w, s.file)
	return err
}

func (d *document) discard() {
	for _, s := range d.sections {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

func (d *document) add(key, id string, a attributes) {
	if d.sections[key] == nil {
		file, err := d.repo.Scratch()
		if err != nil {
			d.err = err
			return
		}
		d.sections[key] = &section{file: file, Writer: bufio.NewWriter(file)}
	}
	s := d.sections[key]
	if s.count++; s.count > 1 {
		fmt.Fprint(s, ",")
	}
	data, _ := json.Marshal(a)
	fmt.Fprintf(s, "\n%q:%s", id, data)
}

// relate takes the relation's attributes as names and values in turn.
func (d *document) relate(key string, pairs ...string) {
	a := attributes{}
	for pair := range slices.Chunk(pairs, 2) {
		a["prov:"+pair[0]] = pair[1]
	}
	d.relations++
	d.add(key, fmt.Sprint("_:r", d.relations), a)
}

func name(id snapshot.ID) string { return "lineal:" + id.String() }

func qualified(name string) attributes { return attributes{"$": name, "type": "prov:QUALIFIED_NAME"} }

func describe(n *lineage.Node) attributes {
	a := attributes{"prov:label": n.String(), "prov:type": qualified("lineal:" + n.Kind)}
	for key, value := range map[string]string{"namespace": n.Namespace, "name": n.Name, "version": n.Version, "column": n.Column, "run": n.Run, "status": n.Status} {
		if value != "" {
			a["lineal:"+key] = value
		}
	}
	return a
}

func (d *document) addLife(life *lineage.Life) {
	a, id := describe(life.Node), name(life.ID)
	if life.Kind == lineage.KindJob {
		a["prov:type"] = qualified("prov:Plan")
	}
	d.add("entity", id, a)
	for _, owner := range life.Owners {
		agent := name(blake3.Sum256([]byte("owner\x00" + owner)))
		d.once("agent", agent, attributes{"prov:label": owner})
		d.relate("wasAttributedTo", "entity", id, "agent", agent)
	}
	for _, source := range life.Sources {
		d.relate("wasDerivedFrom", "generatedEntity", id, "usedEntity", name(source.ID))
	}
	for _, p := range life.Parts {
		if p.Kind == lineage.KindRun {
			d.addRun(id, p)
		} else {
			d.addEntity(id, p)
		}
	}
}

func (d *document) once(key, id string, a attributes) {
	if !d.shared[id] {
		d.shared[id] = true
		d.add(key, id, a)
	}
}

func (d *document) addRun(job string, p lineage.Part) {
	a, id := describe(p.Node), name(p.ID)
	if a["prov:startTime"] = p.Time.Format(time.RFC3339Nano); !p.Ended.IsZero() {
		a["prov:endTime"] = p.Ended.Format(time.RFC3339Nano)
	}
	d.add("activity", id, a)
	if d.relate("wasAssociatedWith", "activity", id, "plan", job); !p.Parent.IsZero() {
		d.relate("wasStartedBy", "activity", id, "starter", name(p.Parent))
	}
	for _, source := range p.Sources {
		if source.Kind == lineage.KindCode || source.Kind == lineage.KindEnv {
			d.once("entity", name(source.ID), describe(source))
		}
		d.relate("used", "activity", id, "entity", name(source.ID))
	}
}

func (d *document) addEntity(asset string, p lineage.Part) {
	id := name(p.ID)
	if d.add("entity", id, describe(p.Node)); p.Kind == lineage.KindColumn {
		d.relate("hadMember", "collection", asset, "entity", id)
	} else {
		d.relate("specializationOf", "specificEntity", id, "generalEntity", asset)
	}
	for _, source := range p.Sources {
		if source.Kind == lineage.KindRun {
			d.relate("wasGeneratedBy", "entity", id, "activity", name(source.ID))
		} else {
			d.relate("wasDerivedFrom", "generatedEntity", id, "usedEntity", name(source.ID))
		}
	}
}
