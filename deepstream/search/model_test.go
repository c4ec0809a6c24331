package search_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/deepstream/event"
	"reel/deepstream/search"
	"reel/index"
	"reel/internal/reeltest"
	"reel/store"
)

// stay is a matching detection, and the time within the query for which it is there.
type stay struct {
	event.Detection
	begin, last, until index.Time
}

func identity(d event.Detection) string { return d.Sensor + "/" + cmp.Or(d.Object, "any "+d.Class) }

// stays is what docs/events.md says of events, done the slow way. They come sorted by time.
func stays(events []event.Detection, q search.Query) (found []stay) {
	events = slices.SortedStableFunc(slices.Values(events), func(a, b event.Detection) int { return cmp.Compare(a.Time, b.Time) })
	var seen []event.Detection
	for i, d := range events {
		if slices.Contains(seen, d) {
			continue
		}
		seen = append(seen, d)
		s := stay{d, max(d.Time, q.Begin), d.Time, d.Time + 1}
		if d.Kind.Still() && d.Object != "" {
			s.until = min(d.Time.Add(event.Hold), q.End)
			if next := slices.IndexFunc(events[i:], func(o event.Detection) bool { return identity(o) == identity(d) && o.Time > d.Time }); next >= 0 {
				s.until = min(s.until, events[i+next].Time)
			}
			s.last = s.until
		}
		r := cmp.Or(q.Region, &event.Box{Right: 1, Bottom: 1})
		if d.Kind != event.Exit && d.Time < q.End && s.until > q.Begin && (q.Confidence == 0 || d.Confidence >= q.Confidence) &&
			(q.Classes == nil || slices.Contains(q.Classes, d.Class)) && (q.Cameras == nil || slices.Contains(q.Cameras, d.Sensor)) &&
			d.Box.Left <= r.Right*float64(d.Frame.Width) && d.Box.Right >= r.Left*float64(d.Frame.Width) {
			found = append(found, s)
		}
	}
	return found
}

func expectedSightings(all []stay) (lines []string) {
	byObject := map[string][]stay{}
	for _, s := range all {
		byObject[identity(s.Detection)] = append(byObject[identity(s.Detection)], s)
	}
	for _, list := range byObject {
		for len(list) > 0 {
			n, best := 1, list[0]
			for ; n < len(list) && list[n].begin.Sub(list[n-1].last) <= search.Absence; n++ {
				if list[n].Confidence > best.Confidence {
					best = list[n]
				}
			}
			lines = append(lines, fmt.Sprint(best.Sensor, best.Object, best.Class, list[0].begin, list[n-1].last, n, best.begin))
			list = list[n:]
		}
	}
	return lines
}

func expectedCounts(all []stay, q search.Query) []search.Count {
	counts := []search.Count{}
	for begin := q.Begin; begin < q.End; begin = begin.Add(q.Window) {
		count := search.Count{Begin: begin, End: min(begin.Add(q.Window), q.End), Classes: map[string]int{}}
		most, inFrame := map[string]int{}, map[string]int{}
		for _, s := range all {
			if s.begin >= count.End || s.until <= begin {
				continue
			}
			object, frame := identity(s.Detection), fmt.Sprint(identity(s.Detection), s.Time)
			if inFrame[frame]++; inFrame[frame] > most[object] {
				most[object]++
				count.Classes[s.Class]++
				count.Objects++
			}
		}
		if count.Objects > 0 {
			counts = append(counts, count)
		}
	}
	return counts
}

func drawEvent(t *rapid.T, earlier []event.Detection) event.Detection {
	if len(earlier) > 0 && rapid.IntRange(0, 9).Draw(t, "resent") == 9 {
		return rapid.SampledFrom(earlier).Draw(t, "again")
	}
	object := rapid.SampledFrom([]string{"1", "2", "3", ""}).Draw(t, "object")
	second := rapid.IntRange(0, 6).Draw(t, "part")*350 + rapid.IntRange(0, 12).Draw(t, "step")*10
	d := reeltest.Seen(at(second), object, map[bool]string{true: "car", false: "person"}[object == "1"],
		rapid.SampledFrom([]event.Kind{event.Moving, event.Moving, event.Stopped, event.Parked, event.Exit}).Draw(t, "kind"))
	d.Sensor = rapid.SampledFrom([]string{"gate", "dock"}).Draw(t, "sensor")
	d.Confidence = rapid.SampledFrom([]float64{0.9, 0.5, 0.3, event.NoConfidence}).Draw(t, "confidence")
	d.Box.Left = float64(rapid.IntRange(0, 5).Draw(t, "left") * 50)
	d.Box.Right = d.Box.Left + 40
	if object == "3" {
		d.Frame.Width *= 2
	}
	if object == "" {
		d.Kind = event.Moving
	}
	// A tracked object is in a frame once.
	if i := slices.IndexFunc(earlier, func(o event.Detection) bool { return object != "" && identity(o) == identity(d) && o.Time == d.Time }); i >= 0 {
		return earlier[i]
	}
	return d
}

func drawQuery(t *rapid.T) search.Query {
	begin := rapid.IntRange(-100, 1500).Draw(t, "begin")
	return search.Query{
		Begin: at(begin), End: at(begin + 3000 - rapid.IntRange(0, 2999).Draw(t, "shorter")),
		Cameras:    rapid.SampledFrom([][]string{nil, {"gate"}}).Draw(t, "cameras"),
		Classes:    rapid.SampledFrom([][]string{nil, {"car"}, {"person", "dog"}}).Draw(t, "classes"),
		Confidence: rapid.SampledFrom([]float64{0, 0.5}).Draw(t, "least"),
		Region:     rapid.SampledFrom([]*event.Box{nil, {Left: 0.25, Right: 0.5, Bottom: 1}}).Draw(t, "region"),
		Window:     rapid.SampledFrom([]time.Duration{time.Minute, 7 * time.Second, 5 * time.Minute, time.Hour}).Draw(t, "window"),
		Limit:      rapid.IntRange(1, 12).Draw(t, "limit"),
	}
}

// Events come in any order, some twice, between truncations and queries.
func TestAnswersAreThoseOfAPlainReading(outer *testing.T) {
	outer.Parallel()
	r, number := newRig(outer, reeltest.Folder(outer)), 0
	rapid.Check(outer, func(t *rapid.T) {
		number++
		topic := r.Name(fmt.Sprint("topic", number))
		var stored []event.Detection
		var head int64
		for range rapid.IntRange(1, 3).Draw(t, "rounds") {
			old := len(stored)
			for range 40 - rapid.IntRange(0, 39).Draw(t, "fewer") {
				stored = append(stored, drawEvent(t, stored))
			}
			reeltest.WriteEvents(outer, r, topic, stored[old:]...)
			if rapid.Bool().Draw(t, "saved") {
				require.NoError(t, r.library.Save(t.Context(), topic))
			}
			for range rapid.IntRange(0, len(stored)/2).Draw(t, "truncated") {
				text, _ := event.Encode(stored[0])
				head, stored = head+int64(store.EventHeaderSize+len(text)), stored[1:]
			}
			require.NoError(t, r.Truncate(t.Context(), topic, head))
			for range 3 {
				q := drawQuery(t)
				q.Streams = []string{topic.Stream}
				r.compare(t, q, stays(stored, q))
			}
		}
		require.NoError(t, r.DeleteStream(t.Context(), topic))
	})
}

func (r *rig) compare(t *rapid.T, q search.Query, expected []stay) {
	counts, err := r.library.Count(t.Context(), r.Scope, q)
	require.NoError(t, err)
	require.Equal(t, expectedCounts(expected, q), counts.Windows)

	detections, err := r.library.Detections(t.Context(), r.Scope, q)
	require.NoError(t, err)
	require.Len(t, detections.Detections, len(expected))
	for i, d := range detections.Detections {
		require.Equal(t, expected[i].begin, d.Time)
	}

	var lines []string
	for latest, more := index.MaxTime, true; more; more = q.After != "" {
		page, err := r.library.Search(t.Context(), r.Scope, q)
		require.NoError(t, err)
		require.True(t, len(page.Sightings) == q.Limit || page.Next == "" && len(page.Sightings) < q.Limit)
		for _, s := range page.Sightings {
			require.LessOrEqual(t, s.Begin, latest)
			latest, lines = s.Begin, append(lines, fmt.Sprint(s.Camera, s.Object, s.Class, s.Begin, s.End, s.Events, s.Time))
		}
		q.After = page.Next
	}
	require.ElementsMatch(t, expectedSightings(expected), lines)
}
