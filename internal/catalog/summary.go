package catalog

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"reel/index"
	"reel/store"
	"reel/video"
)

// Summary is what a listing says of a recording. Its cost does not depend on the recording's length.
type Summary struct {
	Scope  string `json:"scope"`
	Stream string `json:"stream"`
	// Begin and End are absent while there is no video. During recording, End trails by up to a segment.
	Begin index.Time `json:"begin,omitempty"`
	End   index.Time `json:"end,omitempty"`
	Bytes int64      `json:"bytes"`
	// Recording says that a writer has the stream open, whether or not video arrives.
	Recording bool `json:"recording"`
	Sealed    bool `json:"sealed"`
	// Error is why the rest could not be learned.
	Error string `json:"error,omitempty"`
}

// Summarize looks at one recording.
func Summarize(ctx context.Context, reader *video.Reader) (Summary, error) {
	summary := Summary{Scope: reader.Name().Scope, Stream: reader.Name().Stream}
	var err error
	if summary.Recording, err = reader.Recording(ctx); err != nil {
		return summary, err
	}
	view, err := reader.View(ctx)
	if err == nil && !summary.Recording {
		err = view.IncludeTail(ctx)
	}
	if err != nil {
		return summary, err
	}
	summary.Begin, summary.End = view.First.Time, view.Last.Time
	summary.Bytes, summary.Sealed = view.Data.Tail-view.Data.Head, view.Data.Sealed
	return summary, nil
}

// List summarizes a scope's recordings. One that is damaged is listed with its error.
func List(ctx context.Context, st store.Store, scope string) ([]Summary, error) {
	streams, err := video.List(ctx, st, scope)
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(streams))
	var group errgroup.Group
	group.SetLimit(16)
	for i, stream := range streams {
		group.Go(func() error {
			reader, err := video.OpenReader(ctx, st, store.Name{Scope: scope, Stream: stream})
			if err == nil {
				defer reader.Close()
				summaries[i], err = Summarize(ctx, reader)
			}
			if errors.Is(err, store.ErrUnavailable) {
				return err
			}
			if err != nil {
				summaries[i] = Summary{Scope: scope, Stream: stream, Error: err.Error()}
			}
			return ctx.Err()
		})
	}
	return summaries, group.Wait()
}
