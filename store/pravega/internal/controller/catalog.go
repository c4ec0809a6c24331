package controller

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"reel/store"
)

func scopeInfo(scope string) message { return message{}.withText(1, scope) }

func streamInfo(name store.Name) message { return scopeInfo(name.Scope).withText(2, name.Stream) }

const tagsField = 4

func withTags(config message, tags []string) message {
	var list message
	for _, tag := range tags {
		list = list.withText(1, tag)
	}
	return config.withBytes(tagsField, list)
}

// CreateScope succeeds if the scope exists.
func (c *Client) CreateScope(ctx context.Context, scope string) error {
	return c.change(ctx, "createScope", scopeInfo(scope), map[int64]error{2: nil, 3: store.ErrInvalid})
}

// DeleteScope looks before it asks, because a controller that refuses to delete
// a scope has by then destroyed the scope's index of tags.
func (c *Client) DeleteScope(ctx context.Context, scope string) error {
	streams, err := c.Streams(ctx, scope, "")
	if err != nil {
		return err
	}
	if len(streams) > 0 {
		return store.ErrNotEmpty
	}
	return c.change(ctx, "deleteScope", scopeInfo(scope), map[int64]error{2: store.ErrNotFound, 3: store.ErrNotEmpty})
}

// Scopes lists in no order, and includes Pravega's internal names.
func (c *Client) Scopes(ctx context.Context) ([]string, error) {
	return c.list(ctx, "listScopes", nil, 1, func(scope message) string { return string(scope) })
}

// Streams lists as Scopes does: the streams with tag, or all if it is empty.
func (c *Client) Streams(ctx context.Context, scope, tag string) ([]string, error) {
	request := message{}.withBytes(1, scopeInfo(scope))
	streamName := func(info message) string { return info.text(2) }
	if tag == "" {
		return c.list(ctx, "listStreamsInScope", request, 2, streamName)
	}
	return c.list(ctx, "listStreamsInScopeForTag", request.withText(2, tag), 3, streamName)
}

// list gathers pages up to the first empty one.
func (c *Client) list(ctx context.Context, method string, request message, tokenField protowire.Number, name func(message) string) ([]string, error) {
	var names []string
	var token message
	for {
		page, err := c.query(ctx, method, request.withBytes(tokenField, token))
		if err != nil {
			return nil, err
		}
		switch code := page.integer(3); code {
		case 0:
		case 2:
			return nil, store.ErrNotFound
		default:
			return nil, c.unavailable(fmt.Sprintf("%s failed with status %d", method, code))
		}
		items := page.list(1)
		if len(items) == 0 {
			return names, nil
		}
		for _, item := range items {
			names = append(names, name(item))
		}
		token = page.child(2)
	}
}

// CreateStream makes a stream with a fixed number of segments. It succeeds if the stream exists.
func (c *Client) CreateStream(ctx context.Context, name store.Name, segments int, tags []string) error {
	scaling := message{}.withInt(4, int64(segments))
	config := withTags(message{}.withBytes(1, streamInfo(name)).withBytes(2, scaling), tags)
	noScope := store.ScopeError(name.Scope, store.ErrNotFound)
	return c.change(ctx, "createStream", config, map[int64]error{2: nil, 3: noScope, 4: store.ErrInvalid})
}

func (c *Client) Tags(ctx context.Context, name store.Name) ([]string, error) {
	config, err := c.query(ctx, "getStreamConfiguration", streamInfo(name))
	var tags []string
	for _, tag := range config.child(tagsField).list(1) {
		tags = append(tags, string(tag))
	}
	return tags, err
}

// SetTags leaves the rest of the stream's configuration as it is.
func (c *Client) SetTags(ctx context.Context, name store.Name, tags []string) error {
	config, err := c.query(ctx, "getStreamConfiguration", streamInfo(name))
	if err != nil {
		return err
	}
	return c.change(ctx, "updateStream", withTags(config.without(tagsField), tags),
		map[int64]error{2: store.ErrNotFound, 3: store.ErrNotFound, 4: store.ErrSealed})
}

func (c *Client) SealStream(ctx context.Context, name store.Name) error {
	return c.change(ctx, "sealStream", streamInfo(name), map[int64]error{2: store.ErrNotFound, 3: store.ErrNotFound, 4: nil})
}

// DeleteStream needs a stream that SealStream has sealed.
func (c *Client) DeleteStream(ctx context.Context, name store.Name) error {
	return c.change(ctx, "deleteStream", streamInfo(name), map[int64]error{2: store.ErrNotFound})
}
