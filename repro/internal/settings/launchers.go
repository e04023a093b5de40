package settings

import "strings"

// A launcher is a program that starts the one named after its own options.
type launcher struct {
	verb     string // the subcommand that launches, if it has subcommands
	valued   string // the options that take the next word, as for matches
	switches string // if set, the only options that do not
	operands int    // words between its options and the command
	script   string // the options after which it runs text, with no parameters
}

var (
	shell    = launcher{valued: "-o -O --rcfile -eo -euo -exo -euxo -xeuo -uo", script: "-c -ec -xc -exc -euc -euxc -lc -ic -ce -cx -lic"}
	conda    = launcher{verb: "run", valued: "-n --name -p --prefix --cwd -r --root-prefix -e --env -a --attach"}
	mpi      = launcher{valued: "-n -np --np -c -N -H -host --host -hosts -hostfile --hostfile -machinefile -f -x -ppn -npernode --npernode *-map-by *-bind-to *-wdir"}
	torchrun = launcher{switches: "-m --module --standalone --no-python --no_python --run-path --run_path --use-env --use_env"}
)

const uvValued = "--with --with-editable --with-requirements -w --from -p --python --project --directory --package " +
	"--extra --no-extra --group --no-group --only-group --env-file --index --default-index -i --index-url " +
	"--extra-index-url --index-strategy -f --find-links --exclude-newer --cache-dir --config-file --color " +
	"--resolution --prerelease --link-mode --python-platform --torch-backend -P --upgrade-package *-package"

var launchers = map[string]launcher{
	"python": {valued: "-W -X --check-hash-based-pycs"}, // the word after -m or -c stands for the program
	"py":     {valued: "-W -X"},
	"sh":     shell, "bash": shell, "dash": shell, "zsh": shell, "ksh": shell,
	"rscript": {script: "-e"},
	"julia":   {valued: "-t --threads -p --procs -J --sysimage -L --load", script: "-e -E"},
	"node":    {valued: "-r --require --import --loader", script: "-e -p --eval"},
	"perl":    {valued: "-I", script: "-e -E -ne -pe -lne"},
	"ruby":    {valued: "-I -r", script: "-e"},
	"java":    {valued: "-cp -classpath --class-path -p --module-path --add-opens"},
	"go":      {verb: "run", valued: "-C -tags -ldflags -gcflags -mod -exec"},

	"uv":    {verb: "run", valued: uvValued},
	"uvx":   {valued: uvValued},
	"conda": conda, "mamba": conda, "micromamba": conda,
	"pixi":   {verb: "run", valued: "-e --environment --manifest-path"},
	"poetry": {verb: "run", valued: "-C --directory -P --project"},
	"pdm":    {verb: "run", valued: "-p --project --venv"},
	"pipenv": {verb: "run"},
	"hatch":  {verb: "run", valued: "-e --env"},

	"env":     {valued: "-u --unset -C --chdir", script: "-S --split-string"},
	"nice":    {valued: "-n --adjustment"},
	"ionice":  {valued: "-c -n --class --classdata"},
	"nohup":   {},
	"setsid":  {},
	"time":    {valued: "-f --format -o --output"},
	"timeout": {valued: "-k --kill-after -s --signal", operands: 1},
	"stdbuf":  {valued: "-i -o -e"},
	"taskset": {operands: 1},
	"numactl": {valued: "-C -N -m -i -p --physcpubind --cpunodebind --membind --interleave"},

	"torchrun": torchrun, "torch.distributed.run": torchrun, "torch.distributed.launch": torchrun,
	"accelerate": {verb: "launch", switches: "-m --module -q --quiet --cpu --multi_gpu --multi-gpu --tpu --debug " +
		"--use_* --use-* --no_python --no-python --same_network --enable_cpu_affinity"},
	"deepspeed": {switches: "--module --no_python --no_local_rank --no_ssh* --force_multi --save_pid --bind_cores_to_rank"},
	"mpirun":    mpi, "mpiexec": mpi,
	"srun": {switches: "-l --label -u --unbuffered -v --verbose -Q --quiet -K -O --overcommit --overlap --exact --exclusive --pty"},
}

// launched returns the command that args start in turn. ok is false unless
// args[0] is a launcher, and rest is empty if it starts no plain command.
func launched(args []string) (rest []string, ok bool) {
	name := programName(args[0])
	l, ok := launchers[name]
	if !ok {
		return nil, false
	}
	verb, operands := l.verb, l.operands
	for rest = args[1:]; len(rest) > 0; rest = rest[1:] {
		switch word := rest[0]; {
		case matches(word, l.script):
			return nil, true
		case name == "python" && len(word) > 2 && matches(word, "-m* -c*"): // -mpackage
			return append([]string{word[2:]}, rest[1:]...), true
		case word == "-" && name != "env": // the program is on standard input
			return rest, true
		case strings.HasPrefix(word, "-"):
			if l.takesValue(word) && len(rest) > 1 {
				rest = rest[1:]
			}
		case name == "env" && strings.Contains(word, "="):
		case verb != "" && word != verb:
			return nil, false
		case verb != "":
			verb = ""
		case operands > 0:
			operands--
		default:
			return rest, true
		}
	}
	return nil, true
}

func (l launcher) takesValue(option string) bool {
	if l.switches == "" {
		return matches(option, l.valued)
	}
	isJoined := strings.Contains(option, "=") || !strings.HasPrefix(option, "--") && len(option) > 2 // -N2
	return option != "--" && !isJoined && !matches(option, l.switches)
}
