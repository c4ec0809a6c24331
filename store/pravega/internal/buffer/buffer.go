// Package buffer recycles the memory that stream data passes through, so that an
// idle reader or writer holds none and a busy one makes no garbage.
package buffer

import (
	"math/bits"
	"sync"
)

// Buffer is pooled memory. Its user may reslice B, within its capacity.
type Buffer struct{ B []byte }

// pools[c] holds buffers of capacity 1<<c.
var pools [bits.UintSize]sync.Pool

// Get returns an empty buffer with room for at least size bytes.
func Get(size int) *Buffer {
	class := bits.Len(uint(max(size, 256) - 1))
	if b, ok := pools[class].Get().(*Buffer); ok {
		return b
	}
	return &Buffer{B: make([]byte, 0, 1<<class)}
}

// Len is zero for a nil buffer.
func (b *Buffer) Len() int {
	if b == nil {
		return 0
	}
	return len(b.B)
}

// Grow returns a buffer with b's content and room for extra bytes, to use in place of b.
func (b *Buffer) Grow(extra int) *Buffer {
	if b == nil {
		return Get(extra)
	}
	if cap(b.B)-len(b.B) >= extra {
		return b
	}
	larger := Get(len(b.B) + extra)
	larger.B = append(larger.B, b.B...)
	b.Release()
	return larger
}

// Release ends the use of b, which may be nil.
func (b *Buffer) Release() {
	if b != nil {
		b.B = b.B[:0]
		pools[bits.Len(uint(cap(b.B)-1))].Put(b)
	}
}
