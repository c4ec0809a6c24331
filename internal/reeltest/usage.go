package reeltest

import (
	"errors"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Usage is what a running process has taken of the machine.
type Usage struct {
	// CPU is user and system time so far.
	CPU           time.Duration
	ResidentBytes int
	Descriptors   int
}

// Usage asks the kernel for the process's figures.
func (p *Process) Usage() (Usage, error) {
	process, err := procfs.NewProc(p.Process.Pid)
	if err != nil {
		return Usage{}, err
	}
	// The process's CPU clock, as clock_getcpuclockid(3) names it. /proc counts only hundredths of a second.
	var cpu unix.Timespec
	cpuErr := unix.ClockGettime(int32(^p.Process.Pid<<3|2), &cpu)
	stat, statErr := process.Stat()
	descriptors, descriptorsErr := process.FileDescriptorsLen()
	return Usage{time.Duration(cpu.Nano()), stat.ResidentMemory(), descriptors}, errors.Join(cpuErr, statErr, descriptorsErr)
}
