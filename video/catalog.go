package video

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"reel/store"
)

// Tag marks the data stream of a recording.
const Tag = "video"

const indexSuffix = "-index"

// IndexName is the stream that holds a recording's index.
func IndexName(name store.Name) store.Name {
	name.Stream += indexSuffix
	return name
}

// RunsName is the stream that holds a recording's list of runs. It is named as
// the index of the index, which no recording can have.
func RunsName(name store.Name) store.Name { return IndexName(IndexName(name)) }

// ValidateName checks that a recording can be written under name.
func ValidateName(name store.Name) error {
	if err := name.Validate(); err != nil {
		return err
	}
	if strings.HasSuffix(name.Stream, indexSuffix) {
		return fmt.Errorf("%w recording name %q: names that end in %q belong to indexes", store.ErrInvalid, name.Stream, indexSuffix)
	}
	if longest := store.MaxNameLength - 2*len(indexSuffix); len(name.Stream) > longest {
		return fmt.Errorf("%w recording name %q: use at most %d characters", store.ErrInvalid, name.Stream, longest)
	}
	return nil
}

// Create makes an empty recording in an existing scope, or completes one that
// lacks a stream or its tag. The data stream comes last, as it is what lists.
func Create(ctx context.Context, st store.Store, name store.Name) error {
	if err := ValidateName(name); err != nil {
		return err
	}
	tags, err := st.Tags(ctx, name)
	exists := err == nil || errors.Is(err, store.ErrCorrupt) // damaged tags are written anew
	if !exists && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if exists && !slices.Contains(tags, Tag) {
		if err := refuseForeignData(ctx, st, name); err != nil {
			return err
		}
	}
	for _, companion := range []store.Name{IndexName(name), RunsName(name)} {
		if err := st.CreateStream(ctx, companion, store.StreamConfig{}); err != nil {
			return err
		}
	}
	if !exists {
		return st.CreateStream(ctx, name, store.StreamConfig{Tags: []string{Tag}})
	}
	if !slices.Contains(tags, Tag) {
		return st.SetTags(ctx, name, append(tags, Tag))
	}
	return nil
}

// refuseForeignData keeps video out of a stream that holds something else, such as events.
func refuseForeignData(ctx context.Context, st store.Store, name store.Name) error {
	reader, err := OpenReader(ctx, st, name)
	if err != nil {
		return err
	}
	defer reader.Close()
	info, err := reader.Info(ctx)
	if err != nil || info.Head == info.Tail {
		return err
	}
	frames := reader.Frames(info.Head, info.Tail)
	defer frames.Close()
	if _, err = frames.Next(ctx); errors.Is(err, store.ErrCorrupt) {
		return fmt.Errorf("%w recording name %s: that stream holds something other than video", store.ErrInvalid, name)
	}
	return err
}

// List returns the names of the recordings in a scope.
func List(ctx context.Context, st store.Store, scope string) ([]string, error) {
	return st.Streams(ctx, scope, Tag)
}

// ListAll returns the recordings of the given scopes, or of every scope if none is given.
func ListAll(ctx context.Context, st store.Store, scopes ...string) (names []store.Name, err error) {
	if len(scopes) == 0 {
		scopes, err = st.Scopes(ctx)
	}
	for _, scope := range scopes {
		streams, err := List(ctx, st, scope)
		if err != nil {
			return nil, err
		}
		for _, stream := range streams {
			names = append(names, store.Name{Scope: scope, Stream: stream})
		}
	}
	return names, err
}

// Seal ends a recording for good. Close its Writer first.
func Seal(ctx context.Context, st store.Store, name store.Name) error {
	if err := st.Seal(ctx, name); err != nil {
		return err
	}
	return st.Seal(ctx, IndexName(name))
}

// Delete removes a recording, unless it is being written.
func Delete(ctx context.Context, st store.Store, name store.Name) error {
	if _, err := st.Tags(ctx, name); err != nil && !errors.Is(err, store.ErrCorrupt) {
		return err
	}
	if owned, err := st.Owned(ctx, name); err != nil && !errors.Is(err, store.ErrCorrupt) {
		return err
	} else if owned {
		return store.StreamError(name, store.ErrOwned)
	}
	// The data goes last: an index without it would misdirect a new recording of the name.
	for _, companion := range []store.Name{RunsName(name), IndexName(name)} {
		if err := st.DeleteStream(ctx, companion); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return st.DeleteStream(ctx, name)
}
