package breakage

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"lineal/lineage/sql"
)

var (
	// downMark begins the part that undoes a migration, for goose, sql-migrate and dbmate.
	downMark = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^\s*--\s*(?:\+goose\s+|\+migrate\s+|migrate:)(up|down)\b`)
	})
	// inclusion is a command of psql or sqlcmd that runs SQL from elsewhere.
	inclusion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^|;)\s*(?:\\(?:ir?|include\w*)|:r)\s|\\gexec\b`)
	})
	furtherDDL = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i) (?:alter|drop|rename|create|replace) (?:materialized )?(?:table|view|schema) `)
	})
)

// forward returns a script with the part that undoes it left blank. It notes the lines that run
// other SQL.
func (m *migration) forward(s Script) string {
	var b strings.Builder
	n, down := 0, false
	for line := range strings.Lines(s.Text) {
		if mark := downMark().FindStringSubmatch(line); mark != nil {
			down = strings.EqualFold(mark[1], "down")
		}
		if n++; down {
			line = "\n"
		} else if strings.ContainsAny(line, `\:`) && inclusion().MatchString(line) {
			m.doubt("%s:%d: it runs SQL from elsewhere; name that file too, and leave out this line", s.Name, n)
		}
		b.WriteString(line)
	}
	return b.String()
}

// hidden says why a statement may change more than its Changes have, given its normalized text.
func hidden(st sql.Statement, text string) string {
	words := append(strings.SplitN(strings.ToLower(text), " ", 3), "")
	verb, object := words[0], words[1]
	_, rest, _ := strings.Cut(strings.Replace(text, " or replace ", " ", 1), " ")
	switch {
	case slices.Contains([]string{"grant", "revoke", "deny", "show", "explain"}, verb):
	case furtherDDL().MatchString(strings.TrimPrefix(rest, "or ")):
		return "there is more DDL inside this statement; end each with a semicolon, or give the --dialect that needs none"
	case st.Kind != sql.Other:
	case len(st.Gaps) > 0 && verb != "create":
		return st.Gaps[0]
	case verb != "alter" && verb != "drop" && verb != "rename":
	case strings.HasSuffix(text, " cascade") && object != "index" && object != "trigger":
		return "what CASCADE drops is not known"
	case strings.Contains(text, " owner to "):
	case !slices.Contains([]string{
		"index", "sequence", "function", "procedure", "proc", "routine", "trigger", "policy", "role", "user", "group", "login",
		"default", "statistics", "session", "system", "publication", "subscription", "extension", "task", "warehouse",
	}, object) && (object != "type" || verb != "drop" && !strings.Contains(text, " add value ")):
		return "what " + strings.ToUpper(verb+" "+object) + " changes is not followed"
	}
	return ""
}
