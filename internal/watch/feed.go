package watch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/export"
)

const (
	// After this long without a frame, the player is told that it has all there is.
	idleAfter = 1500 * time.Millisecond
	// firstCredit is the seconds of media that follow the first picture unasked.
	firstCredit = 1
	// longestLag is how far a live viewer may fall behind before frames are skipped.
	longestLag = 2 * time.Second
)

// feed sends one recording from one moment on. It has no queue: it reads from the
// store only as far as the player's credit reaches, so a slow viewer holds up nobody.
type feed struct {
	order   command
	allowed video.Interval
	stop    context.CancelFunc
	credits chan float64

	remux  remuxer
	reader *video.Reader
	source source
	// tail is where the data ended when the source was opened.
	tail  int64
	until float64
	// ready says that the player has been sent all it needs to show the first picture.
	ready    bool
	caughtUp time.Time
}

func newFeed(order command, allowed video.Interval, stop context.CancelFunc, emit func(notice, []byte) error) *feed {
	f := &feed{order: order, allowed: allowed, stop: stop, credits: make(chan float64, 1)}
	// Sound keeps in step only with true durations.
	f.remux = remuxer{emit: emit, sound: order.Sound, keysOnly: order.KeysOnly, eager: f.live() && !order.Sound}
	return f
}

func (f *feed) live() bool { return f.order.At == 0 }

// allow replaces the credit. Only one goroutine calls it.
func (f *feed) allow(until float64) {
	select {
	case <-f.credits:
	default:
	}
	f.credits <- until
}

func (f *feed) run(ctx context.Context, reader *video.Reader) error {
	f.reader = reader
	// The player counts in milliseconds, and means any picture within the one that it names.
	target := max(f.order.At.Add(time.Millisecond-1), f.allowed.Begin)
	if f.live() {
		target = index.MaxTime
	}
	err := f.moveTo(ctx, target)
	if err != nil {
		return err
	}
	defer func() { f.source.Close() }()
	for err == nil {
		err = f.advance(ctx, target)
		if store.IsTruncated(err) {
			err = f.moveTo(ctx, target) // which is now the oldest key frame left, or else the newest
		}
	}
	if errors.Is(err, io.EOF) {
		return f.announceIdle()
	}
	return err
}

// moveTo goes on at the key frame for a time, unless the source is past that already.
func (f *feed) moveTo(ctx context.Context, t index.Time) error {
	view, err := f.reader.View(ctx)
	if err != nil {
		return err
	}
	key, err := storedKeyNear(ctx, view, t)
	if err != nil {
		return err
	}
	if f.source != nil && f.live() && key.Offset <= f.source.Offset() {
		return nil
	}
	if err := checkKey(ctx, view, key, f.allowed); err != nil {
		return err
	}
	// Other formats are refused here, while damage is skipped when it is read.
	if _, err := f.reader.InitAt(ctx, key); err != nil && !errors.Is(err, store.ErrCorrupt) {
		return err
	}
	if f.source != nil {
		f.source.Close()
	}
	if f.tail = view.Data.Tail; f.order.KeysOnly {
		f.source = &keyFrames{view: view, next: key.Number, offset: key.Offset}
	} else {
		f.source = f.reader.Frames(key.Offset, video.Follow)
	}
	f.remux.restart()
	return nil
}

func (f *feed) advance(ctx context.Context, target index.Time) error {
	if err := f.awaitCredit(ctx); err != nil {
		return err
	}
	if err := f.catchUp(ctx); err != nil {
		return err
	}
	frame, err := f.nextFrame(ctx)
	if errors.Is(err, store.ErrCorrupt) {
		return f.skipDamage(ctx, f.source.Offset(), err)
	}
	if err != nil {
		return err
	}
	if frame.Time >= f.allowed.End {
		return io.EOF
	}
	if err := f.remux.add(frame); errors.Is(err, store.ErrCorrupt) {
		return f.skipDamage(ctx, frame.Offset, err)
	} else if err != nil {
		return err
	}
	if f.remux.decoded > target || f.live() && frame.End >= f.tail {
		return f.announceReady()
	}
	return nil
}

// skipDamage goes on at the next key frame, or else with what is recorded from now on.
func (f *feed) skipDamage(ctx context.Context, offset int64, damage error) error {
	info, err := f.reader.Info(ctx)
	if err != nil {
		return err
	}
	next, err := export.AfterDamage(ctx, f.reader, offset, info.Tail)
	if err != nil || next <= offset {
		return cmp.Or(err, damage)
	}
	f.source.SkipTo(next)
	f.remux.restart()
	return nil
}

func (f *feed) awaitCredit(ctx context.Context) error {
	for f.ready && f.remux.end >= f.until {
		select {
		case f.until = <-f.credits:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// catchUp moves a live viewer who has fallen behind to the newest key frame.
func (f *feed) catchUp(ctx context.Context) error {
	if !f.live() || !f.ready || index.Now().Sub(f.remux.heldTime) < longestLag || time.Since(f.caughtUp) < longestLag/2 {
		return nil
	}
	f.caughtUp = time.Now()
	return f.moveTo(ctx, index.MaxTime)
}

func (f *feed) nextFrame(ctx context.Context) (video.Frame, error) {
	if f.source.Offset() < f.tail && !f.order.KeysOnly {
		return f.source.Next(ctx)
	}
	over := !f.live() && f.source.Offset() == f.tail && index.Now().Sub(f.remux.heldTime) > liveWhileOwned
	if !over {
		briefly, cancel := context.WithTimeout(ctx, idleAfter)
		defer cancel()
		if frame, err := f.source.Next(briefly); err == nil || briefly.Err() == nil || ctx.Err() != nil {
			return frame, err
		}
	}
	if err := f.announceIdle(); err != nil {
		return video.Frame{}, err
	}
	return f.source.Next(ctx)
}

func (f *feed) announceReady() error {
	if f.ready {
		return nil
	}
	f.ready, f.until = true, f.remux.end+firstCredit
	return f.remux.emit(notice{Type: "ready"}, nil)
}

func (f *feed) announceIdle() error {
	if err := f.remux.flush(); err != nil {
		return err
	}
	if err := f.announceReady(); err != nil {
		return err
	}
	return f.remux.emit(notice{Type: "idle"}, nil)
}
