package bundle

import (
	"context"
	"fmt"
	"path"

	"lineal/lineage"
	"lineal/repro"
	"lineal/repro/audit"
	"lineal/repro/audit/internal/opened"
	"lineal/repro/audit/internal/words"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// A reason says why a file is carried, or is not.
type reason struct {
	carried bool
	text    string
}

var (
	isSubject  = reason{true, "the subject"}
	isOutput   = reason{true, "an output, which a replay compares"}
	wasOpened  = reason{true, "opened by a run"}
	isInput    = reason{true, "an input, of which any file may have been read"}
	isSource   = reason{true, "source code and settings"}
	maybeData  = reason{true, "may be data that the run never read"}
	notOpened  = reason{false, "not opened by the run"}
	isOthers   = reason{false, "of a dataset that the run did not declare"}
	wasData    = reason{false, "of a forgotten dataset"}
	hasTags    = reason{false, "has tags, and the run did not declare it"}
	isLog      = reason{false, "named like a log"}
	irrelevant = reason{}
)

// A source is a snapshot from which a bundle may take files.
type source struct {
	// Version is made up for a run's code.
	*snapshot.Version
	name string
	// place is where it is in the graph: the version itself, or its run.
	place snapshot.ID
	// judges give each use's reason for a path. One that carries it wins.
	judges []func(path string) reason
}

func (s *source) judge(path string) (why reason) {
	for _, judge := range s.judges {
		if one := judge(path); one.carried {
			return one
		} else if why == irrelevant {
			why = one
		}
	}
	return why
}

// A supply is the bytes that a bundle holds: the subject's, and those that a deep replay needs.
type supply struct {
	repo   *snapshot.Repository
	report *audit.Report
	// sources are in the order in which they were met, and byID has them by version or code.
	sources []*source
	byID    map[snapshot.ID]*source
	// lacks says what replays need, and the repository does not hold.
	lacks []string
}

// supplyOf takes the subjects of a prediction, or else the one that the bundle replays.
func supplyOf(ctx context.Context, repo *snapshot.Repository, r *audit.Report) (*supply, error) {
	s, replayed := &supply{repo: repo, report: r, byID: map[snapshot.ID]*source{}, lacks: []string{}}, runToReplay(r)
	var queue []snapshot.ID
	for _, subject := range r.Subjects {
		if r.Predictions == nil && subject.Run != replayed {
			continue
		}
		if v := r.Version(subject.Version); v != nil && !v.Expired {
			s.use(v.Version, v.ID, only(opened.Paths{subject.Path: true}, isSubject, irrelevant))
		}
		if err := s.addOutputs(ctx, subject.Run); err != nil {
			return nil, err
		}
		queue = append(queue, subject.Run)
	}
	for met := map[snapshot.ID]bool{}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if met[id] {
			continue
		}
		met[id] = true
		if v := r.Version(id); v != nil {
			if queue = append(queue, v.Run); v.Extends {
				queue = append(queue, v.Parents...)
			}
		} else if r.Run(id) != nil {
			inputs, err := s.addRun(ctx, id)
			if queue = append(queue, inputs...); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func only(paths opened.Paths, in, out reason) func(string) reason {
	return func(path string) reason {
		if paths.Has(path) {
			return in
		}
		return out
	}
}

func (s *supply) use(v *snapshot.Version, place snapshot.ID, judge func(string) reason) {
	name := v.String()
	if s.report.Version(v.ID) != nil {
		name = s.report.Name(v.ID)
	}
	s.add(v.ID, &source{Version: v, name: name, place: place}, judge)
}

func (s *supply) add(id snapshot.ID, first *source, judge func(string) reason) {
	if s.byID[id] == nil {
		s.byID[id], s.sources = first, append(s.sources, first)
	}
	s.byID[id].judges = append(s.byID[id].judges, judge)
}

// addOutputs takes what a run itself wrote, less its logs, for a replay to compare number by number.
func (s *supply) addOutputs(ctx context.Context, id snapshot.ID) error {
	if s.report.Run(id) == nil {
		return nil
	}
	run, err := repro.Load(ctx, s.repo, id)
	if err != nil {
		return err
	}
	for _, out := range run.Outputs {
		v, err := s.repo.Version(ctx, out.Version)
		if err != nil {
			return err
		} else if v.Expired {
			continue
		}
		s.use(v, s.report.Run(id).ID, func(inner string) reason {
			if !out.Covers(inner) || observe.IsLog(path.Join(out.Dataset, inner)) {
				return irrelevant
			}
			return isOutput
		})
	}
	return nil
}

// addRun takes what a run needs of its code and inputs, and returns the versions of those.
func (s *supply) addRun(ctx context.Context, id snapshot.ID) (inputs []snapshot.ID, err error) {
	run, err := repro.Load(ctx, s.repo, id)
	if err != nil {
		return nil, err
	}
	files, err := opened.By(ctx, s.repo, run)
	if err != nil {
		return nil, err
	}
	for _, in := range run.Inputs {
		v, err := s.repo.Version(ctx, in.Version)
		switch inputs = append(inputs, in.Version); {
		case err != nil:
			return nil, err
		case v.Expired:
			s.lacks = append(s.lacks, fmt.Sprintf("%s was expired", s.report.Name(v.ID)))
		case files.In(in) == nil:
			s.use(v, v.ID, only(nil, isInput, irrelevant))
		default:
			s.use(v, v.ID, only(files.In(in), wasOpened, notOpened))
		}
	}
	s.noteUnstored(run, files.List)
	if run.Code.Files == 0 {
		return inputs, nil
	}
	judge := only(files.Code, wasOpened, notOpened)
	if !files.Complete {
		judge, err = s.guess(ctx, run, files.Code)
	}
	s.add(id, &source{Version: &snapshot.Version{ID: id, Dataset: "code", Root: run.Code}, name: "the code of " + run.String()}, judge)
	return inputs, err
}

// guess judges the code of a run that may have opened any of it.
func (s *supply) guess(ctx context.Context, run *repro.Run, seen opened.Paths) (func(string) reason, error) {
	var names []lineage.Name
	for item, err := range s.repo.Walk(ctx, run.Code) {
		if err != nil {
			return nil, err
		}
		names = append(names, lineage.Name{Name: item.Path})
	}
	stated, err := lineage.Open(s.repo).FacetsOf(ctx, names)
	if err != nil {
		return nil, err
	}
	data := map[string]reason{}
	for name, f := range stated {
		if len(f.Tags) > 0 {
			data[name.Name] = hasTags
		}
	}
	forgotten, err := s.repo.Forgotten(ctx)
	if err != nil {
		return nil, err
	}
	former := map[string]bool{}
	for _, dataset := range forgotten {
		former[dataset] = true
	}
	datasets, err := s.repo.Datasets(ctx)
	for _, dataset := range datasets {
		data[dataset] = isOthers
	}
	return func(name string) reason {
		// Code that was committed by mistake is forgotten too: a program, or settings on their own.
		dataset, isFormer := slash.Enclosing(former, name)
		isCode := path.Ext(name) != ".ipynb" && (observe.IsProgram(name) || dataset == name && observe.IsSource(name))
		switch top, isData := slash.Enclosing(data, name); {
		case seen.Has(name):
			return wasOpened
		case isData:
			return data[top]
		case isFormer && !isCode:
			return wasData
		case observe.IsLog(name):
			return isLog
		case observe.IsSource(name) && path.Ext(name) != ".ipynb": // a notebook keeps what it printed
			return isSource
		}
		return maybeData
	}, err
}

// noteUnstored tells of what a run needs, and no record holds.
func (s *supply) noteUnstored(run *repro.Run, files []repro.File) {
	if run.Reported != nil {
		for _, obstacle := range run.Reported.Obstacles {
			s.lacks = append(s.lacks, fmt.Sprintf("%s: %s", run, obstacle))
		}
	}
	paths := map[repro.Use][]string{}
	for _, f := range files {
		paths[f.Use] = append(paths[f.Use], f.Path)
	}
	note := func(paths []string, why string) {
		if len(paths) == 1 {
			s.lacks = append(s.lacks, fmt.Sprintf("%s read %s, which %s", run, paths[0], why))
		} else if len(paths) > 1 {
			s.lacks = append(s.lacks, fmt.Sprintf("%s read %s, each of which %s", run, words.Some(paths, ", "), why))
		}
	}
	note(paths[repro.HashedInput], "is recorded only by its hash")
	note(paths[repro.Secret], "holds a secret, and was never stored")
}
