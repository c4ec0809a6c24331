package index

import (
	"context"
	"iter"
	"slices"

	"reel/store"
)

// Reads start at a page, which one probe of a search needs, and grow for long scans.
const (
	smallRead = 4 << 10
	largeRead = 256 << 10
)

// List is a fixed view of a byte stream of equal-sized items, numbered from the
// stream's offset 0. Damaged items are passed over, so that one cannot hide the rest.
type List[T any] struct {
	// First and End bound the items' numbers; End is exclusive.
	First, End int64

	reader store.Reader
	size   int64
	decode func(stored []byte, number int64) (T, error)
}

// NewList views the whole items that info says are stored.
func NewList[T any](reader store.Reader, info store.Info, size int64, decode func([]byte, int64) (T, error)) List[T] {
	first := (info.Head + size - 1) / size
	return List[T]{First: first, End: max(first, info.Tail/size), reader: reader, size: size, decode: decode}
}

// From yields the items from number on. An error ends the sequence.
func (l List[T]) From(ctx context.Context, number int64) iter.Seq2[T, error] {
	return l.scan(ctx, max(number, l.First), l.End, false)
}

// Before yields the items below number, last first. An error ends the sequence.
func (l List[T]) Before(ctx context.Context, number int64) iter.Seq2[T, error] {
	return l.scan(ctx, l.First, min(number, l.End), true)
}

func (l List[T]) scan(ctx context.Context, low, high int64, backward bool) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var buffer []byte
		for step := int64(smallRead); low < high; step = min(8*step, largeRead) {
			count := min(high-low, step/l.size)
			start := low
			if backward {
				high -= count
				start = high
			} else {
				low += count
			}
			buffer = slices.Grow(buffer[:0], int(count*l.size))[:count*l.size]
			if err := store.ReadFull(ctx, l.reader, buffer, start*l.size); err != nil {
				var none T
				yield(none, err)
				return
			}
			if !l.yieldBlock(buffer, start, backward, yield) {
				return
			}
		}
	}
}

func (l List[T]) yieldBlock(block []byte, start int64, backward bool, yield func(T, error) bool) bool {
	count := int64(len(block)) / l.size
	for i := range count {
		if backward {
			i = count - 1 - i
		}
		if item, err := l.decode(block[i*l.size:][:l.size], start+i); err == nil && !yield(item, nil) {
			return false
		}
	}
	return true
}

// Find returns the first item of a sequence that matches, or any first item if match is nil.
func Find[T any](items iter.Seq2[T, error], match func(T) bool) (item T, found bool, err error) {
	for item, err := range items {
		if err != nil || match == nil || match(item) {
			return item, err == nil, err
		}
	}
	return item, false, nil
}
