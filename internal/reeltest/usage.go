package reeltest

import (
	"errors"
	"time"

	"github.com/prometheus/procfs"
)

// Usage is what a running process has taken of the machine.
type Usage struct {
	// CPU is user and system time so far.
	CPU           time.Duration
	ResidentBytes int
	Descriptors   int
}

// Usage reads the process's figures from /proc.
func (p *Process) Usage() (Usage, error) {
	process, err := procfs.NewProc(p.Process.Pid)
	if err != nil {
		return Usage{}, err
	}
	stat, statErr := process.Stat()
	descriptors, descriptorsErr := process.FileDescriptorsLen()
	return Usage{time.Duration(stat.CPUTime() * float64(time.Second)), stat.ResidentMemory(), descriptors}, errors.Join(statErr, descriptorsErr)
}
