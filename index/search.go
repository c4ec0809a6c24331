package index

import (
	"context"
	"slices"

	"reel/store"
)

// Search bisects for the number at which reached turns true, or End if it never does.
func (l List[T]) Search(ctx context.Context, reached func(T) bool) (int64, error) {
	return l.SearchToward(ctx, reached, Slope[T]{})
}

// Slope is for a list whose items near a goal at a roughly even pace, as an index's times do.
type Slope[T any] struct {
	// Past is how far an item lies past the goal, in any unit. It is negative before it.
	Past func(T) float64
	// First and Last are the list's outermost items.
	First, Last T
}

// share is how far between the ends the goal is likely to be.
func (s *Slope[T]) share(probe int) float64 {
	// Halving every so often bounds the search when the pace is far from even.
	if s.Past == nil || probe%4 == 3 {
		return 0.5
	}
	before, after := -s.Past(s.First), s.Past(s.Last)
	if before <= 0 {
		return 0
	}
	return before / (before + max(after, 0))
}

// SearchToward is Search with a hint. It takes a few reads however long the list is, which matters when each is a disk's seek.
func (l List[T]) SearchToward(ctx context.Context, reached func(T) bool, slope Slope[T]) (int64, error) {
	s := search[T]{list: l, reached: reached, slope: slope, low: l.First, high: l.End, buffer: make([]byte, smallRead)}
	for probe := 0; s.low < s.high; probe++ {
		count := min(s.high-s.low, smallRead/l.size)
		guess := s.low + int64(s.slope.share(probe)*float64(s.high-s.low))
		if err := s.probe(ctx, min(max(guess-count/2, s.low), s.high-count)); err != nil {
			return 0, err
		}
	}
	return s.low, nil
}

// search closes in on a goal: no sound item below low has reached it, and all from high on have.
type search[T any] struct {
	list      List[T]
	reached   func(T) bool
	slope     Slope[T]
	low, high int64
	buffer    []byte
}

// probe rules out the block at start. One that is all damage says nothing, so the probe then reads on.
func (s *search[T]) probe(ctx context.Context, start int64) error {
	size, passed := s.list.size, false
	for number := start; number < s.high && !passed; {
		block := s.buffer[:min(s.high-number, smallRead/size)*size]
		if err := store.ReadFull(ctx, s.list.reader, block, number*size); err != nil {
			return err
		}
		for stored := range slices.Chunk(block, int(size)) {
			item, err := s.list.decode(stored, number)
			if err == nil && s.reached(item) {
				s.slope.Last, s.high = item, number
				break
			}
			if number++; err == nil {
				s.slope.First, passed = item, true
			}
		}
		if passed {
			s.low = number
		}
	}
	if !passed {
		s.high = start
	}
	return nil
}
