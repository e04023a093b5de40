package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A session runs commands in one folder with one environment.
type session struct {
	programs map[string]string
	dir      string
	env      []string
}

// inherited leaves out the user's keys, proxies and tool settings, so that a
// tool reaches nothing but the benchmark's own server.
func inherited() (env []string) {
	for _, name := range []string{"PATH", "PATHEXT", "SYSTEMROOT", "TMPDIR", "TEMP", "TMP", "GOMAXPROCS"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func environment(t *tool, home, endpoint string) []string {
	env := append(inherited(), "AWS_EC2_METADATA_DISABLED=true", "USER=bench")
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} {
		env = append(env, name+"="+home)
	}
	if endpoint != "" {
		env = append(env, "AWS_ENDPOINT_URL="+endpoint, "AWS_REGION="+region, "AWS_DEFAULT_REGION="+region,
			"AWS_ACCESS_KEY_ID="+accessKey, "AWS_SECRET_ACCESS_KEY="+secretKey)
	}
	fill := strings.NewReplacer("{home}", home, "{endpoint}", endpoint)
	for _, setting := range t.env {
		if endpoint != "" || !strings.Contains(setting, "{endpoint}") {
			env = append(env, fill.Replace(setting))
		}
	}
	return env
}

func (s session) command(ctx context.Context, line string) *exec.Cmd {
	args := strings.Fields(line)
	cmd := exec.CommandContext(ctx, cmp.Or(s.programs[args[0]], args[0]), args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, s.env, 10*time.Second
	return cmd
}

// measure runs a script and returns its time, CPU time and peak memory.
func (s session) measure(ctx context.Context, commands script) (total sample, err error) {
	forgetPeakMemory()
	for _, line := range commands {
		var output bytes.Buffer
		cmd := s.command(ctx, line)
		cmd.Stdout, cmd.Stderr = &output, &output
		start := time.Now()
		if err := cmd.Run(); err != nil {
			return sample{}, fmt.Errorf("%s: %w\n%s", line, err, tail(output.Bytes()))
		}
		total = total.then(sample{
			Seconds:    time.Since(start).Seconds(),
			CPUSeconds: (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(),
			PeakBytes:  peakMemory(cmd.ProcessState),
		})
	}
	return total, nil
}

func tail(output []byte) []byte { return bytes.TrimSpace(output[max(0, len(output)-2*kib):]) }
