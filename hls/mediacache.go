package hls

import (
	"bytes"
	"context"
	"maps"
	"sync"
	"time"

	"reel/video"
)

// mediaCache holds the parts and segments near the edge that viewers have asked for.
type mediaCache struct {
	reader *video.Reader

	mutex   sync.Mutex
	entries map[[2]int64]func() ([]byte, error)
}

func (c *mediaCache) get(ctx context.Context, begin, end int64, followed bool) ([]byte, error) {
	key := [2]int64{begin, end}
	c.mutex.Lock()
	load := c.entries[key]
	if load == nil {
		load = sync.OnceValues(func() ([]byte, error) {
			// Others wait for this, so the first viewer's leaving must not stop it.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
			defer cancel()
			media := bytes.NewBuffer(make([]byte, 0, end-begin))
			err := writeFrames(ctx, media, c.reader, begin, end, &retimer{followed: followed})
			return media.Bytes(), err
		})
		c.entries[key] = load
	}
	c.mutex.Unlock()
	media, err := load()
	if err != nil {
		c.mutex.Lock()
		delete(c.entries, key)
		c.mutex.Unlock()
	}
	return media, err
}

// keepFrom forgets what ends before an offset.
func (c *mediaCache) keepFrom(offset int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.entries == nil {
		c.entries = map[[2]int64]func() ([]byte, error){}
	}
	maps.DeleteFunc(c.entries, func(key [2]int64, _ func() ([]byte, error)) bool { return key[1] < offset })
}
