package detect

import (
	"context"
	"errors"
	"fmt"
	"io"

	"reel/deepstream/decode"
	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/fmp4"
	"reel/video/playhead"
)

// source reads a recording's samples, and passes over damage.
type source struct {
	reader   *video.Reader
	playhead *playhead.Playhead
	splitter decode.Splitter
	warn     func(error)
	// reached is the latest time that has been read or asked for.
	reached index.Time
}

// openSource starts at the key frame that the part's beginning needs. It waits for
// more video unless the part's end is in the past.
func openSource(ctx context.Context, reader *video.Reader, part span, warn func(error)) (*source, error) {
	mode := playhead.EndUnbounded
	if part.End <= index.Now() {
		mode = playhead.EndLatest
	}
	head, err := playhead.New(ctx, reader, mode, 0, warn)
	if err != nil {
		return nil, err
	}
	head.MoveTo(playhead.Start{Mode: playhead.StartTimestamp, Time: part.Begin})
	return &source{reader: reader, playhead: head, warn: warn, reached: part.Begin}, nil
}

// next returns one frame's samples, which may be none, or io.EOF. After its context has ended it may be called again.
func (s *source) next(ctx context.Context) ([]decode.Sample, error) {
	frame, err := s.playhead.Next(ctx)
	if errors.Is(err, store.ErrCorrupt) {
		return nil, s.skipDamage(ctx, err)
	} else if errors.Is(err, io.EOF) {
		if last := s.splitter.Flush(); last != nil {
			return last, nil
		}
	}
	if err != nil {
		return nil, err
	}
	s.reached = max(s.reached, frame.Time)
	samples, err := s.splitter.Split(frame)
	if errors.Is(err, fmp4.ErrMalformed) {
		s.warn(fmt.Errorf("skipping to the next key frame after offset %d: %w", frame.Offset, err))
		return samples, nil
	}
	return samples, err
}

func (s *source) skipDamage(ctx context.Context, damage error) error {
	view, err := s.reader.View(ctx)
	if err != nil {
		return err
	}
	next, err := view.AtOrAfter(ctx, s.reached+1)
	if err == nil {
		next, err = view.KeyFrom(ctx, next.Number)
	}
	if err != nil || next.Time <= s.reached {
		return errors.Join(damage, err)
	}
	s.warn(fmt.Errorf("skipping to %s: %w", next.Time, damage))
	s.reached = next.Time
	s.playhead.MoveTo(playhead.Start{Mode: playhead.StartTimestamp, Time: next.Time})
	s.splitter.Break()
	return nil
}

// Check refuses what is not a recording, and one whose newest video is neither fragmented MP4 nor MPEG-TS.
func Check(ctx context.Context, st store.Store, recording store.Name) error {
	if err := video.ValidateName(recording); err != nil {
		return err
	}
	reader, err := video.OpenReader(ctx, st, recording)
	if err != nil {
		return err
	}
	defer reader.Close()
	view, err := reader.View(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%s is not a recording: %w", recording, err)
	} else if err != nil {
		return err
	}
	key, found, err := index.Find(view.Before(ctx, view.End()), view.StoredKey)
	if found {
		var format video.Format
		if format, err = reader.FormatAt(ctx, key); err == nil && format == (video.Format{}) {
			err = store.StreamError(recording, fmt.Errorf("%w: its frames are neither fragmented MP4 nor MPEG-TS", video.ErrUnsupported))
		}
	}
	if errors.Is(err, store.ErrCorrupt) {
		return nil // reading passes over it
	}
	return err
}
