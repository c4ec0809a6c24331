package standing

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"reel/deepstream/event"
	"reel/deepstream/search"
	"reel/index"
	"reel/internal/webhook"
	"reel/store"
)

const (
	// saveInterval bounds what is read again after a restart. It sends nothing twice, as Present is saved with the position.
	saveInterval = 30 * time.Second
	saveTimeout  = 5 * time.Second
	// mostPresent keeps a stream's progress within a table's entry.
	mostPresent = 8000
)

// Notification is the body of a webhook.
type Notification struct {
	// ID is the same if a notification is sent again.
	ID      string `json:"id"`
	Event   string `json:"event"`
	Scope   string `json:"scope"`
	Webhook string `json:"webhook"`
	search.Detection
	// Text is the same for a person. Chat services show it.
	Text string `json:"text"`
}

// markup is all that a chat service might take for a mention, a link or a new line.
var markup = regexp.MustCompile(`[^\pL\pM\pN ._-]+`)

func describe(scope string, d *search.Detection) string {
	class, camera := markup.ReplaceAllString(d.Class, " "), markup.ReplaceAllString(d.Camera, " ")
	return fmt.Sprintf("Reel: %s at %s/%s, %s", class, scope, camera, d.Time.UTC().Format(time.RFC3339))
}

// progress is how far a webhook has got in one stream.
type progress struct {
	Position store.Position
	// Present has the objects that were reported, each with the time in which an event of it is no news.
	Present map[string]presence

	version store.Version
	saved   time.Time
}

// presence is in seconds of the video's time.
type presence struct{ From, Until int64 }

// isNews notes a detection, and reports whether it starts a sighting.
func (p *progress) isNews(d *search.Detection) bool {
	const absence = int64(search.Absence / time.Second)
	key, at := digest(8, d.Camera, search.Identity(d.Object, d.Class)), int64(d.Time/index.Time(time.Second))
	known, found := p.Present[key]
	now := presence{at - absence, at + absence}
	if d.Kind.Still() {
		now.Until += int64(event.Hold / time.Second)
	}
	found = found && at >= known.From && at <= known.Until
	switch {
	case found && d.Kind == event.Exit:
		p.Present[key] = presence{known.From, min(known.Until, now.Until)}
	case found:
		p.Present[key] = presence{min(known.From, now.From), max(known.Until, now.Until)}
	case d.Kind != event.Exit:
		p.forget(at)
		p.Present[key] = now
		return true
	}
	return false
}

// forget drops the objects that are long gone, and the older half of too many. Sensors that share a topic may lag each other.
func (p *progress) forget(now int64) {
	const every, lag = 100, int64(event.Hold / time.Second)
	if len(p.Present)%every != every-1 {
		return
	}
	before := now - lag
	if len(p.Present) >= mostPresent {
		all := slices.SortedFunc(maps.Values(p.Present), func(a, b presence) int { return int(a.Until - b.Until) })
		before = all[len(all)/2].Until + 1
	}
	maps.DeleteFunc(p.Present, func(_ string, each presence) bool { return each.Until < before })
}

func digest(size int, parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:size])
}

// notifier sends one webhook's notifications, one at a time.
type notifier struct {
	*definition
	sender *webhook.Sender
	table  store.Table
	leads  func() bool

	mutex   sync.Mutex
	streams map[string]*progress
}

// notify goes on from the stored progress until it fails.
func (w *Webhooks) notify(ctx context.Context, d *definition, leads func() bool) error {
	query, err := parseQuery(d.Query)
	if err != nil {
		return err
	}
	n := &notifier{definition: d, leads: leads, streams: map[string]*progress{}}
	if n.sender, err = webhook.NewSender(d.URL, w.place.Logger.With("scope", d.Scope, "name", d.Name)); err != nil {
		return err
	}
	var entries []store.Entry
	if n.table, entries, err = w.openProgress(ctx); err != nil {
		return err
	}
	from := search.Positions{}
	maps.Copy(from, d.Start)
	for _, entry := range entries {
		if stream, isOurs := strings.CutPrefix(string(entry.Key), d.ID+"/"); isOurs {
			p := &progress{version: entry.Version}
			if err := json.Unmarshal(entry.Value, p); err != nil {
				return err
			}
			n.streams[stream], from[stream] = p, p.Position
		}
	}
	return w.library.Follow(ctx, d.Scope, query, from, func(arrival search.Arrival) error { return n.take(ctx, arrival) })
}

func (n *notifier) take(ctx context.Context, arrival search.Arrival) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	p := n.streams[arrival.Stream]
	if p == nil {
		p = &progress{Present: map[string]presence{}, version: store.Absent}
		n.streams[arrival.Stream] = p
	}
	due := time.Since(p.saved) > saveInterval
	for _, d := range arrival.Detections {
		if !p.isNews(&d) {
			continue
		}
		if !n.leads() {
			return errNotLeading
		}
		text, id := describe(n.Scope, &d), digest(16, n.ID, d.Stream, d.Camera, d.Object, d.Class, d.Time)
		if !n.sender.Deliver(ctx, Notification{id, "object.seen", n.Scope, n.Name, d, text}, text, time.Time{}) {
			return ctx.Err()
		}
		due = true
	}
	if !due {
		return nil
	}
	p.Position = arrival.Position()
	return n.save(ctx, arrival.Stream, p)
}

// save outlasts a shutdown, which would otherwise repeat what was just sent. It fails if another node has got further.
func (n *notifier) save(ctx context.Context, stream string, p *progress) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	value, err := json.Marshal(p)
	if err != nil {
		return err
	}
	versions, err := n.table.Put(ctx, store.Entry{Key: []byte(n.ID + "/" + stream), Value: value, Version: p.version})
	if err == nil {
		p.version, p.saved = versions[0], time.Now()
	}
	return err
}
