package aws

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// processTimeout leaves time to approve a login in a browser.
const processTimeout = 2 * time.Minute

// fromProcess runs a credential_process. Errors repeat neither its arguments
// nor its output, since both can hold secrets.
func fromProcess(ctx context.Context, command string) (Keys, error) {
	args, err := splitCommand(command)
	if err != nil {
		return Keys{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, processTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, expandHome(args[0]), args[1:]...)
	cmd.Stderr = os.Stderr
	// A helper may leave an agent running that holds its output open.
	cmd.WaitDelay = 200 * time.Millisecond
	output, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		// Not wrapped: the helper's exit status is not the caller's.
		return Keys{}, fmt.Errorf("credential_process %s: %s", args[0], cmp.Or(ctx.Err(), err).Error())
	}
	var reply struct {
		Version int
		Keys
	}
	if json.Unmarshal(output, &reply) != nil || reply.Version != 1 || reply.ID == "" || reply.Secret == "" {
		return Keys{}, fmt.Errorf("credential_process %s did not print JSON with Version 1, AccessKeyId and SecretAccessKey", args[0])
	}
	return reply.Keys, nil
}

// splitCommand splits at spaces outside quotes. As in the AWS CLI, no shell runs.
func splitCommand(command string) (args []string, err error) {
	var (
		word            strings.Builder
		quote           rune
		inWord, escaped bool
	)
	for _, r := range command + " " {
		switch {
		case escaped:
			if quote == '"' && r != '"' && r != '\\' {
				word.WriteByte('\\')
			}
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote != '\'' && runtime.GOOS != "windows":
			escaped, inWord = true, true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, inWord = r, true
		case quote == 0 && (r == ' ' || r == '\t'):
			if inWord {
				args = append(args, word.String())
			}
			word.Reset()
			inWord = false
		default:
			word.WriteRune(r)
			inWord = true
		}
	}
	if inWord || len(args) == 0 {
		return nil, errors.New("credential_process has an unfinished quote")
	}
	return args, nil
}
