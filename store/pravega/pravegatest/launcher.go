package pravegatest

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// guard runs a launcher in a process group of its own. When the launcher ends,
// or the guard's input does because its parent died, it kills the group and
// removes the folder $0.
const guard = `
set -m
"$@" </dev/null &
group=$!
set +m
{ read -r; kill -KILL -- -$group; } <&0 >/dev/null 2>&1 &
watcher=$!
wait $group
kill -KILL -- -$group $watcher 2>/dev/null
for _ in 1 2 3; do rm -rf -- "$0" && break; sleep 1; done`

// launcher is a running script from deploy/pravega.
type launcher struct {
	dir      string
	lifeline io.Closer
	log      *os.File // already unlinked
	exited   chan struct{}
}

// Script returns the path of a file in deploy/pravega.
func Script(name string) string {
	_, source, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(source), "../../../deploy/pravega", name)
}

func launch(script string, args, env []string) (*launcher, error) {
	port, err := freePorts(5)
	if err != nil {
		return nil, err
	}
	l := &launcher{exited: make(chan struct{})}
	if l.dir, err = os.MkdirTemp("", "pravegatest"); err != nil {
		return nil, err
	}
	if l.log, err = os.Create(l.path("log")); err != nil {
		return nil, err
	}
	if err := os.Remove(l.log.Name()); err != nil {
		return nil, err
	}
	cmd := exec.Command("bash", append([]string{"-c", guard, l.dir, Script(script), "--port", strconv.Itoa(port), "--dir", l.dir}, args...)...)
	cmd.Env = append(append(os.Environ(), "TMPDIR="+l.dir), env...)
	cmd.Stdout, cmd.Stderr = l.log, l.log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // An interrupt must not end the guard before its work is done.
	if l.lifeline, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // The log says why it ended.
		close(l.exited)
	}()
	return l, nil
}

// freePorts finds a run of ports. They lie below those that the kernel hands
// out, so that no outgoing connection takes one while a server is starting.
func freePorts(count int) (int, error) {
	for range 100 {
		first, free := 12000+count*rand.N(20000/count), 0
		for ; free < count; free++ {
			listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(first+free))
			if err != nil {
				break
			}
			listener.Close()
		}
		if free == count {
			return first, nil
		}
	}
	return 0, errors.New("no free ports for Pravega")
}

func (l *launcher) path(name string) string { return filepath.Join(l.dir, name) }

// await repeats check until it succeeds.
func (l *launcher) await(check func() error) error {
	for limit := time.After(startLimit); ; {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-limit:
			return fmt.Errorf("gave up waiting for Pravega: %w\n%s", err, l.Log())
		case <-l.exited:
			return fmt.Errorf("the Pravega launcher ended ('make test' installs what it needs):\n%s", l.Log())
		}
	}
}

// Log returns the end of what the servers have printed.
func (l *launcher) Log() string {
	const most = 8 << 10
	info, err := l.log.Stat()
	if err != nil {
		return err.Error()
	}
	text := make([]byte, most)
	n, _ := l.log.ReadAt(text, max(info.Size()-most, 0))
	return string(text[:n])
}

// Stop kills the servers and removes their files.
func (l *launcher) Stop() {
	l.lifeline.Close()
	<-l.exited
}
