package recorder

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"reel/index"
	"reel/recorder/timeline"
	"reel/store"
	"reel/video"
)

const (
	// A recording that reaches less far past the clock is simply caught up with.
	slightlyAhead = 10 * time.Minute
	// One that only begins this far ahead cannot be right either.
	farAhead = 30 * 24 * time.Hour
)

// A host that shows an earlier date than this has simply not been told the time.
var earliestPlausible = index.FromUTC(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))

// errRedated ends a turn of writing so that the next can choose its stream anew.
var errRedated = errors.New("the clock was set")

// filing chooses the stream to write. That is the configured one, unless video in
// it is dated ahead of the clock, so that all new footage would be misfiled behind
// it. Then NAME.2 takes the new footage, or NAME.3, until the clock has passed it.
type filing struct {
	*Config
	name store.Name
	// judged is the time of the key frame that the choice was made for, if any.
	judged index.Time
	// returnAt is when a stream that was passed over can take video again, or zero.
	returnAt index.Time
}

func continuation(configured store.Name, number int) store.Name {
	configured.Stream = fmt.Sprintf("%s.%d", configured.Stream, number)
	return configured
}

// Writes reports whether a recorder of the configured stream may write to name.
func Writes(configured, name store.Name) bool {
	number, _ := strconv.Atoi(strings.TrimPrefix(name.Stream, configured.Stream+"."))
	return name == configured || number >= 2 && name == continuation(configured, number)
}

// reconsider reports whether a key frame calls for a new choice.
func (f *filing) reconsider(ticks int64, mux *muxer) bool {
	at := index.FromTicks(ticks, timeline.Second)
	step := at.Add(mux.ahead()).Sub(mux.writer.NotBefore())
	due := step < -slightlyAhead || step > slightlyAhead && mux.shift > 0 || f.returnAt != 0 && at >= f.returnAt
	if !due || at == f.judged {
		return false
	}
	f.judged = at
	return true
}

func (f *filing) open(ctx context.Context) (*video.Writer, error) {
	f.name, f.returnAt = f.Stream, 0
	for number := 2; ; number++ {
		writer, err := video.OpenWriter(ctx, f.Store, f.name, video.WriterOptions{Indexing: &video.CameraIndexing, RequireScope: f.RequireScope})
		if err != nil {
			return nil, err
		}
		end, next := writer.NotBefore(), continuation(f.Stream, number)
		misdated, err := f.isMisdated(ctx, end, next)
		if err == nil && !misdated {
			return writer, nil
		}
		if err = errors.Join(err, writer.Close(ctx)); err != nil {
			return nil, err
		}
		if f.name = next; f.returnAt == 0 || end < f.returnAt {
			f.returnAt = end
		}
	}
}

// isMisdated tells video from the future from a clock in the past. A clock that was
// ahead has left a gap, into which it now points; one that is behind points at video.
func (f *filing) isMisdated(ctx context.Context, end index.Time, next store.Name) (bool, error) {
	now := f.judged
	if now < earliestPlausible || end.Sub(now) < slightlyAhead {
		return false, nil
	}
	if _, err := f.Store.Tags(ctx, next); !errors.Is(err, store.ErrNotFound) {
		return err == nil, err // it has been judged so before
	}
	reader, err := video.OpenReader(ctx, f.Store, f.name)
	if err != nil {
		return false, err
	}
	defer reader.Close()
	view, err := reader.View(ctx)
	if err != nil {
		return false, err
	}
	resumes, err := view.AtOrAfter(ctx, now.Add(time.Minute))
	if resumes == view.First {
		return resumes.Time.Sub(now) > farAhead, err
	}
	return resumes.Time.Sub(now) > slightlyAhead, err
}
