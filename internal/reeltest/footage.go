package reeltest

import (
	"context"
	"iter"

	"reel/index"
	"reel/internal/footage"
	"reel/store"
	"reel/video"
)

// Footage is footage.Footage, with the methods that only tests need besides.
type Footage footage.Footage

func (f Footage) Time(number int) index.Time { return footage.Footage(f).Time(number) }
func (f Footage) Number(t index.Time) int    { return footage.Footage(f).Number(t) }

func (f Footage) Buffers(first, end int) iter.Seq[video.Buffer] {
	return footage.Footage(f).Buffers(first, end)
}

func (f Footage) Write(ctx context.Context, writer *video.Writer, first, end int) error {
	return footage.Footage(f).Write(ctx, writer, first, end)
}

func (f Footage) Record(ctx context.Context, st store.Store, name store.Name, runs ...[2]int) error {
	return footage.Footage(f).Record(ctx, st, name, runs...)
}
