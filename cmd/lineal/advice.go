package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/lineage/rows"
	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/repro"
	"lineal/repro/audit"
	"lineal/repro/audit/bundle"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

func (a *app) advise(err error) string {
	if diverged, ok := errors.AsType[*snapshot.DivergedError](err); ok {
		if a.command.name == "push" || a.command.name == "commit" {
			return "your versions are safe; lineal pull, then " + toEnd(a.found, diverged.Ref) + ", then lineal push"
		}
		return toEnd(a.found, diverged.Ref)
	}
	if unsaved, ok := errors.AsType[*snapshot.UnsavedError](err); ok {
		advice := "nothing was changed; move those files away"
		if unsaved.Dataset != "" {
			advice += ", or keep them with lineal commit " + a.typed(unsaved.Dataset)
		}
		if a.command.name == "restore" {
			advice += "; to give them up, add --force to this command"
		}
		return advice
	}
	if unfinished, ok := errors.AsType[*repro.UnfinishedError](err); ok {
		return "mend that, and before the outputs change: lineal run --finish " + unfinished.Run.Short()
	}
	if fault, ok := errors.AsType[*table.Error](err); ok {
		return fault.Next
	}
	if conflict, ok := errors.AsType[*snapshot.ConflictError](err); ok {
		return "nothing was changed; merge again with --ours or --theirs; to join a file by hand, take --ours, edit it beside lineal cat " +
			a.typed(conflict.Theirs.Dataset, "@", conflict.Theirs.ID.Short(), map[bool]string{true: ":PATH"}[conflict.Theirs.Root.Type == snapshot.Folder]) + ", and commit"
	}
	if _, ok := errors.AsType[*snapshot.ChangingError](err); ok {
		return "try again once nothing writes to it, or list it in .linealignore"
	}
	if _, ok := errors.AsType[*journal.DamagedError](err); ok {
		err = snapshot.ErrDamaged
	}
	if store, ok := errors.AsType[*snapshot.StoreError](err); ok && errors.Is(err, journal.ErrRewritten) && !store.Local {
		return "try lineal verify --repair --remote URL; if the remote was put back from a backup, lineal push --accept-rewind sends what it lost"
	}
	if _, absent := os.Stat("lineal.lock"); absent == nil && errors.Is(err, snapshot.ErrNoWorkspace) {
		return "lineal restore makes one from lineal.lock, and fetches the data"
	}
	for _, advice := range advice() {
		if errors.Is(err, advice.class) && (advice.commands == "" || strings.Contains(" "+advice.commands+" ", " "+a.command.name+" ")) {
			return advice.hint
		}
	}
	if errors.Is(err, snapshot.ErrUnknown) {
		return a.adviseOnName(err)
	}
	return ""
}

// adviseOnName goes by the slip that an argument shows, or else by the kind of name that is unknown.
func (a *app) adviseOnName(err error) string {
	unknown := func(what string) bool { return strings.Contains(err.Error(), snapshot.ErrUnknown.Error()+" "+what) }
	for _, arg := range a.args {
		dataset, selector, _ := strings.Cut(arg, "@")
		_, absent := os.Lstat(arg)
		switch name, steps, hasSteps := strings.Cut(dataset, "~"); {
		case hasSteps && unknown("dataset "+dataset):
			return "steps back follow a branch or tag, as in " + term.Quote(name+"@latest~"+steps)
		case strings.HasPrefix(selector, "HEAD"):
			return "there is no HEAD; name the branch, as in " + term.Quote(dataset+"@main"+selector[len("HEAD"):])
		case unknown("dataset "+arg+": that is a folder") && a.command.name == "expire":
			return "select what is in it with --dataset " + term.Quote(path.Join(arg, "**"))
		case unknown("dataset " + arg + ": that is a folder"):
			return "name one of them; lineal ls lists them all"
		case absent == nil && unknown("dataset "+arg+":") && a.command.name != "show":
			return fmt.Sprintf("that is on disk, but in no dataset; lineal show %s finds the version and the run that have its bytes", term.Quote(arg))
		}
	}
	switch {
	case unknown("path"):
		return "lineal ls REF lists the files of a version"
	case unknown("ref"):
		return "lineal log DATASET lists its versions, tags and branches; lineal pull brings in newer ones"
	case unknown("run"):
		return "lineal runs lists them; lineal pull brings in newer ones"
	}
	return "lineal ls and lineal runs list what there is; lineal pull brings in more"
}

func divergence(ref snapshot.Ref) string {
	return fmt.Sprintf("%v; to end that: %s", &snapshot.DivergedError{Ref: ref}, toEnd(nil, ref))
}

// toEnd gives the command that ends a divergence.
func toEnd(w *snapshot.Workspace, ref snapshot.Ref) string {
	if ref.Tag {
		return fmt.Sprintf("lineal tag --force %s %s", term.Quote(w.Typed(ref.Dataset)+"@VERSION"), term.Quote(ref.Name))
	}
	return "lineal merge " + term.Quote(w.Typed(ref.Dataset)+"@"+ref.Name)
}

type adviceOn struct {
	class error
	// commands limits it to some, by name.
	commands, hint string
}

// advice is searched in order.
func advice() []adviceOn {
	return []adviceOn{
		{errNeedsYes, "", "pass --yes to go ahead, or --dry-run to see only the plan"},
		{errPlaceless, "", "for an output of the run, name RUN:PATH; for code and data together: lineal repro RUN --to DIR"},
		{errUnconfined, "", "read it, and pass --yes if you trust it"},
		{errNoPassphrase, "", "set " + passphraseVariable + " to it"},
		{bundle.ErrKey, "", "ssh-keygen -t ed25519 -f KEY makes a private key for --sign, and KEY.pub for --key"},
		{bundle.ErrNoData, "", "ask for one made with audit --bundle FILE --sign KEY --with-data, or replay the model with --remote URL"},
		{snapshot.ErrUnscrubbed, "", "the erasure is recorded; mend the cause, use keys that may delete, and run lineal erase --finish"},
		{syscall.ENOSPC, "", "free some space and try again; nothing was lost"},
		{snapshot.ErrNoWorkspace, "commit run update status import tag branch merge remote push pull", "make one with lineal init, or get one with lineal clone URL"},
		{snapshot.ErrNoWorkspace, "", "name a repository with --remote URL, or make a workspace with lineal init"},
		{snapshot.ErrUnsupportedTable, "import", "nothing was imported; --plain takes every file as it is, though that copy may not open"},
		{snapshot.ErrIncompleteTable, "import", "nothing was imported; if the table was being written, try again, and if it was vacuumed, take a newer version"},
		{snapshot.ErrNewerFormat, "", "install a newer lineal; nothing was changed"},
		{objstore.ErrNoBucket, "", "check the bucket's name and AWS_ENDPOINT_URL; lineal does not create buckets"},
		{objstore.ErrCredentials, "", "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"},
		{fs.ErrPermission, "", "check who may read and write it"},
		{objstore.ErrDenied, "", "use keys that may get, put and list under the remote's prefix"},
		{objstore.ErrNoCreateOnly, "", "if only one process ever writes to it at a time, add ?single-writer=true to its URL"},
		{snapshot.ErrNoRepository, "", "check the URL; the first lineal push makes a repository there"},
		{snapshot.ErrUnrelated, "", "check the URL; to make one repository of the two: lineal pull --join"},
		{snapshot.ErrNoRemote, "", "lineal remote lists them, and lineal remote add origin URL adds one"},
		{snapshot.ErrAmbiguous, "", "type more of the id"},
		{snapshot.ErrExists, "tag branch", "choose another name, or move it with --force"},
		{snapshot.ErrExists, "commit import", "choose another name, or move the tag afterwards with lineal tag --force"},
		{snapshot.ErrExists, "remote clone", "choose another name, or use lineal remote remove first"},
		{snapshot.ErrNested, "commit run import", "name the dataset itself, or a path beside it; lineal forget DATASET stops tracking one that is in the way"},
		{snapshot.ErrOutside, "restore", "say where it goes with --to PATH"},
		{snapshot.ErrOutside, "run", "store an outside input with --capture PATH; an outside output needs no flag"},
		{snapshot.ErrOutside, "commit", "give an outside folder a name with lineal commit DIR --as NAME"},
		{snapshot.ErrPartial, "commit", "restore the whole dataset first, or pass --force to commit only these files"},
		{snapshot.ErrPartial, "", "restore the whole dataset first"},
		{snapshot.ErrClaimed, "", "wait for it, or give each run its own outputs, as in --model 'models/{depth}.json'"},
		{snapshot.ErrBehind, "", "bring the files up to date first: lineal restore DATASET"},
		{snapshot.ErrUncommitted, "update", "move those files away, or pass --force to overwrite them"},
		{snapshot.ErrUncommitted, "import", "commit them first, move them away, or import to another path"},
		{snapshot.ErrUncommitted, "", "commit them first, or give them up with lineal restore DATASET --force"},
		{rows.ErrNoSecret, "", "set " + rowSecret + " to it, or give the key itself"},
		{snapshot.ErrErased, "", "lineal journal shows who erased it and why; if it is not listed there, lineal pull first"},
		{snapshot.ErrDoubtfulRow, "", "look at those lines with lineal cat; pass --no-quotes if each is a row, or --multiline if they are one"},
		{snapshot.ErrNoRow, "", "check the key and its column; lineal gc --grace 0s deletes what expired versions hold"},
		{snapshot.ErrExpired, "", "lineal journal shows who expired it; lineal log shows the versions that remain"},
		{snapshot.ErrDamaged, "", "lineal verify --repair mends it from any good copy; add --remote URL for a remote"},
		{journal.ErrRewritten, "", "lineal verify --repair puts back lost entries where it has a copy"},
		{snapshot.ErrLeftOut, "", "ask its signer for that; lineal verify --bundle FILE --key PUB checks that the bundle is whole"},
		{snapshot.ErrMissing, "", "add the remote that has it with lineal remote add, or look for damage with lineal verify"},
		{predictions.ErrNotServed, "", `lineal ingest takes a serving log whose lines have "features"; for another version of the model, give its ref`},
		{predictions.ErrNoTable, "", "name it with --table; lineal trace MODEL shows what the model was made from"},
		{table.ErrNoColumn, "skew", "check --label and --ignore; lineal profile shows how the table was read"},
		{table.ErrNoKey, "", "name it with --key COL, or record it with lineal commit DATASET --key COL"},
		{table.ErrNoColumn, "rows", "check the columns that the flags name; lineal profile shows how a table was read"},
		{table.ErrNoColumn, "", "check --key; lineal profile shows how the table was read"},
		{table.ErrNoRow, "", "check the key, and name its column with --key if it is not the recorded one"},
		{lineage.ErrUnknownBytes, "", "it was changed since, or never recorded in this repository; in a clone, try lineal pull"},
		{lineage.ErrAmbiguousName, "", "say which with --namespace, or as NAMESPACE/NAME"},
		{lineage.ErrNotJoined, "", "give lineal alias --undo the pair that is wrong"},
		{lineage.ErrUnknownName, "", "lineal search TEXT finds assets and jobs; lineal ingest brings them in"},
		{repro.ErrAbsolutePath, "", "replay where that path does not exist, or pass --force to accept the risk"},
		{repro.ErrSecret, "", "export those variables and try again; lineal show RUN has the command"},
		{repro.ErrUnstored, "", "put them at those paths; lineal show RUN --files lists each with its hash"},
		{repro.ErrNotFound, "", "install it and try again; lineal show RUN lists the recorded environment"},
		{snapshot.ErrUnknown, "trace impact path", "lineal show NAME lists an asset's columns and versions, and lineal search TEXT finds names; lineal pull brings in the rest"},
		{audit.ErrNoPrediction, "", "ids are matched as written; run --predictions and ingest --format predictions record them"},
		{snapshot.ErrUnknown, "audit", "for a prediction, use --prediction ID; for an outside asset, use lineal trace"},
		{snapshot.ErrUnknown, "runs", "lineal runs shows the names of parameters and metrics"},
		{fs.ErrNotExist, "commit run", "check the path; to fetch a dataset's files: lineal restore DATASET"},
	}
}
