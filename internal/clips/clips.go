// Package clips keeps named copies of stretches of video. A clip is an ordinary,
// sealed recording, so everything that plays or exports one works on it.
//
// The store cannot rename, so a clip is written under its final name but tagged as
// a draft, which no listing shows. One change of tags then publishes it whole.
package clips

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"reel/index"
	"reel/internal/catalog"
	"reel/internal/respond"
	"reel/store"
	"reel/video"
	"reel/video/export"
)

const (
	prefix    = "clip."
	draftTag  = "clip-draft"
	sourceTag = "clip-of."
	// MaxCopies is how many clips may be in the making at once.
	MaxCopies = 2
)

// ErrBusy refuses a clip while MaxCopies others are being made.
var ErrBusy = respond.Because(respond.ErrTooManyRequests, "other clips are being made; try again shortly")

// Clip describes one clip.
type Clip struct {
	Name string `json:"name"`
	// Stream is the recording that it was copied from.
	Stream string     `json:"stream"`
	Begin  index.Time `json:"begin"`
	End    index.Time `json:"end"`
	Bytes  int64      `json:"bytes"`
	// Recording is the clip's own stream, in the same scope.
	Recording string `json:"recording"`
}

// Is reports whether a recording is a clip, which nothing may delete unasked.
func Is(name store.Name) bool { return strings.HasPrefix(name.Stream, prefix) }

// Library is the clips of one store.
type Library struct {
	Readers *catalog.Readers
	// Room, unless nil, fails while there is no space for more video.
	Room func() error

	mutex  sync.Mutex
	making []store.Name
}

func recordingOf(scope, clip string) (store.Name, error) {
	name := store.Name{Scope: scope, Stream: prefix + clip}
	if err := store.ValidateScope(scope); err != nil {
		return name, err
	}
	if clip == "" || video.ValidateName(name) != nil {
		return name, fmt.Errorf("%w clip name %.300q: use up to 238 ASCII letters, digits, hyphens and dots, and do not end in -index", store.ErrInvalid, clip)
	}
	return name, nil
}

// List returns a scope's clips, by name.
func (l *Library) List(ctx context.Context, scope string) ([]Clip, error) {
	if err := l.dropAbandoned(ctx, scope); err != nil {
		return nil, err
	}
	streams, err := video.List(ctx, l.Readers.Store(), scope)
	clips := []Clip{}
	for _, stream := range streams {
		if name := (store.Name{Scope: scope, Stream: stream}); Is(name) {
			clip, err := l.describe(ctx, name)
			// One that is damaged is listed too, so that it hides no others and can be deleted.
			if err == nil || errors.Is(err, store.ErrCorrupt) {
				clips = append(clips, clip)
			} else if !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
		}
	}
	return clips, err
}

func (l *Library) describe(ctx context.Context, name store.Name) (Clip, error) {
	st := l.Readers.Store()
	clip := Clip{Name: strings.TrimPrefix(name.Stream, prefix), Recording: name.Stream}
	tags, err := st.Tags(ctx, name)
	if err != nil {
		return clip, err
	}
	for _, tag := range tags {
		if source, found := strings.CutPrefix(tag, sourceTag); found {
			clip.Stream = source
		}
	}
	reader, err := video.OpenReader(ctx, st, name)
	if err != nil {
		return clip, err
	}
	defer reader.Close()
	summary, err := catalog.Summarize(ctx, reader)
	clip.Begin, clip.End, clip.Bytes = summary.Begin, summary.End, summary.Bytes
	switch {
	case errors.Is(err, store.ErrNotFound):
		err = nil // a crash cut its deletion short; it is listed so that it can be deleted again
	case err == nil && clip.Stream != "" && !summary.Sealed:
		err = video.Seal(ctx, st, name) // a crash came just after its publication
	}
	return clip, err
}

// Create copies a range, from the key frame that shows its begin. It leaves nothing behind if it fails.
func (l *Library) Create(ctx context.Context, clip string, source store.Name, within video.Interval) (Clip, error) {
	name, err := recordingOf(source.Scope, clip)
	if err != nil {
		return Clip{}, err
	}
	if within.Begin == 0 || within.End == 0 {
		return Clip{}, fmt.Errorf("%w clip: give both begin and end", store.ErrInvalid)
	}
	if err := l.dropAbandoned(ctx, name.Scope); err != nil {
		return Clip{}, err
	}
	if err := l.claim(name); err != nil {
		return Clip{}, err
	}
	defer l.release(name)
	err = l.Readers.Use(ctx, source, func(reader *video.Reader) error {
		view, err := reader.View(ctx)
		if err != nil {
			return err
		}
		frames, err := export.FindBoundedRange(ctx, view, within)
		if err != nil {
			return err
		}
		return l.make(ctx, name, reader, frames)
	})
	if err != nil {
		return Clip{}, err
	}
	return l.describe(ctx, name)
}

func (l *Library) claim(name store.Name) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if slices.Contains(l.making, name) {
		return store.StreamError(name, store.ErrOwned)
	}
	if len(l.making) >= MaxCopies {
		return ErrBusy
	}
	l.making = append(l.making, name)
	return nil
}

func (l *Library) release(name store.Name) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.making = slices.DeleteFunc(l.making, func(other store.Name) bool { return other == name })
}

// dropAbandoned deletes the drafts of a process that died.
func (l *Library) dropAbandoned(ctx context.Context, scope string) error {
	st := l.Readers.Store()
	drafts, err := st.Streams(ctx, scope, draftTag)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, draft := range drafts {
		name := store.Name{Scope: scope, Stream: draft}
		// The listing may be older than the clip's publication.
		if tags, _ := st.Tags(ctx, name); slices.Contains(tags, draftTag) && !slices.Contains(l.making, name) {
			_ = video.Delete(ctx, st, name) // another process is still writing it, or the next call tries again
		}
	}
	return err
}

// Delete removes a clip.
func (l *Library) Delete(ctx context.Context, scope, clip string) error {
	name, err := recordingOf(scope, clip)
	if err != nil {
		return err
	}
	st := l.Readers.Store()
	tags, err := st.Tags(ctx, name)
	if err != nil {
		return err
	}
	if !slices.Contains(tags, video.Tag) {
		return store.StreamError(name, store.ErrNotFound)
	}
	return video.Delete(ctx, st, name)
}
