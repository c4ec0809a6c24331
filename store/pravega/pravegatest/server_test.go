package pravegatest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const roleVariable = "REEL_TEST_DIE_AFTER_STARTING"

func TestServersStayOnLoopbackAndEndWithTheirStarter(t *testing.T) {
	if script := os.Getenv(roleVariable); script != "" {
		startThenDie(t, script)
	}
	for _, script := range []string{"standalone.sh", "cluster.sh"} {
		child := exec.Command(os.Args[0], "-test.run", t.Name())
		child.Env = append(os.Environ(), roleVariable+"="+script)
		output, err := child.Output()
		require.ErrorContains(t, err, "killed", string(output))
		fields := strings.Fields(string(output))
		folder, addresses := fields[0], fields[1:]
		require.GreaterOrEqual(t, len(addresses), 3)
		for _, address := range addresses {
			require.True(t, strings.HasPrefix(address, "127.0.0.1:"), "%s listens on %s", script, address)
		}
		require.Eventually(t, func() bool {
			conn, err := net.Dial("tcp", addresses[0])
			if err == nil {
				conn.Close()
			}
			_, missing := os.Stat(folder)
			return err != nil && missing != nil
		}, time.Minute, 50*time.Millisecond)
	}
}

// startThenDie prints the server's folder and the addresses that its processes listen on.
func startThenDie(t *testing.T, script string) {
	server, err := Start(script, nil, quickStart)
	require.NoError(t, err)
	fmt.Println(server.dir)
	listeners, err := exec.Command("ss", "--listening", "--tcp", "--numeric", "--processes", "--no-header").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(listeners)) {
		_, rest, _ := strings.Cut(line, "pid=")
		pid, _, _ := strings.Cut(rest, ",")
		if folder, _ := os.Readlink(filepath.Join("/proc", pid, "cwd")); folder == server.dir {
			fmt.Println(strings.Fields(line)[3])
		}
	}
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
}
