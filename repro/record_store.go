package repro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// errReplan reports that another run made a dataset where an output was to go.
var errReplan = errors.New("the datasets have changed")

// store adds the inputs that were found, and then in one entry the outputs and the end.
// One output that cannot be read does not stop the others.
func (c *closer) store(ctx context.Context) (recorded bool, err error) {
	if err := c.addInputs(ctx); err != nil {
		return false, err
	}
	c.addFolders()
	for attempt := 0; ; attempt++ {
		plan, err := c.planOutputs(ctx)
		if err != nil {
			return false, err
		}
		if recorded, err = c.storeOutputs(ctx, plan, attempt < 10); !errors.Is(err, errReplan) {
			return recorded, err
		}
	}
}

func (c *closer) storeOutputs(ctx context.Context, plan *outputPlan, mayReplan bool) (recorded bool, err error) {
	began, unstored := c.Code, slices.Concat(c.Unstored, plan.ignored)
	hashed := c.hashOutputs(ctx, plan.hashed)
	c.findMetrics(plan)
	c.checkOutputs(plan)
	c.findLeftovers(ctx, plan)
	var end lineage.End
	var record snapshot.Record
	var versions []*snapshot.Version
	var unread error
	err = c.w.Update(ctx, "run", func(tx *snapshot.Tx) (err error) {
		end, record, unread, c.Code = lineage.End{Upstream: c.Upstream}, snapshot.Record{}, nil, began
		for _, p := range plan.products {
			unread = errors.Join(unread, c.storeProduct(ctx, tx, p))
		}
		if unread != nil && ctx.Err() == nil {
			c.warn("%v", unread)
		}
		return cmp.Or(context.Cause(ctx), c.storeRest(ctx, tx, hashed, &end, &record), c.storeLog(ctx, tx))
	}, func(tx *snapshot.Tx) error {
		c.Outputs, c.Unstored, end.Wrote, versions = nil, unstored, nil, nil
		for _, p := range plan.products {
			v, err := c.produce(ctx, tx, p)
			switch {
			case errors.Is(err, snapshot.ErrNested) && p.Observed && mayReplan:
				return errReplan
			case errors.Is(err, snapshot.ErrNested):
				unread = errors.Join(unread, err) // the other dataset came while the command ran
				c.warn("the output %s was not stored: %v", p.Dataset, err)
			case err != nil:
				return err
			}
			if v == nil || p.root.Files == 0 {
				c.Unstored = append(c.Unstored, p.key(""))
			}
			if v == nil {
				continue
			}
			if versions, c.Outputs = append(versions, v), append(c.Outputs, p.Output); c.Watch == Traced && len(p.keys) > 0 {
				end.Wrote = append(end.Wrote, v.ID)
			}
		}
		return c.addEnd(ctx, tx, end, record)
	})
	if err != nil {
		c.Code, c.Unstored = began, unstored
		return false, err
	}
	if len(versions) > 0 {
		c.w.Pin(versions...)
	}
	return true, unread
}

// storeProduct reads an output. A file in it that another process keeps changing is
// left out, and one of the command's own that has changed since spoils it.
func (c *closer) storeProduct(ctx context.Context, tx *snapshot.Tx, p *product) error {
	source, err := c.sourceOf(p)
	for without := map[string]snapshot.Node{}; err == nil; {
		p.root, err = tx.Amend(ctx, source, without)
		changing, ok := errors.AsType[*snapshot.ChangingError](err)
		if !ok || !slash.Under(changing.Path, source.Path) {
			break
		}
		inner := slash.Inside(changing.Path, source.Path)
		if _, tried := without[inner]; !tried && !p.wrote(inner) {
			without[inner], err = snapshot.Node{}, nil
		}
	}
	for _, key := range p.keys {
		was := c.Seen.Written[key]
		if now, _ := observe.StampOf(was.Real); err == nil && !observe.SameBytes(now, was.Stamp) {
			err = fmt.Errorf("%s changed after the command ended", key)
		}
	}
	if p.stored = err == nil; !p.stored {
		return fmt.Errorf("the output %s was not stored: %w", p.key(""), err)
	}
	if p.root.Files < p.Files {
		c.warn("%d of the files in the output %s were not stored; see .linealignore", p.Files-p.root.Files, p.Dataset)
	}
	return nil
}

func (c *closer) sourceOf(p *product) (snapshot.Source, error) {
	if observe.IsOutsideName(p.Dataset) && p.Source != "" {
		return snapshot.SourceAt(p.Source, "")
	}
	return c.w.Source(p.Dataset)
}

func (c *closer) produce(ctx context.Context, tx *snapshot.Tx, p *product) (*snapshot.Version, error) {
	if !p.stored {
		return nil, nil
	}
	v := &snapshot.Version{Dataset: p.Dataset, Kind: p.Kind, Root: p.root, Run: c.ID, Outside: p.Source != ""}
	if p.Kind == "predictions" {
		v.Key = c.Declared.Key
	}
	in := c.fileInput(p.Dataset)
	v.Extends = in == nil && !p.Covers("") || in != nil && in.Appended
	if c.Status != lineage.Succeeded {
		v.Standing = snapshot.Failed
	}
	if err := tx.Produce(ctx, v); err != nil {
		return nil, err
	}
	p.Version = v.ID
	return v, nil
}

// maxAbout bounds the hashed outputs from which a run's end can be found.
const maxAbout = 2000

// withHashedOutputs is the id from which the ends of all such runs can be found.
func withHashedOutputs() (id snapshot.ID) {
	blake3.DeriveKey("lineal 1 hashed outputs", nil, id[:])
	return id
}

// storeRest stores the final code, environment and listings, and names them in the end.
func (c *closer) storeRest(ctx context.Context, tx *snapshot.Tx, hashed []File, end *lineage.End, record *snapshot.Record) error {
	code, err := c.storeCode(ctx, tx)
	if err != nil {
		return err
	}
	if code != c.Code {
		c.Code, end.Code, record.Keeps = code, code, append(record.Keeps, snapshot.KeepOf(code))
	}
	software, err := tx.StoreMetadata(ctx, c.Software)
	if err != nil {
		return err
	}
	c.Env, end.Env, record.Keeps = software.ID, software.ID, append(record.Keeps, software)
	list := func(files []File) (id snapshot.ID) {
		if len(files) > 0 && err == nil {
			var keep snapshot.Keep
			keep, err = tx.StoreMetadata(ctx, encodeListing(files))
			id, record.Keeps = keep.ID, append(record.Keeps, keep)
		}
		return id
	}
	c.Listing = list(slices.Concat(c.files, hashed))
	for i, in := range c.Inputs {
		if in.Ref == "" {
			c.Inputs[i].Listing = list(c.reads[in.Dataset])
		}
		if in.Declared {
			end.Declared = append(end.Declared, in.Version)
		}
		if in.Late || c.observed[in.Dataset] && !in.Appended {
			end.Read = append(end.Read, in.Version)
		}
	}
	slices.SortStableFunc(hashed, func(a, b File) int { return cmp.Compare(b.Size, a.Size) })
	for _, f := range hashed[:min(len(hashed), maxAbout)] {
		record.About = append(record.About, f.ID)
	}
	if len(hashed) > 0 {
		record.About = append(record.About, withHashedOutputs())
	}
	return err
}
