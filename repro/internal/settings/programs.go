package settings

import (
	"slices"
	"strings"
)

// handoffs holds, by program, the runs of subcommands that send work elsewhere.
// A program with none always does.
var handoffs = map[string][]string{
	"sbatch": nil, "srun": nil, "salloc": nil, "qsub": nil, "qrsh": nil, "bsub": nil, "jsrun": nil, "aprun": nil,
	"condor_submit": nil, "oarsub": nil, "ssh": nil, "pdsh": nil, "spark-submit": nil, "systemd-run": nil,

	"docker": containerVerbs, "podman": containerVerbs, "nerdctl": containerVerbs,
	"docker-compose": containerVerbs, "podman-compose": containerVerbs,
	"kubectl": kubernetesVerbs, "oc": kubernetesVerbs,

	"argo":       {"submit"},
	"ray":        {"job submit", "submit", "exec"},
	"sky":        {"launch", "exec"},
	"modal":      {"run", "deploy"},
	"flux":       {"run", "submit", "batch"},
	"databricks": {"jobs submit", "jobs run-now", "bundle run"},
	"gcloud":     {"jobs submit", "custom-jobs create", "compute ssh"},
	"aws":        {"batch submit-job", "sagemaker create-training-job", "sagemaker create-processing-job"},
	"az":         {"ml job create"},
}

var (
	containerVerbs  = []string{"run", "exec", "start", "build", "up"}
	kubernetesVerbs = []string{"run", "exec", "apply", "create"}
)

// Handoff returns the name of the tool, such as "sbatch" or "ray job submit",
// if a process hands work to somewhere that tracing cannot see, and otherwise
// "". program is the file executed, and args start with its argv[0].
func Handoff(program string, args []string) string {
	name := programName(program)
	if len(args) > 0 {
		if rest, _ := launched(append([]string{program}, args[1:]...)); name == "python" && len(rest) > 0 {
			name, args = programName(rest[0]), rest // a tool written in Python
		}
		args = args[1:]
	}
	verbs, ok := handoffs[name]
	if !ok || onlyAsks(name, args) {
		return ""
	}
	if verbs == nil {
		return name
	}
	words := slices.DeleteFunc(slices.Clone(args), func(word string) bool { return strings.HasPrefix(word, "-") })
	line := " " + strings.Join(words, " ") + " "
	for _, verb := range verbs {
		if !strings.Contains(line, " "+verb+" ") {
			continue
		}
		if strings.Contains(verb, " ") {
			return name + " " + verb
		}
		return name
	}
	return ""
}

// onlyAsks reports whether a tool only prints something, or fetches for git.
// After the first option, --help may belong to the command that it hands off.
func onlyAsks(name string, args []string) bool {
	if len(args) == 0 {
		return name == "ssh" // a scheduler reads its job from standard input
	}
	if name == "ssh" && (matches(args[0], "-G -Q -O") || matches(args[len(args)-1], "git-upload-pack* git-receive-pack*")) {
		return true
	}
	return len(args) <= 2 && matches(args[len(args)-1], "--help --usage") ||
		len(args) == 1 && matches(args[0], "--version -version -V -h -help") ||
		matches(args[0], "help --test-only")
}

// untraceable programs attach to a process, which can have only one tracer, or
// gain privileges, which no_new_privs forbids.
const untraceable = "gdb gdbserver cuda-gdb rocgdb rust-gdb lldb lldb-* rust-lldb strace ltrace dlv rr py-spy proot " +
	"sudo su doas pkexec newgrp sg singularity apptainer podman buildah enroot firejail"

// Debugger returns the name of the program in a command that cannot run under
// ptrace with no_new_privs, or "". It looks through launchers such as env and
// uv run, and at the first word of each command in a shell's -c script.
func Debugger(args []string) string {
	for len(args) > 0 {
		name := programName(args[0])
		if matches(name, untraceable) {
			return name
		}
		if launchers[name] == shell {
			at := slices.IndexFunc(args, func(word string) bool { return matches(word, shell.script) })
			if at > 0 && at+1 < len(args) {
				return debuggerInScript(args[at+1])
			}
		}
		args, _ = launched(args)
	}
	return ""
}

func debuggerInScript(script string) string {
	for command := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune(";&|\n", r) }) {
		words := slices.DeleteFunc(strings.Fields(command), func(word string) bool { return word == "exec" })
		if name := Debugger(append([]string{"env"}, words...)); name != "" { // env steps over A=B
			return name
		}
	}
	return ""
}
