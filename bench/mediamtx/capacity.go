package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"sort"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
)

var (
	ladder = []int{100, 150, 200, 250, 300, 350, 400, 450, 500, 600, 700, 800, 900, 1000, 1200}
	// losses is how each of the two logs frames that it dropped.
	losses = regexp.MustCompile(`too slow|lost|discard|overflow`)
)

func pin(t *testing.T, pid int, cores string) {
	// A thread that ends meanwhile makes taskset fail.
	reeltest.Eventually(t, "taskset", func() bool {
		return exec.Command(reeltest.Tool(t, "taskset"), "--all-tasks", "--cpu-list", "--pid", cores, fmt.Sprint(pid)).Run() == nil
	})
}

// capacity bisects for the most cameras that each holds on one core, while the cameras have the others.
func capacity(t *testing.T) {
	require.Greater(t, runtime.NumCPU(), 1)
	s, last := fullHD(t), runtime.NumCPU()-1
	pin(t, os.Getpid(), fmt.Sprint("0-", last-1))
	defer pin(t, os.Getpid(), fmt.Sprint("0-", last))
	var most pair
	for peer := range starters {
		tooMany := sort.Search(len(ladder), func(i int) bool { return !s.holds(t, peer, ladder[i], last) })
		require.Positive(t, tooMany)
		most[peer] = float64(ladder[tooMany-1])
	}
	more("Cameras held on one core without a lost frame", most, 2.5)
}

// holds wants the cameras' full rate stored, with no loss logged and no session renewed.
// On a full core a backlog could be growing, which a short run would not show.
func (s scene) holds(t *testing.T, peer, cameras, core int) (held bool) {
	t.Run("", func(t *testing.T) {
		syscall.Sync()
		j := s.job(cameras)
		sessions := func() (total int) {
			for _, url := range j.cameras {
				ledger, _ := s.Ledger(url) // a camera that nobody has asked for has none
				total += ledger.Sessions
			}
			return total
		}
		p := starters[peer](t, j)
		pin(t, p.Process.Process.Pid, fmt.Sprint(core))
		time.Sleep(2 * warmUp)
		before := sessions()
		c := s.measure(t, p, cameras)
		lost := len(losses.FindAllString(p.Stdout()+p.Stderr(), -1)) + sessions() - before
		percent := c.cpu * float64(cameras) / 10
		held = c.stored >= 0.99 && lost == 0 && percent < 95
		fmt.Printf("%s, %d cameras: %.0f%% of the core, %.1f%% stored, %d losses\n", p.name, cameras, percent, 100*c.stored, lost)
	})
	return held
}
