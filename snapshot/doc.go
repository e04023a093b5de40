// Package snapshot versions files and folders in an object store.
//
// A [Repository] is one store: its content, and the records that say what the
// content is. A [Workspace] is a folder of a user's files with a repository of
// its own, and remotes.
//
// # Where to start
//
// These do what the commands of the same names do, and most programs need no others:
//
//   - [Init], [Find] and [Clone] give a workspace, and [Open] a remote with none.
//   - [Workspace.Commit] makes a [Version], and [Workspace.Status] says what has changed since.
//   - [Repository.Resolve] turns a ref such as "data/raw@v1:a.csv" into a [Target], for
//     [Repository.Restore], [Repository.Cat], [Repository.Walk] and [Repository.Diff].
//   - [Repository.Versions] gives the history, and [Repository.SetRef] makes tags and branches.
//   - [Workspace.Push], [Workspace.Pull] and [Workspace.Merge] share it.
//
// What destroys bytes is planned first, and then applied: see [Repository.PlanGC],
// [Repository.PlanErase] and [Repository.PlanEraseRow].
//
// # For the packages above
//
// The rest is exported so that table, lineage and repro can be built on this package.
// Look at those first, since they keep the rules that these names leave to their callers.
//
//   - Records of new kinds, and indexes of them: [Repository.Update], [Tx], [Record],
//     [Keep] and [Repository.Projection].
//   - What a run read and wrote: [Source], [Capture], [Claim], [Workspace.Adopt],
//     [Tx.Produce] and [Workspace.Pin].
//   - Another tool's history: [Past] and [PastRef].
//   - Rows and their keys: [RowFinder], [KeyMatcher] and [NearMatches].
//   - Evidence bundles: [Excerpt].
package snapshot
