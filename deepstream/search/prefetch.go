package search

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// prefetcher has the kernel read ahead of a long scan. bbolt turns the kernel's own
// read-ahead off, and a page at a time makes a cold index ten times slower.
type prefetcher struct {
	values int
	// stretch is the part of the mapped file that the last value lay in.
	stretch uintptr
}

// passing is told of each value that a scan reads. Earlier minutes mostly lie earlier in the file.
func (p *prefetcher) passing(value []byte) {
	const shortScan, stretchSize, stretchesAhead = 16, 128 << 10, 16
	stretch := uintptr(unsafe.Pointer(unsafe.SliceData(value))) / stretchSize
	if p.values++; p.values < shortScan || p.stretch-stretch < stretchesAhead/2 {
		return
	}
	// One call reads no more than the device's read-ahead. It is only advice, which is harmless outside the file.
	for i := range uintptr(stretchesAhead) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, (stretch-i)*stretchSize, stretchSize, unix.MADV_WILLNEED)
	}
	p.stretch = stretch
}
