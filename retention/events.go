package retention

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/valyala/fastjson"

	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/journal"
)

// eventsOf finds the stream that the detector keeps for a recording. One of that
// name that another program made is its own, and is left alone.
func eventsOf(ctx context.Context, st store.Store, recording store.Name) (events store.Name, found bool, err error) {
	events = journal.StreamOf(recording)
	tags, err := st.Tags(ctx, events)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrInvalid) { // its name may be too long
		return events, false, nil
	}
	return events, slices.Contains(tags, journal.Tag) && !slices.Contains(tags, video.Tag), err
}

// cutEvents removes events up to the first whose video remains. It reads no more than it removes.
func cutEvents(ctx context.Context, st store.Store, recording store.Name, oldest index.Time) error {
	events, found, err := eventsOf(ctx, st, recording)
	if !found {
		return err
	}
	head, err := expiredEnd(ctx, st, events, oldest)
	if head > 0 {
		err = errors.Join(err, st.Truncate(ctx, events, head))
	}
	if store.IsTruncated(err) {
		return nil // someone else is cutting too
	}
	return err
}

func expiredEnd(ctx context.Context, st store.Store, events store.Name, oldest index.Time) (end int64, err error) {
	reader, err := st.OpenEventReader(ctx, events, store.EventReadOptions{})
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	var parser fastjson.Parser
	for {
		message, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return end, nil
		} else if err != nil {
			return end, err
		}
		// A message without a time goes only when one that follows it does.
		parsed, _ := parser.ParseBytes(journal.JSON(message))
		if at, err := journal.FrameTime(parsed); err == nil {
			if at >= oldest {
				return end, nil
			}
			end = reader.Position()[0]
		}
	}
}

// Delete removes a recording, unless it is being written, and then what was detected in it.
func Delete(ctx context.Context, st store.Store, recording store.Name) error {
	if err := video.Delete(ctx, st, recording); err != nil {
		return err
	}
	events, found, err := eventsOf(ctx, st, recording)
	if !found {
		return err
	}
	return journal.Delete(ctx, st, events)
}
