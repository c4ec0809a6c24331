package storetest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/store"
)

var catalogTests = map[string]func(*testing.T, *fixture){
	"ScopeLifeCycle": func(t *testing.T, f *fixture) {
		require.NoError(t, f.other.CreateScope(f.ctx, f.name.Scope))
		scopes, err := f.other.Scopes(f.ctx)
		require.NoError(t, err)
		require.Contains(t, scopes, f.name.Scope)
		require.IsIncreasing(t, scopes)

		require.ErrorIs(t, f.store.DeleteScope(f.ctx, f.name.Scope), store.ErrNotEmpty)
		require.NoError(t, f.store.DeleteStream(f.ctx, f.name))
		require.NoError(t, f.store.DeleteScope(f.ctx, f.name.Scope))
		require.ErrorIs(t, f.store.DeleteScope(f.ctx, f.name.Scope), store.ErrNotFound)
		_, err = f.store.Streams(f.ctx, f.name.Scope, "")
		require.ErrorIs(t, err, store.ErrNotFound)
		require.ErrorIs(t, f.store.CreateStream(f.ctx, f.name, store.StreamConfig{}), store.ErrNotFound)
	},

	"ListingByTag": func(t *testing.T, f *fixture) {
		video := store.StreamConfig{Tags: []string{"video"}}
		require.NoError(t, f.store.CreateStream(f.ctx, f.sibling("b"), video))
		require.NoError(t, f.store.CreateStream(f.ctx, f.sibling("a.1"), video))
		require.NoError(t, f.store.CreateStream(f.ctx, f.name, video), "exists already, and stays untagged")
		require.ErrorIs(t, f.store.DeleteScope(f.ctx, f.name.Scope), store.ErrNotEmpty, "and harms no tag")
		expect := func(tag string, want ...string) {
			names, err := f.other.Streams(f.ctx, f.name.Scope, tag)
			require.NoError(t, err)
			require.Equal(t, strings.Join(want, " "), strings.Join(names, " "))
		}
		expect("", "a.1", "b", "stream")
		expect("video", "a.1", "b")
		expect("other")

		require.NoError(t, f.store.SetTags(f.ctx, f.name, []string{"video", "other"}))
		expect("video", "a.1", "b", "stream")
		tags, err := f.other.Tags(f.ctx, f.name)
		require.NoError(t, err)
		require.Equal(t, []string{"other", "video"}, tags)
	},

	"MissingStreamIsNeverCreated": func(t *testing.T, f *fixture) {
		for _, name := range []store.Name{f.sibling("missing"), {Scope: f.name.Scope + "x", Stream: "a"}} {
			for call, err := range callAll(f, name) {
				require.ErrorIs(t, err, store.ErrNotFound, call)
				require.ErrorContains(t, err, name.Scope, call)
			}
		}
		names, err := f.store.Streams(f.ctx, f.name.Scope, "")
		require.NoError(t, err)
		require.Equal(t, []string{"stream"}, names)
	},

	"BadNamesAreRefused": func(t *testing.T, f *fixture) {
		for _, bad := range []string{"", "..", "../x", "a/b", "a_b", ".hidden", "é", "a\n", strings.Repeat("a", 256)} {
			require.ErrorIs(t, f.store.CreateScope(f.ctx, bad), store.ErrInvalid)
			require.ErrorIs(t, f.store.CreateStream(f.ctx, f.sibling(bad), store.StreamConfig{}), store.ErrInvalid)
			_, err := f.store.OpenTable(f.ctx, f.sibling(bad))
			require.ErrorIs(t, err, store.ErrInvalid)
			for call, err := range callAll(f, f.sibling(bad)) {
				require.ErrorIs(t, err, store.ErrInvalid, call)
			}
		}
	},

	"DeletionEndsUsersAndFreesTheName": func(t *testing.T, f *fixture) {
		w := f.writer()
		require.NoError(t, f.write(w, "old"))
		waiting := f.startRead(f.ctx, f.reader(), 3)
		require.NoError(t, f.other.DeleteStream(f.ctx, f.name))
		require.Error(t, (<-waiting).err)
		require.Error(t, f.write(w, "late"))
		_ = w.Close(f.ctx) // it may repeat the failure

		require.NoError(t, f.store.CreateStream(f.ctx, f.name, store.StreamConfig{}))
		require.NoError(t, f.write(f.writer(), "new"))
		require.Equal(t, "new", f.contents())
	},
}

// callAll tries everything that needs an existing stream.
func callAll(f *fixture, name store.Name) map[string]error {
	errs := map[string]error{
		"Seal":         f.store.Seal(f.ctx, name),
		"Truncate":     f.store.Truncate(f.ctx, name, 0),
		"SetTags":      f.store.SetTags(f.ctx, name, []string{"video"}),
		"DeleteStream": f.store.DeleteStream(f.ctx, name),
	}
	_, errs["Tags"] = f.store.Tags(f.ctx, name)
	_, errs["OpenWriter"] = f.store.OpenWriter(f.ctx, name)
	_, errs["OpenReader"] = f.store.OpenReader(f.ctx, name)
	_, errs["OpenEventWriter"] = f.store.OpenEventWriter(f.ctx, name)
	_, errs["OpenEventReader"] = f.store.OpenEventReader(f.ctx, name, store.EventReadOptions{})
	return errs
}
