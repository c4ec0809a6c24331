// Package webhook tells other systems when something fails, and when it recovers.
package webhook

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	lookInterval = 500 * time.Millisecond
	// What is merely starting, such as a camera that has yet to send a key frame, gets this much longer.
	startingGrace = time.Minute
)

// Subject is a camera, a pipeline, the disk or the store.
type Subject struct {
	Kind  string `json:"kind"`
	Scope string `json:"scope,omitempty"`
	Name  string `json:"name,omitempty"`
}

// Condition is how a subject is doing.
type Condition struct {
	Healthy, Starting bool
	Reason            string
}

// Event is the body of a webhook.
type Event struct {
	// Event is the subject's kind, a dot, and failed, recovered or stopped.
	Event string    `json:"event"`
	Time  time.Time `json:"time"`
	Subject
	Reason string `json:"reason,omitempty"`
	// Text is the same for a person. Chat services show it.
	Text string `json:"text"`
}

type trouble struct {
	since    time.Time
	reported bool
}

// Monitor turns conditions into events. Only trouble that lasts for Delay is reported.
type Monitor struct {
	Delay    time.Duration
	troubles map[Subject]*trouble
}

// Watch looks at the conditions until ctx ends.
func (m *Monitor) Watch(ctx context.Context, look func() map[Subject]Condition, send func(Event)) {
	for ticks := time.Tick(lookInterval); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			for _, event := range m.Step(now, look()) {
				send(event)
			}
		}
	}
}

// Step takes the conditions of all that ought to be working.
func (m *Monitor) Step(now time.Time, conditions map[Subject]Condition) (events []Event) {
	if m.troubles == nil {
		m.troubles = map[Subject]*trouble{}
	}
	for subject, known := range m.troubles {
		condition, expected := conditions[subject]
		if expected && !condition.Healthy {
			continue
		}
		if delete(m.troubles, subject); known.reported {
			events = append(events, newEvent(now, subject, map[bool]string{true: "recovered", false: "stopped"}[expected], ""))
		}
	}
	for subject, condition := range conditions {
		if condition.Healthy {
			continue
		}
		if m.troubles[subject] == nil {
			m.troubles[subject] = &trouble{since: now}
		}
		known, delay := m.troubles[subject], m.Delay
		if condition.Starting {
			delay += startingGrace
		}
		if !known.reported && now.Sub(known.since) >= delay {
			known.reported, events = true, append(events, newEvent(now, subject, "failed", condition.Reason))
		}
	}
	return events
}

func newEvent(now time.Time, subject Subject, change, reason string) Event {
	name := subject.Kind
	if subject.Name != "" {
		name = subject.Kind + " " + strings.TrimPrefix(subject.Scope+"/"+subject.Name, "/")
	}
	text := strings.TrimSuffix(fmt.Sprintf("Reel: %s %s: %s", name, change, reason), ": ")
	return Event{Event: subject.Kind + "." + change, Time: now.UTC(), Subject: subject, Reason: reason, Text: text}
}
