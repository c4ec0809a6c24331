package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"reel/index"
	"reel/store"
)

// Limits on counting, which bound its memory.
const (
	MaxWindows       = 20_000
	maxWindowObjects = 2_000_000
)

// Count is the distinct objects in a window of time. Untracked objects count as the most that one frame had.
type Count struct {
	// Without a Query.Window, these are the query's own, and may be absent.
	Begin   index.Time     `json:"begin,omitzero"`
	End     index.Time     `json:"end,omitzero"`
	Objects int            `json:"objects"`
	Classes map[string]int `json:"classes"`
}

// Counts has the windows that are not empty, the earliest first.
type Counts struct {
	Windows []Count `json:"windows"`
	Coverage
}

// tally counts by window and class.
type tally struct {
	length  int64
	windows map[int64]*windowTally
	// latest saves most look-ups, as a scan stays in one window for long.
	latest *windowTally
}

type windowTally struct {
	number  int64
	classes map[string]*int
}

func (t *tally) add(number int64, class []byte, objects int32) {
	if t.latest == nil || t.latest.number != number {
		if t.latest = t.windows[number]; t.latest == nil {
			t.latest = &windowTally{number, map[string]*int{}}
			t.windows[number] = t.latest
		}
	}
	count := t.latest.classes[string(class)]
	if count == nil {
		count = new(0)
		t.latest.classes[string(class)] = count
	}
	*count += int(objects)
}

// Count counts objects in windows that start at the query's begin, or else at round times in UTC.
// An object counts in each window that has an event of it, or in which it stood still.
func (l *Library) Count(ctx context.Context, scope string, q Query) (answer *Counts, err error) {
	answer = &Counts{}
	t := &tally{length: cmp.Or(int64(q.Window), math.MaxInt64), windows: map[int64]*windowTally{}}
	if answer.Coverage, err = l.eachSensor(ctx, scope, &q, t.gather); err != nil {
		return answer, err
	}
	begin, end := q.bounds()
	answer.Windows = make([]Count, 0, len(t.windows))
	for _, number := range slices.Sorted(maps.Keys(t.windows)) {
		count := Count{Begin: q.Begin, End: q.End, Classes: map[string]int{}}
		if start := q.origin() + number*t.length; q.Window != 0 {
			count.Begin, count.End = timeOf(max(start, begin)), timeOf(start+min(t.length, end-start))
		}
		for class, objects := range t.windows[number].classes {
			count.Objects, count.Classes[class] = count.Objects+*objects, *objects
		}
		answer.Windows = append(answer.Windows, count)
	}
	return answer, nil
}

func (t *tally) gather(s *scanner) error {
	// counted has the earliest window that each object is in so far, and as how many.
	type share struct {
		window int64
		crowd  int32
	}
	counted := map[uint64]share{}
	window := func(at int64) int64 { return (at - s.origin) / t.length }
	forgottenAt := int64(math.MaxInt64)
	err := s.scan(t.length, func(found *span) {
		first, last := window(found.begin), window(found.until-1)
		now := share{first, found.crowd}
		if before, seen := counted[found.identity]; seen && before.window == last {
			if found.crowd > before.crowd {
				t.add(last, found.class, found.crowd-before.crowd)
			} else if first == last {
				return
			}
			last--
		}
		for counted[found.identity] = now; last >= first; last-- {
			t.add(last, found.class, found.crowd)
		}
	}, func(pageEnd int64) bool {
		if reached := window(pageEnd + hold); pageEnd <= forgottenAt-hold && reached < window(forgottenAt) {
			maps.DeleteFunc(counted, func(_ uint64, s share) bool { return s.window > reached })
			forgottenAt = pageEnd
		}
		return len(t.windows) <= MaxWindows && len(counted) <= maxWindowObjects
	})
	switch {
	case len(t.windows) > MaxWindows:
		return fmt.Errorf("the answer is %w: it has over %d windows, so ask for longer ones or a shorter time", store.ErrTooLarge, MaxWindows)
	case len(counted) > maxWindowObjects:
		return fmt.Errorf("the window is %w: one camera has over %d objects in it, so ask for a shorter one", store.ErrTooLarge, maxWindowObjects)
	}
	return err
}
