package lease

import (
	"encoding/json"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"reel/store"
)

func TestLookingTwiceOutweighsAWrongClock(t *testing.T) {
	for _, skew := range []time.Duration{-time.Hour, 0, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			w := watcher{sightings: map[string]sighting{}}
			entry := func(version store.Version) store.Entry {
				value, err := json.Marshal(beat{Time: time.Now().Add(skew)})
				require.NoError(t, err)
				return store.Entry{Key: []byte("session"), Value: value, Version: version}
			}
			require.Equal(t, skew >= 0, w.seemsAlive(entry(1)), "the first look has only the clock")
			time.Sleep(time.Second)
			last := entry(2)
			require.True(t, w.seemsAlive(last))
			time.Sleep(time.Second)
			require.True(t, w.seemsAlive(last))
			time.Sleep(ownedSilenceLimit)
			require.False(t, w.seemsAlive(last))
		})
	}
}

func TestPatienceGrowsWithTheSilenceThatWentUnseen(t *testing.T) {
	for unseen, want := range map[time.Duration]time.Duration{
		math.MinInt64: silenceLimit, -time.Minute: silenceLimit, time.Second: silenceLimit,
		3 * time.Second: 6 * time.Second, time.Minute: recoverySilenceLimit, math.MaxInt64: recoverySilenceLimit,
	} {
		require.Equal(t, want, patience(time.Hour, unseen), unseen)
		require.Equal(t, recoverySilenceLimit, patience(time.Second, unseen), unseen)
	}
}
