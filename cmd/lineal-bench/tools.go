package main

import "slices"

const (
	lineal = "lineal"
	floor  = "floor"
)

// A script is commands that run in turn. Each is split at spaces, with no shell.
type script []string

// A tool is one contender. Its scripts run in a workspace that holds the folder
// "data", except that download runs in an empty folder and must leave the files
// in "copy/data".
type tool struct {
	name string
	// programs must all be on PATH.
	programs []string
	version  string
	// env may name {home}, the tool's own empty folder, and {endpoint}.
	env []string
	// setup and remoteSetup are not timed.
	setup, remoteSetup script
	scripts            map[action]script
	// stores are the folders whose growth counts as bytes stored.
	stores []string
	// uploadsCommit is set when upload sends what commit stored.
	uploadsCommit bool
}

func (t *tool) can(a action) bool { return t.scripts[a] != nil }

var tools = []*tool{
	{
		name:     lineal,
		programs: []string{lineal},
		version:  "lineal --version",
		setup:    script{"lineal init"},
		scripts: map[action]script{
			commit:   {"lineal commit data"},
			status:   {"lineal status"},
			recommit: {"lineal commit data"},
			restore:  {"lineal restore data"},
			upload:   {"lineal remote add origin s3://" + bucket + "/repo", "lineal push"},
			download: {"lineal clone s3://" + bucket + "/repo copy", "lineal -C copy restore data"},
		},
		stores:        []string{".lineal/store"},
		uploadsCommit: true,
	},
	{
		name:     floor,
		programs: []string{"tar", "find"},
		version:  "tar --version",
		scripts: map[action]script{
			commit:  {"tar cf data.tar data"},
			status:  {"find data -newer data.tar"},
			restore: {"tar xf data.tar"},
		},
		stores: []string{"data.tar"},
	},
	{
		name:     "restic",
		programs: []string{"restic"},
		version:  "restic version",
		env: []string{
			"RESTIC_PASSWORD=bench", "RESTIC_CACHE_DIR={home}/restic",
			"RESTIC_REPOSITORY=s3:{endpoint}/" + bucket,
		},
		setup:       script{"restic -r store init"},
		remoteSetup: script{"restic init"},
		scripts: map[action]script{
			commit:   {"restic -q -r store backup data"},
			status:   {"restic -q -r store backup --dry-run data"},
			recommit: {"restic -q -r store backup data"},
			restore:  {"restic -q -r store restore latest --target ."},
			upload:   {"restic -q backup data"},
			download: {"restic -q restore latest --target copy"},
		},
		stores: []string{"store"},
	},
	{
		name:     "dvc",
		programs: []string{"dvc"},
		version:  "dvc --version",
		// CI stops DVC from looking for a newer release.
		env:   []string{"DVC_NO_ANALYTICS=1", "CI=true", "DVC_SITE_CACHE_DIR={home}/dvc"},
		setup: script{"dvc init -q --no-scm"},
		scripts: map[action]script{
			commit:   {"dvc add -q data"},
			status:   {"dvc status"},
			recommit: {"dvc add -q data"},
			restore:  {"dvc checkout -q"},
		},
		stores: []string{".dvc/cache"},
	},
	{
		name:     "git-lfs",
		programs: []string{"git", "git-lfs"},
		version:  "git-lfs version",
		env:      []string{"GIT_CONFIG_NOSYSTEM=1"},
		setup: script{
			"git init -q",
			"git config user.name bench",
			"git config user.email bench@example.invalid",
			// A repack in the background would slow the steps that follow.
			"git config gc.auto 0",
			"git config maintenance.auto false",
			"git lfs install --local",
			"git lfs track data/**",
		},
		scripts: map[action]script{
			commit:   {"git add -A", "git commit -q -m first"},
			status:   {"git status --porcelain"},
			recommit: {"git add -A", "git commit -q -m second"},
			restore:  {"git checkout -q -- data"},
		},
		stores: []string{".git/objects", ".git/lfs/objects"},
	},
	{
		name:     "rclone",
		programs: []string{"rclone"},
		version:  "rclone version",
		env: []string{
			"RCLONE_S3_PROVIDER=Minio", "RCLONE_S3_ENDPOINT={endpoint}", "RCLONE_S3_NO_CHECK_BUCKET=true",
			"RCLONE_S3_ACCESS_KEY_ID=" + accessKey, "RCLONE_S3_SECRET_ACCESS_KEY=" + secretKey,
		},
		scripts: map[action]script{
			upload:   {"rclone copy --transfers 16 data :s3:" + bucket + "/data"},
			download: {"rclone copy --transfers 16 :s3:" + bucket + "/data copy/data"},
		},
	},
}

func toolNames() (names []string) {
	for _, t := range tools {
		names = append(names, t.name)
	}
	return names
}

// peersAt returns the tools that lineal competes with at a step, installed or not.
func peersAt(step string) (names []string) {
	for _, t := range tools {
		takesPart := func(r route) bool {
			recorded, _ := r.plan(t, []string{step})
			return len(recorded) > 0
		}
		if t.name != lineal && t.name != floor && slices.ContainsFunc(routes, takesPart) {
			names = append(names, t.name)
		}
	}
	return names
}
