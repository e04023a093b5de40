package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const mainPackage = "./cmd/lineal"

// A toolchain is the go command, in one module.
type toolchain struct{ root, goroot, goVersion string }

func findToolchain(ctx context.Context, dir string) (toolchain, error) {
	out, err := output(ctx, dir, nil, "go", "env", "GOMOD", "GOROOT", "GOVERSION")
	if err != nil {
		return toolchain{}, err
	}
	values := strings.Split(string(out), "\n")
	root := filepath.Dir(values[0])
	if _, err := os.Stat(filepath.Join(root, mainPackage)); err != nil {
		return toolchain{}, errors.New("this folder is not in lineal's source; run it from there")
	}
	return toolchain{root: root, goroot: values[1], goVersion: values[2]}, nil
}

// buildEnv overrides each setting of the user's that would change the program.
func buildEnv(t target) []string {
	return []string{
		"GOOS=" + t.os, "GOARCH=" + t.arch, "GOAMD64=v1", "GOARM64=v8.0", "CGO_ENABLED=0",
		"GOFLAGS=-trimpath -buildvcs=false -mod=readonly", "GOWORK=off", "GOFIPS140=off", "GOEXPERIMENT=",
	}
}

func (g toolchain) run(ctx context.Context, t target, args ...string) ([]byte, error) {
	return output(ctx, g.root, buildEnv(t), "go", args...)
}

// A builder builds each target's program once.
type builder struct {
	toolchain
	version version
	stamp   bool // with the commit
	scratch string
}

func (b *builder) build(ctx context.Context, t target) (string, error) {
	path := filepath.Join(b.scratch, t.os+"_"+t.arch, t.programName())
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	_, err := b.run(ctx, t, "build", "-o", path, fmt.Sprint("-buildvcs=", b.stamp), "-ldflags", "-s -w -X main.release="+b.version.String(), mainPackage)
	return path, err
}

func (b *builder) program(ctx context.Context, t target) ([]byte, error) {
	path, err := b.build(ctx, t)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// A shell has a completion script, which is named as the shell looks for it.
type shell struct{ name, script, debianFolder string }

var shells = []shell{
	{"bash", "lineal", "usr/share/bash-completion/completions"},
	{"zsh", "_lineal", "usr/share/zsh/vendor-completions"},
	{"fish", "lineal.fish", "usr/share/fish/vendor_completions.d"},
	{"powershell", "lineal.ps1", "usr/share/lineal"},
}

// generate has this machine's lineal write the man page and the completion scripts.
func (b *builder) generate(ctx context.Context) (manPage []byte, completions map[string][]byte, err error) {
	program, err := b.build(ctx, target{runtime.GOOS, runtime.GOARCH})
	if err != nil {
		return nil, nil, err
	}
	completions = map[string][]byte{}
	for _, s := range shells {
		if completions[s.name], err = output(ctx, b.scratch, nil, program, "completion", s.name); err != nil {
			return nil, nil, err
		}
	}
	manPage, err = output(ctx, b.scratch, nil, program, "help", "--man")
	return manPage, completions, err
}

// output runs a program in dir, with more variables. Its error has what the program said.
func output(ctx context.Context, dir string, env []string, program string, args ...string) ([]byte, error) {
	var said bytes.Buffer
	c := exec.CommandContext(ctx, program, args...)
	c.Dir, c.Stderr = dir, &said
	c.Env = append(c.Environ(), env...)
	out, err := c.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, bytes.TrimSpace(said.Bytes()))
	}
	return out, nil
}
