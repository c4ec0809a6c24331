package recorder

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/recorder/rtsp"
	"reel/store"
)

// However pushes and pops interleave, the queue keeps to its limit, what comes
// out is decodable and marks its holes, and every picture is delivered or counted.
func TestQueueOverflow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		health, budget := newHealth(slog.New(slog.DiscardHandler), store.Name{}), NewBudget(1<<30)
		q := newQueue(20_000, budget, health)
		var pushed, popped, last int64
		pop := func(t *rapid.T) bool {
			it, found := q.pop()
			if found {
				require.True(t, it.time == last+1 || it.key && it.restart, "picture %d follows %d", it.time, last)
				popped, last = popped+1, it.time
			}
			return found
		}
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				for range rapid.IntRange(1, 8).Draw(t, "count") {
					pushed++
					key := pushed == 1 || rapid.IntRange(0, 4).Draw(t, "key") == 4
					q.push([]item{{time: pushed, key: key, data: newBuffer(make([]byte, rapid.IntRange(1, 5000).Draw(t, "size")))}})
					require.LessOrEqual(t, q.size(), q.limit)
				}
			},
			"pop": func(t *rapid.T) { pop(t) },
		})
		for pop(t) {
		}
		require.Equal(t, pushed, popped+health.status().Lost[BufferOverflow])
		require.Zero(t, budget.used.Load())
	})
}

func TestBudgetBoundsAllQueuesButSparesOneThatKeepsUp(t *testing.T) {
	health, budget := newHealth(slog.New(slog.DiscardHandler), store.Name{}), NewBudget(8<<20)
	stuck := []*queue{newQueue(100<<20, budget, health), newQueue(100<<20, budget, health)}
	flowing := newQueue(100<<20, budget, health)
	for i := range 600 {
		for _, q := range append(stuck, flowing) {
			q.push([]item{{key: i%10 == 0, data: newBuffer(make([]byte, 50_000))}})
		}
		_, found := flowing.pop()
		require.True(t, found)
		require.LessOrEqual(t, budget.used.Load(), budget.limit+guaranteedBuffer)
	}
}

func TestRetriesAreQuickInAShortOutageAndSlowOnARefusal(t *testing.T) {
	var outage, password backoff
	for outage.waited < 2*time.Minute {
		require.LessOrEqual(t, outage.after(errRedated), 700*time.Millisecond)
	}
	for password.waited < time.Hour {
		require.Greater(t, password.after(rtsp.ErrUnauthorized), 5*time.Second)
	}
	require.Less(t, password.attempts, 25)
}
