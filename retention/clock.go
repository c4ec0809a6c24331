package retention

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"reel/index"
	"reel/store"
)

// stepTolerance is the largest forward step of the wall clock that is believed at once.
const stepTolerance = time.Minute

// clockTable, in a recording's scope, holds a trustedClock under the recording's name.
const clockTable = "reel-retention-clocks"

// Instant is a reading of the host's two clocks.
type Instant struct {
	Wall index.Time
	// Uptime cannot be set. It is comparable between readings with one Boot.
	Uptime time.Duration
	Boot   string
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, no stored clock is used
	return strings.TrimSpace(string(id))
})

func hostInstant() Instant {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) // fails only for an unknown clock
	return Instant{Wall: index.Now(), Uptime: time.Duration(uptime.Nano()), Boot: bootID()}
}

// trustedClock gives the time from which ages are counted. It is the wall clock,
// except that it does not follow a step forward until the recording has been
// dated by the new clock for a whole retention period. By then, all that was
// recorded before the step has expired by either clock.
type trustedClock struct {
	Boot string `json:"boot"`
	// Epoch is the believed time at uptime zero.
	Epoch index.Time `json:"epoch"`
	// Claimed is a later epoch, which wall clock and recording have agreed on since ClaimedAt.
	Claimed   index.Time    `json:"claimed"`
	ClaimedAt time.Duration `json:"claimedAt"`
}

// read takes the time of the recording's last record as a second witness.
func (c *trustedClock) read(now Instant, newest index.Time, maxAge time.Duration) index.Time {
	if c.Epoch == 0 || c.Boot != now.Boot {
		// A host that boots with an old date may step forward as far as its recording at once.
		*c = trustedClock{Boot: now.Boot, Epoch: max(1, max(now.Wall, newest).Add(-now.Uptime))}
	}
	claim := min(now.Wall, newest).Add(-now.Uptime)
	switch {
	case now.Wall.Add(-now.Uptime).Sub(c.Epoch) <= stepTolerance:
		c.Claimed, c.ClaimedAt = 0, 0
	case c.Claimed != 0 && now.Uptime-c.ClaimedAt >= maxAge:
		c.Epoch, c.Claimed, c.ClaimedAt = c.Claimed, 0, 0
	case c.Claimed == 0 && claim.Sub(c.Epoch) > stepTolerance:
		c.Claimed, c.ClaimedAt = claim, now.Uptime
	}
	if believed := c.Epoch.Add(now.Uptime); now.Wall.Sub(believed) > stepTolerance {
		return believed
	}
	return now.Wall
}

// storedClock lets a trustedClock outlive its process, as restarting a recorder
// is the first thing that people try when the time is wrong.
type storedClock struct {
	trustedClock
	store store.Store
	name  store.Name
	saved trustedClock
}

func (c *storedClock) table(ctx context.Context) (store.Table, error) {
	return c.store.OpenTable(ctx, store.Name{Scope: c.name.Scope, Stream: clockTable})
}

func (c *storedClock) loadOnce(ctx context.Context) error {
	if c.Epoch != 0 {
		return nil
	}
	table, err := c.table(ctx)
	if err != nil {
		return c.explain(err)
	}
	entry, err := table.Get(ctx, []byte(c.name.Stream))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(entry.Value, &c.saved)
	}
	if err == nil && c.saved.Boot != "" {
		c.trustedClock = c.saved
	}
	return c.explain(err)
}

func (c *storedClock) saveChanges(ctx context.Context) error {
	if c.trustedClock == c.saved {
		return nil
	}
	value, err := json.Marshal(c.trustedClock)
	if err != nil {
		return err
	}
	table, err := c.table(ctx)
	if err == nil {
		_, err = table.Put(ctx, store.Entry{Key: []byte(c.name.Stream), Value: value, Version: store.AnyVersion})
	}
	if err == nil {
		c.saved = c.trustedClock
	}
	return c.explain(err)
}

func (c *storedClock) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot keep the retention clock of %s in table %s: %w", c.name, clockTable, err)
}
