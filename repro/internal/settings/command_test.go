package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// words splits a command at its spaces. A "~" stands for a space within a word.
func words(command string) []string {
	args := strings.Fields(command)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "~", " ")
	}
	return args
}

func TestOptions(t *testing.T) {
	for command, want := range map[string]string{
		"./train --lr 0.1 --batch-size=32 -j 4 --fast":          "batch-size=32 fast=true j=4 lr=0.1",
		"./train lr=0.1 +model.depth=3 ++db/pool=big note=":     "db/pool=big lr=0.1 model.depth=3 note=",
		"./train --shift -0.5 --low -1e-3 --cap -inf --out -":   "cap=-inf low=-1e-3 out=- shift=-0.5",
		"./train --tag a --tag=b --layers 64 32 data.csv":       "layers=64,32 tag=a,b",
		"./train --multirun lr=1,2 --dry -- --x 1":              "dry=true lr=1,2 multirun=true x=1",
		"./train data/day=1/a.csv --from s3://b/day=1 a~b=c -5": "from=s3://b/day=1",

		"/usr/bin/python3.12 -u -W ignore train.py --lr 1":                     "lr=1",
		`C:\py\python.exe -X utf8 -m pkg.train --lr 1`:                         "lr=1",
		"python -mpkg --lr 1":                                                  "lr=1",
		"python -c x=1 --lr 1":                                                 "lr=1",
		"python - --lr 1":                                                      "lr=1",
		"uv --quiet run --with numpy --frozen python -u train.py --lr 1":       "lr=1",
		"conda run -n ml --no-capture-output python train.py --lr 1":           "lr=1",
		"torchrun --standalone --nproc_per_node 2 --nnodes=1 train.py --lr 1":  "lr=1",
		"python -m torch.distributed.run --nproc-per-node 2 train.py --lr 1":   "lr=1",
		"accelerate launch --multi_gpu --num_processes 2 train.py --lr 1":      "lr=1",
		"env -u X A=B timeout -s INT 5m nice -n 5 bash -e train.sh --lr 1":     "lr=1",
		"srun -N2 --gres gpu:1 --pty Rscript --vanilla train.R --lr 1":         "lr=1",
		"conda env export --name ml":                                           "name=ml",
		"sh -c python~train.py~--lr~1 --x":                                     "",
		"bash -euo pipefail -c a=1":                                            "",
		"python -W":                                                            "",
		"python train.py --long " + strings.Repeat("x", 257) + " --bytes \xff": "",
		"": "",
	} {
		options := Options(words(command))
		var got []string
		for _, name := range slices.Sorted(maps.Keys(options)) {
			got = append(got, name+"="+options[name])
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("Options(%s) = %q, want %s", command, got, want)
		}
	}
}

func TestOptionsKeepsTheFirstHundred(t *testing.T) {
	args := []string{"train"}
	for i := range 500 {
		args = append(args, fmt.Sprintf("--o%d=1", i))
	}
	if got := Options(args); len(got) != 100 || got["o99"] != "1" {
		t.Errorf("got %d options, and o99=%s", len(got), got["o99"])
	}
}

func TestHandoff(t *testing.T) {
	for want, commands := range map[string][]string{
		"sbatch":         {"sbatch", "/usr/bin/sbatch -N 2 job.sh"},
		"srun":           {"srun python train.py --help"},
		"ssh":            {"ssh host train --version"},
		"docker":         {"docker run image", "docker --context x compose up", "docker container exec c ls"},
		"kubectl":        {"kubectl -n ml apply -f job.yaml"},
		"ray job submit": {"ray job submit -- python a.py", "python3 /env/bin/ray job submit"},
		"spark-submit":   {"spark-submit job.py"},
		"": {
			"docker", "docker --version", "docker ps", "docker run --help", "docker help run", "ssh", "ssh -V",
			"ssh -G host", "ssh git@host git-upload-pack~'r.git'", "sbatch --version", "sbatch --test-only job.sh",
			"kubectl get pods", "ray job list", "aws s3 ls", "python", "python ssh.py", "echo sbatch",
		},
	} {
		for _, command := range commands {
			if args := words(command); Handoff(args[0], args) != want {
				t.Errorf("Handoff(%s) = %q, want %q", command, Handoff(args[0], args), want)
			}
		}
	}
	if got := Handoff("qsub", nil); got != "qsub" {
		t.Errorf("with no arguments: %q", got)
	}
}

func TestDebugger(t *testing.T) {
	for want, commands := range map[string][]string{
		"gdb":       {"gdb --args python a.py", "env A=B /usr/bin/gdb a.out"},
		"py-spy":    {"uv run --with py-spy py-spy record -- python a.py"},
		"sudo":      {"sudo make", "bash -c cd~x~&&~A=B~exec~sudo~make"},
		"apptainer": {"apptainer exec image.sif python a.py"},
		"":          {"", "python -m pdb a.py", "python a.py --tool gdb", "uv run --with py-spy a.py", "sh -c echo~sudo", "sh -c"},
	} {
		for _, command := range commands {
			if got := Debugger(words(command)); got != want {
				t.Errorf("Debugger(%s) = %q, want %q", command, got, want)
			}
		}
	}
}
