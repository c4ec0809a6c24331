package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// stopGrace is how long a command has to flush before it is killed.
	stopGrace   = 10 * time.Second
	urgentGrace = time.Second
	longestLine = 16 << 10
)

// ErrUrgent, as the cause of a context's end, gives the command only a moment to stop.
var ErrUrgent = errors.New("another node may be about to start it")

// runOnce returns why the command ended, or nil if it succeeded.
func (p *Pipeline) runOnce(ctx context.Context) error {
	// The signal for a parent's death follows the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	output := &lineWriter{config: &p.config}
	command := exec.Command(p.config.Command[0], p.config.Command[1:]...)
	command.Env, command.Stdout, command.Stderr, command.WaitDelay = []string{}, output, output, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	address, probeEnv, err := p.config.Probe.prepare()
	if err != nil {
		return err
	}
	for name, value := range p.config.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	command.Env = append(command.Env, probeEnv...)
	if err := command.Start(); err != nil {
		return errors.New(p.config.Mask("cannot start the command: " + err.Error()))
	}
	pid := command.Process.Pid
	p.config.Logger.Info("started", "pid", pid)
	p.update(func(s *Status) { s.PID = pid })

	probeErr := p.watch(ctx, pid, address)
	err = command.Wait()
	output.endLine()
	switch {
	case probeErr != nil:
		return errors.New(p.config.Mask(probeErr.Error())) // it quotes the command's reply
	case command.ProcessState.Success():
		return nil
	case output.telling == "":
		return fmt.Errorf("the command failed (%w)", err)
	}
	return fmt.Errorf("the command failed (%w): %.300s", err, output.telling)
}

// watch ends the process if ctx or the probe says so, and its children in any case.
// It leaves the process unreaped, so that its number cannot pass to another meanwhile.
func (p *Pipeline) watch(ctx context.Context, pid int, probeAddress string) (probeErr error) {
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		for errors.Is(unix.Waitid(unix.P_PID, pid, nil, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
			continue
		}
	}()
	watching, stopWatching := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		healthy := func() { p.update(func(s *Status) { s.State, s.Reason = Running, "" }) }
		probeErr = p.config.Probe.watch(watching, probeAddress, healthy)
		stopWatching(nil)
	})
	select {
	case <-exited:
	case <-watching.Done():
		_ = syscall.Kill(-pid, stopSignal(p.config.Command[0])) // it may have just ended
		grace := stopGrace
		if errors.Is(context.Cause(ctx), ErrUrgent) {
			grace = urgentGrace
		}
		select {
		case <-exited:
		case <-time.After(grace):
			p.config.Logger.Warn("the command did not stop when asked, and is killed")
		}
	}
	stopWatching(nil)
	watcher.Wait()
	_ = syscall.Kill(-pid, syscall.SIGKILL) // the group may be empty
	return probeErr
}

// stopSignal is the one on which the program stops in good order.
func stopSignal(program string) syscall.Signal {
	if strings.HasPrefix(filepath.Base(program), "gst-launch") {
		return syscall.SIGINT
	}
	return syscall.SIGTERM
}

// lineWriter splits output into lines, and remembers the one most likely to explain a failure.
type lineWriter struct {
	config   *Config
	line     []byte
	telling  string
	sawError bool
}

func (w *lineWriter) Write(output []byte) (int, error) {
	for rest := output; len(rest) > 0; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			end = len(rest)
		}
		w.line = append(w.line, rest[:min(end, longestLine-len(w.line))]...)
		if end < len(rest) {
			w.endLine()
		}
		rest = rest[min(end+1, len(rest)):]
	}
	return len(output), nil
}

func (w *lineWriter) endLine() {
	line := w.config.Mask(string(w.line))
	if w.line = w.line[:0]; strings.TrimSpace(line) == "" {
		return
	}
	w.config.Output(line)
	// gst-launch names the cause in its first ERROR, and ends with "Freeing pipeline".
	if !w.sawError {
		w.telling, w.sawError = strings.ToValidUTF8(line, "?"), strings.HasPrefix(line, "ERROR") || strings.HasPrefix(line, "WARNING: erroneous")
	}
}
