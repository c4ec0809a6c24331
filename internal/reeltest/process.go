// Package reeltest runs the real reel binary and real media tools for tests and benchmarks.
package reeltest

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait for something that should happen, on however busy a machine.
const Patience = 90 * time.Second

// Root is the repository's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Build builds reel, once per process. The go command leaves a binary that is up to date alone.
var Build = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(Root(), "bin", "reel")
	build := exec.Command("flock", filepath.Join(Root(), "cmd"), "go", "build", "-o", binary, "./cmd/reel")
	build.Dir, build.Env = Root(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building reel: %w\n%s", err, output)
	}
	return binary, nil
})

// FindTool looks among the tools that make installs, and then on the PATH.
func FindTool(name string) (string, error) {
	path, err := exec.LookPath(filepath.Join(Root(), ".tools", "bin", name))
	if err != nil {
		if path, err = exec.LookPath(name); err != nil {
			return "", fmt.Errorf("%s is missing: make test installs it", name)
		}
	}
	return path, nil
}

// Tool is FindTool that fails the test.
func Tool(t testing.TB, name string) string {
	path, err := FindTool(name)
	require.NoError(t, err)
	return path
}

// Reel prepares a reel command. It sees env, a data directory of its own, and none of Reel's variables from outside.
func Reel(t testing.TB, env []string, args ...string) *exec.Cmd {
	binary, err := Build()
	require.NoError(t, err)
	command := exec.Command(binary, args...)
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, env...)
	return command
}

// Process is a running program and what it has printed.
type Process struct {
	*exec.Cmd
	stdout, stderr lockedBuffer
	exited         chan struct{}
}

type lockedBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}

// Launch starts a program that dies with this one.
func Launch(command *exec.Cmd) (*Process, error) {
	p := &Process{Cmd: command, exited: make(chan struct{})}
	command.Stdout, command.Stderr, command.WaitDelay = &p.stdout, &p.stderr, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	started := make(chan error)
	go func() {
		// The death signal follows the thread that started the child.
		runtime.LockOSThread()
		defer close(p.exited)
		err := command.Start()
		if started <- err; err == nil {
			_ = command.Wait() // ProcessState has the outcome
		}
	}()
	return p, <-started
}

// Start is Launch for a test: the program is killed when that ends, and its output shown if it failed.
func Start(t testing.TB, command *exec.Cmd) *Process {
	p, err := Launch(command)
	require.NoError(t, err)
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			output := p.Stderr()
			t.Logf("%s printed:\n%s", strings.Join(command.Args, " "), output[max(0, len(output)-4000):])
		}
	})
	return p
}

// Run runs a program to its end, which may be a failure.
func Run(t testing.TB, command *exec.Cmd) *Process {
	p := Start(t, command)
	p.AwaitExit(t)
	return p
}

// Output runs a program that must succeed, and returns its standard output.
func Output(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	p := Run(t, command)
	require.Zero(t, p.ProcessState.ExitCode(), "%s: %s", command.Args, p.Stderr())
	return p.Stdout()
}

// Stdout is what has been printed there so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr is what has been printed there so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Await waits until the output matches a regular expression, and returns the submatches.
func (p *Process) Await(t testing.TB, pattern string) []string {
	t.Helper()
	expression := regexp.MustCompile(pattern)
	for deadline, exited := time.Now().Add(Patience), false; ; {
		if match := expression.FindStringSubmatch(p.Stdout() + p.Stderr()); match != nil {
			return match
		}
		require.False(t, exited || time.Now().After(deadline), "%s never printed %q", p.Args, pattern)
		select {
		case <-p.exited:
			exited = true
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Exited is closed once the program has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// AwaitExit returns the exit status.
func (p *Process) AwaitExit(t testing.TB) int {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		require.FailNow(t, "still running", "%s", p.Args)
	}
	return p.ProcessState.ExitCode()
}

// Stop sends SIGTERM, and expects success.
func (p *Process) Stop(t testing.TB) {
	t.Helper()
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	require.Zero(t, p.AwaitExit(t), p.Stderr())
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() {
	_ = p.Process.Kill() // it may have ended already
	<-p.exited
}

// FreeAddress is a loopback address at which nothing listens.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// Eventually waits for a condition. Unlike testify's, it checks on the test's own goroutine.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waited in vain for %s", what)
	}
}
