package querylog_test

import (
	"fmt"
	"strings"
	"testing"

	"lineal/lineage/ingest/internal/querylog"
)

// effects returns the statements of a log that took effect, and the lines that were rejected.
func effects(log string) (texts []string, rejected []int) {
	var entries []querylog.Entry
	fates := querylog.NewFates()
	querylog.Read(strings.NewReader(log), func(e querylog.Entry) bool {
		entries = append(entries, e)
		fates.Add(len(entries), e)
		return true
	}, func(line int, _ error) { rejected = append(rejected, line) })
	fates.Finish()
	for i, e := range entries {
		for _, text := range fates.Statements(i+1, e) {
			texts = append(texts, text)
		}
	}
	return texts, rejected
}

const history = "query_text,error_code,start_time\n\"select a, b\",,2026-01-02 09:30:00\nselect c,1003,2026-01-02 09:31:00\n"

func TestHistoriesAsPeopleSaveThem(t *testing.T) {
	separated := func(by string) string { return strings.NewReplacer(", ", ", ", ",", by).Replace(history) }
	for name, log := range map[string]string{
		"plain":      history,
		"semicolons": "sep=;\n" + separated(";"),
		"spaces":     "start_time, query_text\n2026-01-02 09:30:00 , \" select a, b \"",
		"tabs":       separated("\t"),
		"titles":     "\nQuery history,,\n,,\n" + history + ",,\n",
		"names":      strings.Replace(history, "query_text", " Query Text", 1),
		"pandas":     strings.Replace(history, ",,", ",NaN,", 1),
		"times":      strings.Replace(history, "2026-01-02 09:30:00", "2026/01/02 09:30", 1),
	} {
		if texts, rejected := effects(log); fmt.Sprint(texts) != "[select a, b]" || rejected != nil || !querylog.Is([]byte(log)) {
			t.Errorf("%s: got %q, and rejected %v", name, texts, rejected)
		}
	}
}

func TestDoubtfulRecordsAreRejected(t *testing.T) {
	for _, row := range []string{"2026-01-02 09:30:00,insert into t select * from u, v", "202601020930,select a", "01/02/2026 09:30,select a"} {
		if texts, rejected := effects("Title\nstart_time,query_text\n" + row); texts != nil || fmt.Sprint(rejected) != "[3]" {
			t.Errorf("%s: got %q, and rejected %v", row, texts, rejected)
		}
	}
}

// csvlog has a record for each message of one session. One that starts with ! is the error of a text.
func csvlog(messages ...string) (log string) {
	for i, message := range messages {
		severity, failed := "LOG", ""
		if text, ok := strings.CutPrefix(message, "!"); ok {
			severity, message, failed = "ERROR", "no", text
		}
		log += fmt.Sprintf("2026-01-02 09:30:00.000 UTC,\"etl\",\"db\",7,\"[local]\",6a.7,%d,,,,,%s,,%q,,,,,,%q,,\n", i+1, severity, message, failed)
	}
	return log
}

func TestNoRecordOfACsvlogIsLostInSilence(t *testing.T) {
	log := csvlog("statement: select a", "statement: select b", "statement: select c")
	for text, want := range map[string]string{
		"Log of Monday\n" + log:             "[]",
		"x" + log[1:]:                       "[1]",
		strings.ReplaceAll(log, "\n", "\r"): "[1]",
	} {
		if _, rejected := effects(text); fmt.Sprint(rejected) != want {
			t.Errorf("rejected %v, want %s, of %q", rejected, want, text)
		}
	}
}

func TestAFailureEndsWithItsTransaction(t *testing.T) {
	const several = "begin; insert a; commit; insert b"
	for want, log := range map[string]string{
		"[insert c]":                    csvlog("statement: "+several, "!"+several, "statement: insert c"),
		"[begin begin insert b commit]": csvlog("duration: 1 ms  statement: begin", "duration: 1 ms  statement: insert a", "!commit", "duration: 1 ms  statement: begin; insert b; commit"),
		"[begin commit]":                csvlog("statement: begin", "statement: insert a", "statement: insert b", "!insert b", "statement: insert c", "!insert c", "statement: commit"),
	} {
		if texts, rejected := effects(log); fmt.Sprint(texts) != want || rejected != nil {
			t.Errorf("got %q and rejected %v, want %s, of\n%s", texts, rejected, want, log)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(history)
	f.Add(csvlog("statement: begin", "execute S_1: savepoint s", "statement: insert a", "!insert a", "statement: rollback to s; commit and chain", "disconnection: "))
	f.Add(`{"timestamp":"2026-01-02 09:30:00 CET","session_id":"6a.7","line_num":1,"error_severity":"LOG","message":"statement: release s"}`)
	f.Add(`[{"query":"select 1","created":1767398400},` + "\n7]")
	f.Fuzz(func(t *testing.T, log string) {
		querylog.Is([]byte(log))
		_, rejected := effects(log)
		for _, line := range rejected {
			if line < 1 || line > strings.Count(log, "\n")+2 {
				t.Errorf("line %d was rejected", line)
			}
		}
	})
}
