package hls

import (
	"context"
	"errors"

	"reel/index"
	"reel/video"
)

// Init returns the init segment for the video after a number of breaks.
func Init(ctx context.Context, view *video.View, breaks uint32) ([]byte, error) {
	_, key, err := runStart(ctx, view, func(run video.Run) uint32 { return run.Breaks }, breaks)
	if err != nil {
		return nil, err
	}
	init, err := view.Reader().InitAt(ctx, key)
	if err != nil {
		return nil, err
	}
	return init.Bytes(), nil
}

// runStart finds the entry at which a counter reached a number, and the first key frame that is left after it.
func runStart(ctx context.Context, view *video.View, counter func(video.Run) uint32, number uint32) (video.Run, index.Entry, error) {
	for retried := false; ; retried = true {
		run, err := view.FirstRun(ctx, func(run video.Run) bool { return counter(run) >= number })
		var key index.Entry
		if err == nil && counter(run) != number {
			err = view.NoVideo()
		}
		if err == nil {
			key, err = view.KeyFrom(ctx, run.Record)
		}
		if retried || !errors.Is(err, video.ErrNoVideo) {
			return run, key, err
		}
		// The playlist may have listed a run whose records a crash took.
		if err := view.IncludeTail(ctx); err != nil {
			return run, key, err
		}
	}
}
