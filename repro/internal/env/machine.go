package env

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"lineal/repro/internal/regular"
)

// A Machine is the hardware and kernel that a command ran on. It can change a
// result, but is no part of an environment's id.
type Machine struct {
	CPU    string   `json:"cpu,omitempty"`
	Cores  int      `json:"cores,omitempty"`  // logical CPUs that the process may use
	GPUs   []string `json:"gpus,omitempty"`   // the model of each NVIDIA GPU, sorted
	Driver string   `json:"driver,omitempty"` // the version of their driver
	Kernel string   `json:"kernel,omitempty"`
}

// Summary is one line, such as "AMD EPYC, 16 cores, 2 x NVIDIA H100, driver 550.54".
func (m Machine) Summary() string {
	var cores string
	if m.Cores > 0 {
		cores = count(m.Cores, "core")
	}
	return join(", ", m.CPU, cores, m.describeGPUs(), labelled("driver ", m.Driver))
}

func (m Machine) describeGPUs() string {
	counts := map[string]int{}
	for _, model := range m.GPUs {
		counts[model]++
	}
	models := slices.Compact(slices.Sorted(slices.Values(m.GPUs)))
	for i, model := range models {
		if counts[model] > 1 {
			models[i] = fmt.Sprintf("%d x %s", counts[model], model)
		}
	}
	return strings.Join(models, ", ")
}

func readMachine(ctx context.Context, g *gaps) Machine {
	m := Machine{Cores: runtime.NumCPU()}
	if m.CPU, m.Kernel = readCPUAndKernel(); m.CPU == "" {
		g.add("The CPU model", errors.New("the system does not name it"))
	}
	if m.GPUs, m.Driver = gpusFromDriver("/"); m.GPUs == nil {
		var err error
		if m.GPUs, m.Driver, err = gpusFromTool(ctx); err != nil {
			g.add("The GPUs", fmt.Errorf("nvidia-smi: %w", err))
		}
	}
	if text := readText("/sys/class/kfd/kfd/topology/generation_id"); text != "" {
		g.add("The AMD GPUs", errors.New("only NVIDIA GPUs are read"))
	}
	slices.Sort(m.GPUs)
	return m
}

// gpusFromDriver reads the Linux driver's files under root, which is far
// quicker than nvidia-smi. It returns nothing unless they tell everything.
func gpusFromDriver(root string) (models []string, driver string) {
	driver = readText(filepath.Join(root, "sys/module/nvidia/version"))
	files, err := filepath.Glob(filepath.Join(root, "proc/driver/nvidia/gpus/*/information"))
	if driver == "" || err != nil {
		return nil, ""
	}
	for _, file := range files {
		model := field(readText(file), ":", "Model")
		if model == "" || model == "Unknown" {
			return nil, ""
		}
		models = append(models, model)
	}
	return models, driver
}

func gpusFromTool(ctx context.Context) (models []string, driver string, err error) {
	out, err := ask(ctx, "", nil, "nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, "", nil
	}
	if err != nil {
		return nil, "", err
	}
	for line := range strings.Lines(out) {
		if model, version, ok := strings.Cut(strings.TrimSpace(line), ", "); ok {
			models, driver = append(models, model), version
		}
	}
	return models, driver, nil
}

// readText returns the start of a system file, or "" if it cannot be read.
func readText(path string) string {
	data, _ := regular.Head(path, maxMetadata)
	return strings.TrimSpace(string(data))
}

// field returns the value on the first line of text that has the given key.
func field(text, separator, key string) string {
	for line := range strings.Lines(text) {
		if name, value, _ := strings.Cut(line, separator); strings.TrimSpace(name) == key {
			return strings.Trim(strings.Join(strings.Fields(value), " "), `"'`)
		}
	}
	return ""
}
