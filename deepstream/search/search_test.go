package search_test

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/event"
	"reel/deepstream/search"
	"reel/index"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video/journal"
)

func at(second int) index.Time {
	return index.FromUTC(time.Date(2024, 1, 15, 8, 0, second, 0, time.UTC))
}

type rig struct {
	reeltest.Store
	t       *testing.T
	library *search.Library
}

func newRig(t *testing.T, st reeltest.Store) *rig {
	return &rig{st, t, &search.Library{Store: st, Folder: t.TempDir()}}
}

func (r *rig) record(cameras ...string) {
	for _, camera := range cameras {
		require.NoError(r.t, reeltest.Footage{Epoch: at(0)}.Record(r.t.Context(), r.Store.Store, r.Name(camera), [2]int{0, 2}))
	}
}

func (r *rig) query(text string) search.Query {
	values, err := url.ParseQuery(text)
	require.NoError(r.t, err)
	q, err := search.ParseQuery(values)
	require.NoError(r.t, err)
	return q
}

func (r *rig) search(text string) *search.Sightings {
	answer, err := r.library.Search(r.t.Context(), r.Scope, r.query(text))
	require.NoError(r.t, err)
	return answer
}

// found lists camera:object, the latest first.
func (r *rig) found(text string) (objects []string) {
	for _, s := range r.search(text).Sightings {
		objects = append(objects, s.Camera+":"+s.Object)
	}
	return objects
}

func minimal(second int, sensor, object string) string {
	return fmt.Sprintf(`{"@timestamp": %q, "sensorId": %q, "objects": [%q]}`, at(second), sensor, object)
}

func person(second int, object string) event.Detection {
	return reeltest.Seen(at(second), object, "person", event.Moving)
}

func TestCamerasOwnStreamsAndTopicsAreSearchedTogether(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		r := newRig(t, st)
		r.record("gate", "dock", "dock-sub")
		reeltest.WriteEvents(t, r, r.Name("gate-events"), person(1, "1"))
		reeltest.WriteEvents(t, r, r.Name("dock-sub-events"), person(2, "2"))
		reeltest.WriteMessages(t, r, r.Name("invoices"), `{"total": 3}`)
		reeltest.WriteMessages(t, r, r.Name("all-events"), "junk",
			minimal(3, "gate", "3|0|0|100|50|Vehicle"), minimal(4, r.Scope+"/gate", "4|200|100|300|170|Person"), minimal(5, "CAM_9", "5|0|0|9|9|Person"))

		assert.Equal(t, []string{"CAM_9:5", "gate:4", "gate:3", "dock:2", "gate:1"}, r.found(""))
		assert.Equal(t, []string{"gate:4", "gate:1"}, r.found("camera=gate&class=Person"))
		assert.Equal(t, []string{"dock-sub:2"}, r.found("camera=dock-sub"))
		assert.Equal(t, []string{"gate:1"}, r.found("stream=gate-events"))
		assert.Equal(t, []string{"CAM_9:5", "gate:3"}, r.found("region=0,0,20,20"))
		assert.Equal(t, []string{"gate:4"}, r.found("camera=gate&region=0.8,0.8,1,1"), "the recording gives the frame's size")
		_, err := r.library.Search(t.Context(), r.Scope, r.query("region=0.8,0.8,1,1"))
		assert.ErrorContains(t, err, `"CAM_9" are, so give the region in pixels`)
		assert.Equal(t, search.Coverage{Sources: 2, Malformed: 1, Problems: []string{
			"stream " + r.Scope + "/all-events: skipped 1 of its events; the last: malformed event: it is not JSON",
		}}, r.search("camera=gate").Coverage)

		require.NoError(t, r.library.Save(t.Context(), r.Name("all-events")))
		require.NoError(t, r.Truncate(t.Context(), r.Name("all-events"), store.EventHeaderSize+int64(len("junk"))))
		assert.Equal(t, search.Coverage{Sources: 3}, r.search("").Coverage)
		assert.Len(t, r.found(""), 5)
	})
}

func TestASmallStreamsBoxesAreInItsOwnPixels(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t))
	r.record("dock-sub")
	require.NoError(t, reeltest.Footage{Epoch: at(0), Width: 640, Height: 360}.Record(t.Context(), r.Store.Store, r.Name("dock"), [2]int{0, 2}))
	const corner = "camera=dock&region=0.8,0.8,1,1"
	feed := r.follow(corner)
	reeltest.WriteMessages(t, r, r.Name("dock-sub-events"), minimal(1, "", "1|280|150|310|175|car"))
	assert.Equal(t, "1", <-feed)
	sightings := r.search(corner).Sightings
	require.Len(t, sightings, 1)
	assert.Equal(t, event.Size{Width: 320, Height: 180}, sightings[0].Frame)
}

func TestACameraWithTheLongestNameIsSearched(t *testing.T) {
	t.Parallel()
	r, camera := newRig(t, reeltest.Folder(t)), strings.Repeat("c", store.MaxNameLength-len("-index-index"))
	r.record(camera)
	reeltest.WriteEvents(t, r, journal.StreamOf(r.Name(camera)), person(0, "1"))
	assert.Equal(t, []string{camera + ":1"}, r.found(""))
}

// guarded is a store with a scope that comes first and cannot be read.
type guarded struct{ store.Store }

func (g guarded) Scopes(ctx context.Context) ([]string, error) {
	scopes, err := g.Store.Scopes(ctx)
	return append([]string{"absent"}, scopes...), err
}

func TestAScopeThatCannotBeReadKeepsNoOtherFromBeingIndexed(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t))
	reeltest.WriteEvents(t, r, r.Name("topic"), person(0, "1"))
	r.library.Store = guarded{r.Store}
	assert.ErrorContains(t, r.library.IndexAll(t.Context()), "absent")
	assert.FileExists(t, filepath.Join(r.library.Folder, r.Scope, "topic"))
}

func TestATopicOfSeveralSegments(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		r := newRig(t, st)
		require.NoError(t, r.CreateScope(t.Context(), r.Scope))
		require.NoError(t, r.CreateStream(t.Context(), r.Name("wide"), store.StreamConfig{Segments: 3}))
		for round := range 2 {
			var people []event.Detection
			for i := range 20 {
				people = append(people, person(i, fmt.Sprint(round, "-", i)))
			}
			reeltest.WriteEvents(t, r, r.Name("wide"), people...)
			assert.Len(t, r.found(""), 20*(round+1))
			require.NoError(t, r.library.Save(t.Context(), r.Name("wide")))
		}
		feed := r.follow("")
		reeltest.WriteEvents(t, r, r.Name("wide"), person(0, "new"))
		assert.Equal(t, "new", <-feed)
	})
}

func TestACarParkedForADayIsOneSightingAndCountsAllDay(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t))
	const day = 24 * 3600
	var events []event.Detection
	for second := 0; second < day; second += int(event.RestateEvery.Seconds()) {
		events = append(events, reeltest.Seen(at(second), "7", "car", event.Parked))
	}
	reeltest.WriteEvents(t, r, r.Name("lot"), append(events, reeltest.Seen(at(day), "7", "car", event.Exit))...)

	sightings := r.search("limit=1").Sightings
	require.Len(t, sightings, 1)
	assert.Equal(t, []index.Time{at(0), at(day)}, []index.Time{sightings[0].Begin, sightings[0].End})
	assert.Len(t, r.found("begin=2024-01-15T12:02:00Z&end=2024-01-15T12:02:01Z"), 1, "no event lies in that second")
	counts, err := r.library.Count(t.Context(), r.Scope, r.query("window=1m"))
	require.NoError(t, err)
	require.Len(t, counts.Windows, 24*60)
	assert.Equal(t, search.Count{Begin: at(60), End: at(120), Objects: 1, Classes: map[string]int{"car": 1}}, counts.Windows[1])
	_, err = r.library.Count(t.Context(), r.Scope, r.query("window=1s"))
	assert.ErrorIs(t, err, store.ErrTooLarge)
}

func TestAnIndexThatIsDamagedOrOfAnEarlierStreamIsBuiltAnew(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t))
	name := r.Name("topic")
	path := filepath.Join(r.library.Folder, r.Scope, "topic")
	for _, objects := range [][]string{{"1", "2"}, {"3", "4"}, {"5"}, {"a long one", "6"}} {
		for i, object := range objects {
			reeltest.WriteMessages(t, r, name, minimal(-i, "", object+"|0|0|9|9|car"))
			objects[i] = ":" + object
		}
		assert.Equal(t, objects, r.found(""))
		require.NoError(t, r.library.Save(t.Context(), name))
		require.NoError(t, r.DeleteStream(t.Context(), name))
	}
	reeltest.WriteEvents(t, r, name, person(0, "7"))
	for _, spared := range []int{0, 2 * os.Getpagesize()} {
		require.NoError(t, r.library.Save(t.Context(), name))
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, slices.Concat(file[:spared], bytes.Repeat([]byte{0x5a}, len(file)-spared)), 0o600))
		assert.Equal(t, []string{":7"}, r.found(""))
	}
}

// counting counts the events that are read.
type counting struct {
	store.Store
	read atomic.Int64
}

type countingReader struct {
	store.EventReader
	read *atomic.Int64
}

func (c *counting) OpenEventReader(ctx context.Context, name store.Name, options store.EventReadOptions) (store.EventReader, error) {
	reader, err := c.Store.OpenEventReader(ctx, name, options)
	return countingReader{reader, &c.read}, err
}

func (c countingReader) Next(ctx context.Context) ([]byte, error) {
	c.read.Add(1)
	return c.EventReader.Next(ctx)
}

func TestAnIndexCatchesUpInStepsAndOutlivesItsProcess(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t))
	r.record("gate")
	var messages []string
	for i := range 5000 {
		messages = append(messages, minimal(i, "", fmt.Sprint(i, "|0|0|9|9|car")))
	}
	reeltest.WriteMessages(t, r, r.Name("gate-events"), messages...)
	r.library.Patience = time.Nanosecond
	assert.True(t, r.search("").Indexing)
	require.NoError(t, r.library.IndexAll(t.Context()))

	st := &counting{Store: r.Store}
	r.library = &search.Library{Store: st, Folder: r.library.Folder}
	answer := r.search("limit=10000")
	assert.False(t, answer.Indexing)
	assert.Len(t, answer.Sightings, 5000)
	assert.Less(t, st.read.Load(), int64(5))

	require.NoError(t, r.DeleteStream(t.Context(), r.Name("gate-events")))
	require.NoError(t, r.library.IndexAll(t.Context()))
	assert.NoFileExists(t, filepath.Join(r.library.Folder, r.Scope, "gate-events"))
}

func TestABadQueryNamesItsFault(t *testing.T) {
	for text, why := range map[string]string{
		"klass=person": "no such parameter", "confidence=80": "from 0 to 1", "confidence=NaN": "from 0 to 1", "region=1,1,0,0": "left,top",
		"region=0,0,1": "left,top", "begin=yesterday": "RFC 3339", "limit=0": "whole number", "window=1ms": "a second or more", "after=x": "next",
		"begin=2024-01-02T00:00:00Z&end=2024-01-01T00:00:00Z": "not before",
	} {
		values, _ := url.ParseQuery(text)
		_, err := search.ParseQuery(values)
		require.ErrorIs(t, err, store.ErrInvalid, text)
		assert.ErrorContains(t, err, why)
	}
}
