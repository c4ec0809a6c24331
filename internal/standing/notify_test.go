package standing

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/event"
	"reel/deepstream/search"
	"reel/index"
	"reel/store"
)

func seen(second int, object string, kind event.Kind) *search.Detection {
	return &search.Detection{Camera: "gate", Class: "car", Object: object, Kind: kind, Time: index.Time(17e17).Add(time.Duration(second) * time.Second)}
}

func TestOnlyTheStartOfASightingIsNews(t *testing.T) {
	p := &progress{Present: map[string]presence{}}
	for i, step := range []struct {
		*search.Detection
		news bool
	}{
		{seen(0, "1", event.Entry), true},
		{seen(50, "1", event.Moving), false},
		{seen(20, "1", event.Moving), false}, // late
		{seen(100, "1", event.Stopped), false},
		{seen(400, "1", event.Stopped), false},
		{seen(410, "1", event.Exit), false},
		{seen(500, "1", event.Entry), true}, // the id is used again
		{seen(500, "2", event.Exit), false},
		{seen(500, "", event.Moving), true},
		{seen(510, "", event.Moving), false},
		{seen(600, "", event.Moving), true},
	} {
		assert.Equal(t, step.news, p.isNews(step.Detection), "step %d", i)
	}
}

func TestProgressFitsATableEntryHoweverManyObjectsThereAre(t *testing.T) {
	p := &progress{Present: map[string]presence{}}
	for i := range 3*mostPresent - 1 {
		require.True(t, p.isNews(seen(i/1000, fmt.Sprint(i), event.Parked)))
	}
	text, err := json.Marshal(p)
	require.NoError(t, err)
	assert.Less(t, len(text), store.MaxValueSize)
	assert.False(t, p.isNews(seen(30, fmt.Sprint(3*mostPresent-2), event.Parked)), "the latest are remembered")
}

func TestAnEventCannotWriteMarkupIntoAChat(t *testing.T) {
	d := seen(0, "1", event.Entry)
	d.Class, d.Camera = "<!channel>\n@all", "Süd_2.a[x](y)"
	assert.Equal(t, "Reel:  channel all at yard/Süd_2.a x y , 2023-11-14T22:12:43Z", describe("yard", d))
}
