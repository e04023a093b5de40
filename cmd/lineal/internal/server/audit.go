package server

import (
	"net/http"

	"lineal/cmd/lineal/internal/question"
	"lineal/lineage"
	"lineal/repro/audit"
)

// audit gives a reader only the graph, since the rest tells of commands and their output.
func (s *Server) audit(r *request) (any, error) {
	profile, err := question.Flag(r.Form, "profile")
	if err != nil {
		return nil, err
	}
	policy, err := audit.NewPolicy(r.Form["require"], r.Form["forbid-tag"])
	if err != nil {
		return nil, refusal(http.StatusBadRequest, "%v", err)
	} else if r.right != writer && (r.Form.Has("require") || r.Form.Has("forbid-tag")) {
		return nil, withheld("the gaps or replays that a gate goes by")
	}
	answer, report, err := s.gather(r)
	if err != nil {
		return nil, err
	} else if r.right != writer {
		r.hideDefinitions(report.Result)
		return struct {
			*lineage.Result
			Withheld bool `json:"withheld"`
		}{report.Result, true}, nil
	}
	if profile {
		err = report.AddTables(r.Context())
	}
	if err == nil {
		err = report.Judge(r.Context(), policy)
	}
	return answer, err
}

// gather returns the answer, and the report that it is or holds. It refuses a reader any
// row or prediction.
func (s *Server) gather(r *request) (answer any, report *audit.Report, err error) {
	if r.Form.Has("prediction") {
		report, err = s.auditPrediction(r)
		return report, report, err
	}
	row, err := r.row()
	if err != nil {
		return nil, nil, err
	}
	m, err := s.only(r, "node")
	if err != nil {
		return nil, nil, err
	} else if row.Values == nil {
		report, err = audit.OfName(r.Context(), s.asker.Rows(), question.RefOf(m))
		return report, report, err
	}
	ofRow, err := audit.OfRow(r.Context(), s.asker.Rows(), question.RefOf(m), row.Key, row.Values)
	if err != nil {
		return nil, nil, err
	}
	return ofRow, ofRow.Report, nil
}

func (s *Server) auditPrediction(r *request) (*audit.Report, error) {
	if r.right != writer {
		return nil, withheld("predictions")
	} else if r.Form.Has("node") || r.Form.Has("row") {
		return nil, refusal(http.StatusBadRequest, "the parameter prediction takes no node or row")
	}
	return audit.OfPrediction(r.Context(), s.asker.Rows(), r.Form.Get("prediction"))
}
