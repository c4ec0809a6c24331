package fmp4_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/Eyevinn/mp4ff/mp4"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/internal/reeltest"
	"reel/video/fmp4"
	"reel/video/synth"
)

func newInit(t require.TestingT, audio *fmp4.Audio) []byte {
	format := synth.Format{Width: 320, Height: 180}
	init, err := fmp4.NewInit(fmp4.Video{Codec: fmp4.H264, SPS: [][]byte{format.SPS()}, PPS: [][]byte{format.PPS()}}, audio)
	require.NoError(t, err)
	return init
}

// expectAgreement holds our parser to mp4ff's.
func expectAgreement(t require.TestingT, file []byte) []fmp4.Located {
	stored, media := fmp4.SplitInit(file)
	init, err := fmp4.ParseInit(stored)
	require.NoError(t, err)
	ours, err := fmp4.AppendSamples(nil, media, init)
	require.NoError(t, err)
	decoded, err := mp4.DecodeFile(bytes.NewReader(file))
	require.NoError(t, err)
	for _, trex := range decoded.Init.Moov.Mvex.Trexs {
		mine := slices.DeleteFunc(slices.Clone(ours), func(s fmp4.Located) bool { return s.TrackID != trex.TrackID })
		for _, segment := range decoded.Segments {
			for _, fragment := range segment.Fragments {
				theirs, err := fragment.GetFullSamples(trex)
				require.NoError(t, err)
				for _, sample := range theirs {
					require.Equal(t, fmp4.Sample{Duration: sample.Dur, Size: sample.Size, CompositionOffset: sample.CompositionTimeOffset, Key: sample.Flags&mp4.NonSyncSampleFlags == 0}, mine[0].Sample)
					require.EqualValues(t, sample.DecodeTime, mine[0].DecodeTime)
					require.Equal(t, sample.Data, media[mine[0].Position:][:mine[0].Size])
					mine = mine[1:]
				}
			}
		}
		require.Empty(t, mine)
	}
	return ours
}

func TestFragmentsRoundTrip(t *testing.T) {
	init := newInit(t, &fmp4.Audio{Codec: fmp4.Opus, SampleRate: 48000, Channels: 2})
	rapid.Check(t, func(t *rapid.T) {
		var runs []fmp4.TrackRun
		var want []fmp4.Sample
		for id := range rapid.Uint32Range(1, 2).Draw(t, "tracks") {
			run := fmp4.TrackRun{TrackID: id + 1, DecodeTime: rapid.Int64Range(0, 1<<60).Draw(t, "time")}
			for _, data := range rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 1, 20), 1, 5).Draw(t, "samples") {
				run.Data = append(run.Data, data...)
				run.Samples = append(run.Samples, fmp4.Sample{
					Duration: rapid.Uint32().Draw(t, "duration"), Size: uint32(len(data)), CompositionOffset: rapid.Int32().Draw(t, "offset"), Key: rapid.Bool().Draw(t, "key"),
				})
			}
			runs, want = append(runs, run), append(want, run.Samples...)
		}
		file := fmp4.AppendFragment(slices.Clone(init), 1, runs)
		require.Len(t, file, len(init)+fmp4.FragmentSize(runs))
		for i, sample := range expectAgreement(t, file) {
			require.Equal(t, want[i], sample.Sample)
		}
	})
}

func TestOtherMuxersFragments(t *testing.T) {
	for _, flags := range []string{"frag_keyframe+empty_moov", "frag_every_frame+empty_moov+default_base_moof+negative_cts_offsets"} {
		file, err := os.ReadFile(reeltest.Clip(t, "-f lavfi -i testsrc2=s=64x64:d=1 -f lavfi -i sine=d=1 -c:v libx264 -g 10 -c:a aac -movflags "+flags))
		require.NoError(t, err)
		require.Greater(t, len(expectAgreement(t, file)), 25)
	}
}

func TestSilenceDecodes(t *testing.T) {
	for want, audio := range map[string]fmp4.Audio{
		"mp4a.40.2 mono":   {Codec: fmp4.AAC, SampleRate: 16000, Channels: 1, Config: []byte{0x14, 0x08}},
		"mp4a.40.2 stereo": {Codec: fmp4.AAC, SampleRate: 48000, Channels: 2, Config: []byte{0x11, 0x90}},
		"opus stereo":      {Codec: fmp4.Opus, SampleRate: 48000, Channels: 2},
		"flac mono":        {Codec: fmp4.FLAC, SampleRate: 8000, Channels: 1},
	} {
		stored := newInit(t, &audio)
		init, err := fmp4.ParseInit(stored)
		require.NoError(t, err)
		require.Equal(t, &audio, init.Tracks[1].Audio)
		require.Equal(t, strings.Fields(want)[0], init.Tracks[1].CodecString)

		packet, duration := audio.Silence(audio.SampleRate)
		path := filepath.Join(t.TempDir(), "silence.mp4")
		require.NoError(t, os.WriteFile(path, fmp4.AppendFragment(stored, 1, []fmp4.TrackRun{{
			TrackID: fmp4.AudioTrackID, Data: bytes.Repeat(packet, 10),
			Samples: slices.Repeat([]fmp4.Sample{{Duration: duration, Size: uint32(len(packet)), Key: true}}, 10),
		}}), 0o600))
		p := reeltest.Run(t, reeltest.FFmpeg(t, "-err_detect", "crccheck", "-i", path, "-vn", "-f", "s16le", "-"))
		require.Empty(t, p.Stderr(), want)
		require.Equal(t, make([]byte, 10*int(duration)*audio.Channels*2), []byte(p.Stdout()), want)
	}
}

func FuzzPayload(f *testing.F) {
	f.Add(fmp4.AppendFragment(newInit(f, &fmp4.Audio{Codec: fmp4.AAC, SampleRate: 16000, Channels: 1, Config: []byte{0x14, 0x08}}), 1,
		[]fmp4.TrackRun{{TrackID: 1, Samples: []fmp4.Sample{{Size: 2}}, Data: []byte("hi")}}))
	f.Fuzz(func(t *testing.T, payload []byte) {
		stored, media := fmp4.SplitInit(payload)
		init, err := fmp4.ParseInit(stored)
		if err == nil {
			require.Positive(t, init.Main().Timescale)
		}
		samples, _ := fmp4.AppendSamples(nil, media, init)
		for _, sample := range samples {
			require.Len(t, media[sample.Position:][:sample.Size], int(sample.Size))
			sample.SetDuration(media, 1)
		}
	})
}
