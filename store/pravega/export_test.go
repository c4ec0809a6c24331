package pravega

import "context"

// TagParts gives the tagPart of each stream, in the order of the controller's listing.
func (s *Store) TagParts(ctx context.Context, scope, tag string) (parts []int, err error) {
	streams, err := s.controller.Streams(ctx, scope, tag)
	for _, stream := range streams {
		parts = append(parts, tagPart(stream))
	}
	return parts, err
}
