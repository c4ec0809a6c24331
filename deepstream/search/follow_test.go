package search_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/event"
	"reel/deepstream/search"
	"reel/internal/reeltest"
	"reel/store"
)

// follow gives the objects of a feed.
func (r *rig) follow(text string) <-chan string {
	q, objects, ended := r.query(text), make(chan string, 100), make(chan struct{})
	tails, err := r.library.Tails(r.t.Context(), r.Scope, q)
	require.NoError(r.t, err)
	ctx, cancel := context.WithTimeout(r.t.Context(), 2*time.Minute)
	go func() {
		defer close(ended)
		defer close(objects)
		assert.ErrorIs(r.t, r.library.Follow(ctx, r.Scope, q, tails, func(arrival search.Arrival) error {
			for _, d := range arrival.Detections {
				objects <- d.Object
			}
			return nil
		}), context.Canceled)
	}()
	r.t.Cleanup(func() {
		cancel()
		<-ended
	})
	return objects
}

func TestAFeedHasOnlyWhatIsNewAndMatchesAndFindsNewStreams(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		r := newRig(t, st)
		reeltest.WriteEvents(t, r, r.Name("old"), person(0, "before"))
		feed := r.follow("class=person&confidence=0.5&region=0.4,0.4,0.6,0.6")
		unsure, aside := person(1, "unsure"), person(1, "aside")
		unsure.Confidence, aside.Box = 0.4, event.Box{Right: 9, Bottom: 9}
		reeltest.WriteMessages(t, r, r.Name("old"), "junk")
		reeltest.WriteEvents(t, r, r.Name("old"), reeltest.Seen(at(1), "car", "car", event.Moving), unsure, aside, person(1, "first"))
		assert.Equal(t, "first", <-feed)
		reeltest.WriteMessages(t, r, r.Name("new"), minimal(2, "of unknown size", "second|0|0|9|9|person|#|0.9"))
		assert.Equal(t, "second", <-feed)
		require.NoError(t, r.DeleteStream(t.Context(), r.Name("old")))
		reeltest.WriteEvents(t, r, r.Name("old"), person(3, "third"))
		assert.Equal(t, "third", <-feed)
	})
}

func (r *rig) tail(stream string) int64 {
	tails, err := r.library.Tails(r.t.Context(), r.Scope, search.Query{})
	require.NoError(r.t, err)
	return tails[stream][0]
}

func TestAFeedGoesOnOnceDamageIsTruncatedAway(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t))
	name := r.Name("topic")
	reeltest.WriteEvents(t, r, name, person(0, "before"))
	feed := r.follow("")
	reeltest.WriteEvents(t, r, name, person(1, "first"))
	writer, err := r.OpenWriter(t.Context(), name)
	require.NoError(t, err)
	require.NoError(t, writer.Append(t.Context(), []byte("these bytes are no event")))
	require.NoError(t, writer.Close(t.Context()))
	assert.Equal(t, "first", <-feed)
	assert.Contains(t, r.search("").Problems[0], "later events cannot be read")
	past := r.tail("topic")
	reeltest.WriteEvents(t, r, name, person(2, "second"))
	require.NoError(t, r.Truncate(t.Context(), name, past))
	assert.Equal(t, "second", <-feed)
}

// scaled shows a stream as Pravega does after scaling it at an offset: segment 0 is sealed, and segment 1 has the rest.
type scaled struct {
	store.Store
	at int64
}

type sealedReader struct {
	store.Reader
	at int64
}

type scaledReader struct {
	store.EventReader
	at int64
}

func (s scaled) OpenReader(ctx context.Context, name store.Name) (store.Reader, error) {
	reader, err := s.Store.OpenReader(ctx, name)
	return sealedReader{reader, s.at}, err
}

func (s sealedReader) Info(context.Context) (store.Info, error) {
	return store.Info{Tail: s.at, Sealed: true}, nil
}

func (s scaled) OpenEventReader(ctx context.Context, name store.Name, options store.EventReadOptions) (store.EventReader, error) {
	if offset, later := options.From[1]; later {
		options.From = store.Position{0: s.at + offset}
	}
	reader, err := s.Store.OpenEventReader(ctx, name, options)
	return scaledReader{reader, s.at}, err
}

func (s scaledReader) Position() store.Position {
	if offset := s.EventReader.Position()[0]; offset > s.at {
		return store.Position{1: offset - s.at}
	}
	return s.EventReader.Position()
}

func TestAFeedOfATopicThatHasScaledStartsAtThePresent(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t))
	reeltest.WriteEvents(t, r, r.Name("topic"), person(0, "before it scaled"))
	r.library.Store = scaled{r.Store, r.tail("topic")}
	reeltest.WriteEvents(t, r, r.Name("topic"), person(1, "after it scaled"))
	feed := r.follow("")
	reeltest.WriteEvents(t, r, r.Name("topic"), person(2, "new"))
	assert.Equal(t, "new", <-feed)
}
