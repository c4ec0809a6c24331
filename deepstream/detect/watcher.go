//go:build gstreamer

package detect

import (
	"context"
	"io"
	"slices"
	"time"

	"reel/deepstream/decode"
	"reel/deepstream/event"
	"reel/deepstream/motion"
	"reel/deepstream/track"
	"reel/index"
)

// watcher extends one span. It decides which samples are decoded, and which pictures the model sees.
type watcher struct {
	*camera
	span *span
	end  index.Time

	// group is measured while awake, and doze is nil then.
	group group
	doze  *doze
	// rested is the time of the next picture that a live camera can afford.
	rested index.Time
}

// take returns io.EOF at a key sample past the end.
func (w *watcher) take(ctx context.Context, sample decode.Sample) error {
	if sample.Key && sample.Time >= w.end {
		return io.EOF
	}
	w.work.Read++
	if w.doze == nil && sample.Key && !sample.Break && w.group.quiet() && !w.detector.config.EveryPicture {
		if err := w.drain(ctx); err != nil {
			return err
		}
		if w.group.quiet() {
			w.doze = &doze{usual: w.group}
		}
	}
	switch {
	case w.doze == nil:
		return w.decode(ctx, sample)
	case !sample.Key && w.doze.hold(sample):
		return nil
	case !sample.Key:
		return w.wake(ctx)
	}
	if !sample.Break {
		if same, err := w.unchangedAt(sample); err != nil {
			return err
		} else if same {
			w.doze.hold(sample)
			w.span.End = max(w.span.End, sample.Time)
			return nil
		}
	}
	w.doze.held = append(w.doze.held, sample)
	return w.wake(ctx)
}

// unchangedAt decodes a key sample by itself.
func (w *watcher) unchangedAt(key decode.Sample) (same bool, err error) {
	compare := func(picture decode.Picture) error {
		same = !w.worthALook(picture.Time, motion.Shrink(picture.Luma()))
		return nil
	}
	if err = w.decoder.Decode(key, compare); err == nil {
		err = w.decoder.Drain(compare)
	}
	return same, err
}

// wake decodes the samples that were held.
func (w *watcher) wake(ctx context.Context) error {
	held := w.doze.held
	w.doze = nil
	for _, sample := range held {
		if err := w.decode(ctx, sample); err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) decode(ctx context.Context, sample decode.Sample) error {
	w.group.add(sample)
	return w.decoder.Decode(sample, func(picture decode.Picture) error { return w.consider(ctx, picture) })
}

func (w *watcher) drain(ctx context.Context) error {
	return w.decoder.Drain(func(picture decode.Picture) error { return w.consider(ctx, picture) })
}

// finish deals with all that is held back, as no more samples come.
func (w *watcher) finish(ctx context.Context) error {
	if w.doze != nil {
		if err := w.wake(ctx); err != nil {
			return err
		}
	}
	if err := w.drain(ctx); err != nil {
		return err
	}
	return w.report(w.span.Scene.Tracker.Flush())
}

func (w *watcher) worthALook(at index.Time, thumbnail motion.Thumbnail) bool {
	scene := w.span.Scene
	return w.detector.config.EveryPicture || scene.Tracker.Curious(at) || scene.Gate.Open(at, thumbnail)
}

// consider samples the first picture of each interval. The intervals are counted
// from the epoch, so that a run that resumes picks the same pictures.
func (w *watcher) consider(ctx context.Context, picture decode.Picture) error {
	at, scene, interval := picture.Time, w.span.Scene, index.Time(w.detector.config.Interval)
	if at < w.span.End || at >= w.end {
		return nil
	}
	if at/interval > scene.Sampled/interval && at >= w.rested {
		if thumbnail := motion.Shrink(picture.Luma()); w.worthALook(at, thumbnail) {
			if err := w.look(ctx, picture, thumbnail); err != nil {
				return err
			}
		}
		scene.Sampled = at
	}
	w.span.End = at + 1
	return w.commitIfDue(ctx)
}

func (w *watcher) look(ctx context.Context, picture decode.Picture, thumbnail motion.Thumbnail) error {
	config, scene, started := &w.detector.config, w.span.Scene, time.Now()
	found, err := w.detect(ctx, picture)
	if err != nil {
		return err
	}
	if picture.Time >= w.liveFrom {
		// A model that is too slow for its cameras sees fewer pictures, and so never falls behind for good.
		w.rested = picture.Time.Add(time.Since(started) * 5 / 4)
	}
	found = slices.DeleteFunc(found, func(d event.Detection) bool {
		return len(config.Classes) > 0 && !slices.Contains(config.Classes, d.Class)
	})
	events := scene.Tracker.Update(picture.Time, found, config.Threshold, &w.progress.IDs)
	scene.Gate.Looked(picture.Time, thumbnail, events)
	w.work.Analysed++
	w.group.eventful = w.group.eventful || len(events) > 0
	return w.report(events)
}

func (w *watcher) detect(ctx context.Context, picture decode.Picture) ([]event.Detection, error) {
	d := w.detector
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case canvas := <-d.canvases:
		defer func() { d.canvases <- canvas }()
		picture.Draw(canvas)
		return d.config.Model.Detect(canvas, track.Doubt*d.config.Threshold)
	}
}
