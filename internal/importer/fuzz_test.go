package importer

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/video/fmp4"
)

// FuzzConvert holds that any file gives an error or well-formed fragments.
func FuzzConvert(f *testing.F) {
	for _, layout := range []string{"faststart", "frag_keyframe+empty_moov"} {
		seed, err := os.ReadFile(reeltest.Clip(f, "-f lavfi -i color=s=16x16:r=5:d=1 -f lavfi -i anullsrc=r=8000:cl=mono:d=0.5 -g 3 "+
			"-bsf:v filter_units=remove_types=6 -movflags "+layout))
		require.NoError(f, err)
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "in.mp4")
	f.Fuzz(func(t *testing.T, content []byte) {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		found, err := surveyFile(path, wholeFile)
		if err != nil {
			return
		}
		s, err := openSource(path)
		require.NoError(t, err)
		defer s.handle.Close()
		for c := newConverter(s, 1e18, found.extent); ; {
			buffer, err := c.next()
			if err != nil {
				return
			}
			_, media := fmp4.SplitInit(buffer.Payload)
			_, err = fmp4.AppendSamples(nil, media, nil)
			require.NoError(t, err)
		}
	})
}
