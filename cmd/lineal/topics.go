package main

// A topic is help that belongs to no one command: some words, a table, and more words.
type topic struct {
	name, summary string
	before        string
	rows          [][2]string
	after         string
}

func topics() []topic {
	return []topic{
		{
			name: "names", summary: "how to name a version, a file in one, a run or an outside asset",
			before: "A REF names a version. A dataset's name is looked for from this folder, then from the top.",
			rows: [][2]string{
				{"data/raw", "the dataset's branch, or else its newest good version"},
				{"data/raw@v1", "a tag, a branch, or the start of an id"},
				{"data/raw@main~2", "two versions back"},
				{"data/raw@latest", "the newest good version, on any branch"},
				{"data/raw@2026-11-01", "as of the end of that day, in UTC"},
				{"model.json@RUN", "what that run made"},
				{"data/raw@v1:images/a.png", "a path inside the version"},
			},
			after: `A RUN is the start of a run's id, or "last". To tag, branch and expire it means the run's
outputs. To ls, cat, diff and restore it means the run's code, and RUN:PATH is a path in its
code or its outputs, as in last:train.py.

To trace, audit, repro and why, a FILE or folder on disk means the version that has its
bytes, however it was renamed or moved.

A NAME is that of an outside asset or job. If it is not unique, give --namespace, or
write NAMESPACE/NAME.`,
		},
		{
			name: "environment", summary: "the variables that lineal reads and sets",
			before: "These variables are read.",
			rows: [][2]string{
				{"LINEAL_REMOTE", "the remote to work on outside a workspace, as with --remote"},
				{"LINEAL_AUTHOR", "the author of new records (default: git's user, or else user@host)"},
				{"LINEAL_NO_TRACE", "1 is run --no-trace"},
				{"LINEAL_IMAGE", "the container image that a run records, where it cannot be seen"},
				{"LINEAL_SANDBOX", "the default of --sandbox"},
				{"LINEAL_SECRET_*", "for a replay, the secrets that were masked in a command and had no name"},
				{"LINEAL_ROW_SECRET", "a secret that turns the keys of rows into pseudonyms"},
				{"LINEAL_KEY_PASSPHRASE", "the passphrase of the key for audit --sign"},
				{"LINEAL_TOKEN", "a token with which clients of serve may write"},
				{"LINEAL_READ_TOKEN", "a token with which they may only read"},
				{"LINEAL_MAX_ATTEMPTS", "how often a request to a store is tried (default: 14)"},
				{"LINEAL_STALL_TIMEOUT", "how long a transfer may stand still (default: 30s)"},
				{"LINEAL_PROGRAM", "where the Python client finds lineal (default: on PATH)"},
				{"AWS_*", "the endpoint, region and keys for s3://, as for the AWS tools"},
				{"OPENLINEAGE_*", "where runs send events: _URL, _ENDPOINT, _API_KEY, _NAMESPACE, _DISABLED"},
				{"MLFLOW_*", "how import mlflow signs in, as for MLflow's client"},
				{"XDG_CACHE_HOME", "where caches go; they can be deleted at any time"},
				{"TMPDIR", "where a replay runs"},
				{"NO_COLOR", "no colour"},
			},
			after: "The command of a run is given LINEAL_PARAM_K for each -p K=V.",
		},
		{
			name: "output", summary: "streams, JSON and exit statuses",
			before: `Results go to standard output; progress, hints and warnings go to standard error.

With --json, a command prints one JSON document, and the output of a run's command goes
to standard error. Ids are whole, times are RFC 3339 in UTC, and an empty list is []. Amounts
are in bytes: "size" is that of the content whose "id" is beside it, and "bytes" is a total.
A command that takes --dry-run says in "applied" whether it acted. A failure gives a
document with the key "error".

The exit status is one of these.`,
			rows: [][2]string{
				{"0", "done"},
				{"1", "could not do it"},
				{"2", "wrong usage"},
				{"3", "done, and the answer is no: a replay differs, a fault was found, or --exit-code saw a change"},
				{"130", "interrupted"},
			},
			after: "run exits with its command's status, or with 127 or 126 if that is not found or cannot be run.",
		},
	}
}
