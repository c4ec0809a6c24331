package pravega

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"reel/store"
	"reel/store/pravega/internal/segment"
)

// Pravega's limits. A controller answers tags beyond them with an internal error.
const maxTags, maxTagLength = 127, 255

// mostCreations at once keep a controller busy, and none of them waits there until it is given up on.
const mostCreations = 64

// CreateScope implements store.Catalog.
func (s *Store) CreateScope(ctx context.Context, scope string) error {
	return s.withScope(ctx, scope, func() error { return s.controller.CreateScope(ctx, scope) })
}

// DeleteScope implements store.Catalog.
func (s *Store) DeleteScope(ctx context.Context, scope string) error {
	return s.withScope(ctx, scope, func() error { return s.controller.DeleteScope(ctx, scope) })
}

// Scopes implements store.Catalog.
func (s *Store) Scopes(ctx context.Context) (scopes []string, err error) {
	err = s.cluster.Retry(ctx, func() error {
		scopes, err = s.controller.Scopes(ctx)
		return err
	})
	return listing(scopes), err
}

// CreateStream implements store.Catalog.
func (s *Store) CreateStream(ctx context.Context, name store.Name, config store.StreamConfig) error {
	return s.withStream(ctx, name, func() error {
		if err := validateTags(config.Tags); err != nil {
			return err
		}
		// Asking costs the controller much less than creating what exists, and fails for a stream that is half made.
		if _, err := s.controller.CurrentSegments(ctx, name); err == nil {
			return nil
		}
		turns := s.creations
		if len(config.Tags) > 0 {
			// Each part is changed by compare-and-swap, and a creation that loses there three times sleeps for 10 s.
			turns = s.taggedCreations[tagPart(name.Stream)]
		}
		if err := turns.Acquire(ctx, 1); err != nil {
			return err
		}
		defer turns.Release(1)
		return s.controller.CreateStream(ctx, name, max(config.Segments, 1), config.Tags)
	})
}

// Streams implements store.Catalog.
func (s *Store) Streams(ctx context.Context, scope, tag string) (streams []string, err error) {
	err = s.withScope(ctx, scope, func() error {
		streams, err = s.controller.Streams(ctx, scope, tag)
		return err
	})
	return listing(streams), err
}

// Tags implements store.Catalog.
func (s *Store) Tags(ctx context.Context, name store.Name) (tags []string, err error) {
	err = s.withStream(ctx, name, func() error {
		tags, err = s.controller.Tags(ctx, name)
		return err
	})
	slices.Sort(tags)
	return tags, err
}

// SetTags implements store.Catalog. It fails with store.ErrSealed for a sealed stream, as a controller
// would try for ever to update the sealed segment, and make no other change to the stream meanwhile.
func (s *Store) SetTags(ctx context.Context, name store.Name, tags []string) error {
	return s.withStream(ctx, name, func() error {
		if err := validateTags(tags); err != nil {
			return err
		}
		current, err := s.controller.CurrentSegments(ctx, name)
		if err == nil && len(current) == 1 {
			_, err = openTail(ctx, s.cluster.Segment(name, current[0].ID))
		}
		if err != nil {
			return err
		}
		return s.controller.SetTags(ctx, name, tags)
	})
}

// Seal implements store.Catalog. As with Pravega's own byte stream clients, a
// single segment is sealed at its store.
func (s *Store) Seal(ctx context.Context, name store.Name) error {
	err := s.withByteStream(ctx, name, func(target *segment.Segment) error {
		current, err := s.controller.CurrentSegments(ctx, name)
		if err != nil {
			return err
		}
		if len(current) > 1 || len(current) == 1 && current[0].ID>>32 > 0 { // It has scaled.
			return errManySegments
		}
		return target.Seal(ctx)
	})
	if errors.Is(err, errManySegments) {
		return s.withStream(ctx, name, func() error { return s.controller.SealStream(ctx, name) })
	}
	return err
}

// DeleteStream implements store.Catalog.
func (s *Store) DeleteStream(ctx context.Context, name store.Name) error {
	if err := s.withStream(ctx, name, func() error { return s.controller.SealStream(ctx, name) }); err != nil {
		return err
	}
	if cached, ok := s.byteStreams.LoadAndDelete(name); ok {
		cached.(*segment.Segment).Forget()
	}
	err := s.withStream(ctx, name, func() error { return s.controller.DeleteStream(ctx, name) })
	if errors.Is(err, store.ErrNotFound) { // It was there just now, so perhaps only the reply was lost.
		return nil
	}
	return err
}

func (s *Store) withScope(ctx context.Context, scope string, attempt func() error) error {
	if err := store.ValidateScope(scope); err != nil {
		return err
	}
	return store.ScopeError(scope, s.cluster.Retry(ctx, attempt))
}

// listing sorts names and hides Pravega's internal ones.
func listing(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return strings.HasPrefix(name, "_") })
}

func validateTags(tags []string) error {
	if len(tags) > maxTags || slices.ContainsFunc(tags, func(tag string) bool { return tag == "" || len(tag) > maxTagLength }) {
		return fmt.Errorf("%w tags: a stream takes up to %d, of 1 to %d bytes each", store.ErrInvalid, maxTags, maxTagLength)
	}
	return nil
}
