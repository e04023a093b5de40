package lineage_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"lineal/lineage"
)

// A model is a random platform, and answers to questions about it that are worked out
// plainly from its runs. Nodes are texts, as label gives them.
type model struct {
	facts []*lineage.Fact
	runs  []modelRun
	// chief maps each name to the one that stands for it.
	chief map[string]string
}

type modelRun struct {
	id, job, env        string
	first, last         int64
	end                 lineage.State
	declared, overwrite bool
	// running is set if it says so as it starts, retracts if it says COMPLETE before it
	// fails, and lingers if more is said of it long after its end.
	running, retracts, lingers bool
	uses                       [2][]string
	// columns maps "output.column" to "input.column".
	columns map[string]string
}

const (
	space      = "kafka://broker:9092"
	assetCount = 10
	epoch      = 1_700_000_000
	in, out    = 0, 1
	// Runs from this many seconds after the epoch are in the future.
	future = 3_000_000_000
	// This job is a stream, whose runs never complete.
	streamJob = 5
)

func assetName(name string) lineage.Name { return lineage.Name{Namespace: space, Name: name} }

func newModel(random *rand.Rand, declarations bool) *model {
	m := &model{chief: map[string]string{}}
	for i := range assetCount {
		name := fmt.Sprint("a", i)
		m.chief[name] = name
		m.facts = append(m.facts, &lineage.Fact{Time: time.Unix(epoch, 0), Evidence: lineage.Reported, Outputs: []lineage.Use{{Name: assetName(name)}}})
	}
	times := random.Perm(60)
	for i := range 24 {
		job := random.IntN(7)
		r := modelRun{id: lineage.RunIDOf(fmt.Sprint(i)).String(), job: fmt.Sprint("j", job)}
		envs := []string{"", "prod", "test"}
		if r.env = envs[job/3]; job%3 == 0 {
			r.env = envs[random.IntN(3)]
		}
		r.first, r.end = int64(100*times[i]+1), []lineage.State{lineage.StateComplete, lineage.StateComplete, lineage.StateComplete, lineage.StateFail, 0}[random.IntN(5)]
		if job == streamJob && r.end == lineage.StateComplete {
			r.end = lineage.StateAbort
		}
		if random.IntN(20) == 0 {
			r.first += future
		}
		r.running, r.retracts, r.lingers = random.IntN(2) == 0, r.end == lineage.StateFail && random.IntN(2) == 0, r.end != 0 && random.IntN(4) == 0
		r.last, r.overwrite = r.first+int64(100*random.IntN(5)+2+i), random.IntN(4) == 0
		for side, count := range []int{random.IntN(4), 1 + random.IntN(2)} {
			for _, n := range random.Perm(4)[:count] {
				r.uses[side] = append(r.uses[side], fmt.Sprint("a", (job+3*side+n)%assetCount))
			}
		}
		if r.declared = declarations && random.IntN(5) == 0; r.declared {
			r.first, r.end, r.running = r.last, lineage.StateComplete, false
		}
		if job%2 == 0 {
			r.columns = map[string]string{}
			for _, output := range r.uses[out] {
				for _, column := range []string{".x", ".y"} {
					r.columns[output+column] = fmt.Sprint("a", (job+random.IntN(4))%assetCount, []string{".x", ".y"}[random.IntN(2)])
				}
			}
		}
		m.runs, m.facts = append(m.runs, r), append(m.facts, r.facts()...)
	}
	return m
}

// facts names the inputs at the start and the outputs at the end, in spellings that differ.
func (r modelRun) facts() []*lineage.Fact {
	start := &lineage.Fact{Time: time.Unix(epoch+r.first, 0), Evidence: lineage.Reported, Job: lineage.Name{Namespace: "jobs", Name: r.job}, Run: lineage.RunIDOf(r.id), State: lineage.StateStart, Env: r.env}
	end := *start
	end.Time, end.State = time.Unix(epoch+r.last, 0), r.end
	for _, name := range r.uses[in] {
		start.Inputs = append(start.Inputs, lineage.Use{Name: lineage.Name{Namespace: "kafka://BROKER/", Name: name}})
	}
	for _, name := range r.uses[out] {
		facets := &lineage.Facets{}
		if r.overwrite {
			facets.Lifecycle = &lineage.Lifecycle{Change: "OVERWRITE"}
		}
		if r.columns != nil {
			facets.Columns = &lineage.Columns{Fields: map[string][]lineage.Source{}}
			for _, column := range []string{"x", "y"} {
				asset, source, _ := strings.Cut(r.columns[name+"."+column], ".")
				facets.Columns.Fields[column] = []lineage.Source{{Name: assetName(asset), Column: source}}
			}
		}
		end.Outputs = append(end.Outputs, lineage.Use{Name: assetName(name), Facets: facets})
	}
	if r.declared {
		end.Run, end.State, end.Inputs = lineage.RunID{}, 0, start.Inputs
		return []*lineage.Fact{&end}
	}
	facts := []*lineage.Fact{start, &end}
	say := func(state lineage.State, at int64) {
		facts = append(facts, &lineage.Fact{Time: time.Unix(epoch+at, 0), Evidence: lineage.Reported, Job: start.Job, Run: start.Run, State: state, Env: r.env})
	}
	if r.running {
		say(lineage.StateRunning, r.first)
	}
	if r.retracts {
		say(lineage.StateComplete, r.last-1)
	}
	if r.lingers {
		say(lineage.StateOther, r.last+3000)
	}
	return facts
}

func (m *model) join(a, b string) {
	a, b = m.chief[a], m.chief[b]
	for name, chief := range m.chief {
		if chief == a || chief == b {
			m.chief[name] = min(a, b)
		}
	}
}

func label(n *lineage.Node) string {
	switch {
	case n.Kind == lineage.KindRun:
		return "run " + n.Run
	case n.Kind == lineage.KindJob:
		return "job " + n.Name
	case n.Column != "":
		return n.Name + "." + n.Column
	case n.Version != "":
		return n.Name + "@" + n.Version
	}
	return n.Name
}

func seconds(t time.Time, otherwise int64) int64 {
	if t.IsZero() {
		return otherwise
	}
	return t.Unix() - epoch
}

func (m *model) runsAt(q lineage.Query) (runs []modelRun) {
	at := seconds(q.At, math.MaxInt64)
	for _, r := range m.runs {
		if r.last > at {
			r.last, r.end, r.uses[out] = at, 0, nil
		}
		if r.first <= at && (q.Env == "" || r.env == "" || r.env == q.Env) {
			runs = append(runs, r)
		}
	}
	return runs
}
