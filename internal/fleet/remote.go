package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"reel/internal/cluster"
	"reel/internal/logbook"
	"reel/internal/manifest"
	"reel/store"
)

const (
	reportInterval = time.Second
	// A report is read again when it is this old, and only when someone asks.
	reportLifetime = reportInterval / 4
	reportTimeout  = 2 * time.Second
	logTimeout     = 10 * time.Second
	// logBudget bounds the logs in one report, which is one entry of a table.
	logBudget = store.MaxValueSize / 2
)

// report is what a node tells the others. Its keys are the resources' IDs, as text.
type report struct {
	Statuses map[string]Status         `json:"statuses"`
	Logs     map[string][]logbook.Line `json:"logs,omitempty"`
}

// Report publishes this node's states, and the logs that others follow, until ctx ends. A lone node writes nothing.
func (f *Fleet) Report(ctx context.Context) {
	var (
		sentAt   time.Time
		sentLogs []manifest.ID
	)
	for ticks := time.Tick(reportLifetime); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		heard, logs := f.config.Node.Audience()
		if !heard || time.Since(sentAt) < reportInterval && slices.Equal(logs, sentLogs) {
			continue
		}
		sentAt, sentLogs = time.Now(), logs
		sending, cancel := context.WithTimeout(ctx, logTimeout)
		if err := f.config.Node.Publish(sending, f.report(logs)); errors.Is(err, store.ErrTooLarge) {
			f.config.Logger.Warn("other nodes cannot show this one's states", "error", err)
		}
		cancel()
	}
}

func (f *Fleet) report(logs []manifest.ID) report {
	const lineOverhead = 40
	own := report{Statuses: map[string]Status{}, Logs: map[string][]logbook.Line{}}
	for id, status := range f.Statuses() {
		own.Statuses[id.String()] = status
	}
	for _, id := range logs {
		lines := f.localLog(id, 0)
		first := len(lines)
		for room := logBudget / len(logs); first > 0; first-- {
			if room -= len(lines[first-1].Text) + lineOverhead; room < 0 {
				break
			}
		}
		own.Logs[id.String()] = lines[first:]
	}
	return own
}

// reportCache lets one reading serve a listing of all a node's cameras.
type reportCache struct {
	mutex  sync.Mutex
	readAt time.Time
	report report
	err    error
}

func (f *Fleet) reportOf(node string) (report, error) {
	if f.config.Node.Role() == cluster.Unconfirmed {
		return report{}, store.ErrUnavailable
	}
	found, known := f.reports.LoadOrStore(node, &reportCache{})
	if !known { // nodes come and go
		time.AfterFunc(time.Minute, func() { f.reports.Delete(node) })
	}
	cache := found.(*reportCache)
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	if age := time.Since(cache.readAt); age > reportLifetime && cache.err == nil || age > logTimeout/2 {
		ctx, cancel := context.WithTimeout(context.Background(), reportTimeout)
		defer cancel()
		cache.report = report{}
		if cache.err = f.config.Node.Fetch(ctx, node, &cache.report); errors.Is(cache.err, store.ErrNotFound) {
			cache.err = nil // its first is yet to come
		}
		cache.readAt = time.Now()
	}
	return cache.report, cache.err
}

func (f *Fleet) remoteStatus(id manifest.ID, at cluster.Location, stopped bool) Status {
	theirs, err := f.reportOf(at.Node)
	status, found := theirs.Statuses[id.String()]
	switch {
	case found:
	case stopped:
		status.State = Stopped
	case err != nil:
		status.State, status.Reason = Unknown, fmt.Sprintf("node %s cannot be asked: %v", at.Name, err)
	default:
		status.State, status.Reason = Waiting, "node "+at.Name+" is about to start it"
	}
	status.Node = at.Name
	return status
}

func (f *Fleet) remoteLog(ctx context.Context, id manifest.ID) ([]logbook.Line, error) {
	f.config.Node.Follow(id)
	for deadline := time.Now().Add(logTimeout); ; time.Sleep(reportLifetime / 2) {
		at := f.config.Node.Locate(id)
		if at.Here || at.Node == "" {
			return f.localLog(id, 0), nil
		}
		theirs, err := f.reportOf(at.Node)
		if lines, found := theirs.Logs[id.String()]; found {
			return lines, nil
		}
		if err != nil || ctx.Err() != nil || time.Now().After(deadline) {
			return nil, fmt.Errorf("%w: node %s, which has the log of %s, does not answer", store.ErrUnavailable, at.Name, id)
		}
	}
}
