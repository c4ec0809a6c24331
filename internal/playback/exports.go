package playback

import (
	"maps"
	"sync"
	"time"

	"reel/internal/respond"
	"reel/video/export"
)

const (
	// MaxExports is how many exports may be planned or sent at once.
	MaxExports = 8
	// Players fetch a file in many ranges, so its plan is kept for a while after each.
	planIdleTime = time.Minute
	maxIdlePlans = 16
)

// exports bounds the exports under way, and keeps their plans.
type exports struct {
	mutex   sync.Mutex
	running int
	plans   map[download]*plan
}

// download is one client's use of one URL. Its later ranges must come from the
// same file, even if the recording has grown meanwhile.
type download struct{ client, uri string }

type plan struct {
	*export.File
	within export.Range
	// users counts the requests, and the map while the plan is in it.
	users int
	used  time.Time
}

func (e *exports) enter() (leave func(), err error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.running == MaxExports {
		return nil, respond.Because(respond.ErrTooManyRequests, "%d exports are under way; try again when one has finished", MaxExports)
	}
	e.running++
	return func() {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		e.running--
	}, nil
}

// find lends a plan until release, or returns nil.
func (e *exports) find(key download) *plan {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	p := e.plans[key]
	if p != nil {
		p.users++
	}
	return p
}

// keep adds a plan, which is lent until release.
func (e *exports) keep(key download, file *export.File, within export.Range) *plan {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.plans == nil {
		e.plans = map[download]*plan{}
	}
	if old := e.plans[key]; old != nil {
		old.drop()
	}
	p := &plan{File: file, within: within, users: 2, used: time.Now()}
	if e.plans[key] = p; len(e.plans) > MaxExports+maxIdlePlans {
		oldest := p.used
		for _, other := range e.plans {
			if other.users == 1 && other.used.Before(oldest) {
				oldest = other.used
			}
		}
		e.forget(oldest)
	}
	return p
}

func (e *exports) release(p *plan) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	p.used = time.Now()
	p.drop()
	time.AfterFunc(planIdleTime, func() {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		e.forget(time.Now().Add(-planIdleTime))
	})
}

// forget drops the plans that have been idle since a time.
func (e *exports) forget(since time.Time) {
	maps.DeleteFunc(e.plans, func(_ download, p *plan) bool {
		idle := p.users == 1 && !p.used.After(since)
		if idle {
			p.drop()
		}
		return idle
	})
}

func (p *plan) drop() {
	if p.users--; p.users == 0 {
		p.Close()
	}
}
