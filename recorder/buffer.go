package recorder

import (
	"math/bits"
	"sync"
)

// buffer is recycled memory, shared by all cameras, so that frames cost no
// allocation. Sizes go up in quarters of a power of two, which wastes little of a full queue.
type buffer struct {
	bytes []byte
	pool  *sync.Pool
}

var bufferPools [4 * 32]sync.Pool

// emptyBuffer has room for size bytes.
func emptyBuffer(size int) *buffer {
	shift := bits.Len(uint(max(size, 256)-1)) - 3
	quarters := (max(size, 256)-1)>>shift + 1 // 5 to 8
	pool := &bufferPools[4*shift+quarters-5]
	if recycled, found := pool.Get().(*buffer); found {
		recycled.bytes = recycled.bytes[:0]
		return recycled
	}
	return &buffer{bytes: make([]byte, 0, quarters<<shift), pool: pool}
}

// newBuffer holds a copy of the parts.
func newBuffer(parts ...[]byte) *buffer {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	b := emptyBuffer(size)
	for _, part := range parts {
		b.bytes = append(b.bytes, part...)
	}
	return b
}

func (b *buffer) release() {
	if b != nil {
		b.pool.Put(b)
	}
}
