package querylog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// serverColumns are the places in a csvlog of the fields that a jsonlog names.
var serverColumns = map[string]int{
	"timestamp": 0, "user": 1, "dbname": 2, "session_id": 5, "line_num": 6, "error_severity": 11, "message": 13, "statement": 19,
}

const leastServerColumns = 22

var (
	// serverRow matches a csvlog's fields from the time to the number of the line.
	serverRow = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^"?\d{4}-[^,]+,(?:(?:"(?:[^"]|"")*"|[^,]*),){4}"?[0-9a-f]+\.[0-9a-f]+"?,"?\d+"?,`)
	})
	// The second form is that of the extended protocol. Its parse and bind run nothing.
	logged = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(duration: [0-9.]+ ms +)?(?:statement|execute ([^:]*)): `)
	})
)

func fromServer(get record) (e Entry, err error) {
	e = Entry{Server: true, ID: get("line_num"), Session: get("session_id"), User: get("user"), Database: get("dbname")}
	message, severity := get("message"), get("error_severity")
	switch m := logged().FindStringSubmatch(message); {
	case severity == "ERROR", (severity == "FATAL" || severity == "PANIC") && get("statement") != "":
		e.Kind, e.Text = Failed, get("statement")
	case severity == "FATAL", severity == "LOG" && strings.HasPrefix(message, "disconnection: "):
		e.Kind = Ended
	case severity != "LOG" || m == nil || strings.HasPrefix(m[2], "fetch from "):
		return Entry{}, nil
	case m[1] != "":
		e.Kind, e.Text = Succeeded, message[len(m[0]):]
	default:
		e.Kind, e.Text = Began, message[len(m[0]):]
	}
	e.Time, err = parseTime(get("timestamp"))
	return e, err
}

// These are the names that Snowflake, BigQuery, Databricks, Redshift and Trino use.
var (
	textNames = []string{"query_text", "statement_text", "querytxt", "sql_text", "query"}
	timeNames = []string{"start_time", "creation_time", "starttime", "query_start_time", "created"}
	successes = []string{"", "success", "succeeded", "finished", "done", "completed"}
)

func isHistory(has func(name string) bool) bool {
	return slices.ContainsFunc(textNames, has) && slices.ContainsFunc(timeNames, has)
}

func fromHistory(get record) (e Entry, err error) {
	e = Entry{
		Kind: Succeeded, Text: get.first(textNames...), ID: get.first("query_id", "job_id", "statement_id"), Session: get.first("session_id"),
		User:     get.first("user_name", "user_email", "executed_by", "username", "usename", "user"),
		Database: get.first("database_name", "database", "project_id"), Schema: get.first("schema_name", "schema"),
	}
	start := get.first(timeNames...)
	if start == "" {
		return e, errors.New("it has no start_time; export that with query_text")
	}
	if !slices.Contains(successes, strings.ToLower(get.first("execution_status", "status", "state"))) {
		return Entry{}, nil
	}
	for _, name := range []string{"error_code", "error_message", "error_result", "error_result.reason", "aborted"} {
		if !slices.Contains([]string{"", "0", "0.0", "f", "false", "{}", "nan", "none", "na", "n/a", "<na>"}, strings.ToLower(get.first(name))) {
			return Entry{}, nil
		}
	}
	e.Time, err = parseTime(start)
	return e, err
}

// zones has the hours from UTC of some abbreviations, as PostgreSQL reads them by default.
// CST and IST are left out, since each is common in several places.
var zones = map[string]int{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9,
	"AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "CDT": -5, "PST": -8, "PDT": -7,
}

// parseTime takes a time with no zone as UTC, and a number as seconds or milliseconds.
func parseTime(text string) (time.Time, error) {
	text = strings.TrimSpace(text)
	if n, err := strconv.ParseFloat(text, 64); err == nil && (n >= 1e9 && n < 1e10 || n >= 1e12 && n < 1e13) {
		if n < 1e10 {
			n *= 1000
		}
		return time.UnixMilli(int64(n)).UTC(), nil
	}
	spelled := text
	if day := len(time.DateOnly); len(text) > day && text[day] == ' ' {
		spelled = strings.ReplaceAll(text[:day], "/", "-") + "T" + text[day+1:]
	}
	clock, zone, _ := strings.Cut(spelled, " ")
	hours, named := zones[zone]
	if named {
		zone = ""
	}
	for _, layout := range []string{"", "Z07:00", "Z0700", "Z07"} {
		for _, start := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
			if t, err := time.Parse(start+layout, clock+zone); err == nil {
				return t.Add(-time.Duration(hours) * time.Hour).UTC(), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("its time, %.40q, is not like 2026-11-01 09:30:00 UTC; write times in UTC or with an offset", text)
}
