package fmp4_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/video/fmp4"
)

func TestKeyFrameIsLedByItsOwnParameterSetsOnce(t *testing.T) {
	delimiter, sps, oldPPS, newPPS, slice := []byte{9, 1}, []byte{0x67, 1}, []byte{0x68, 1}, []byte{0x68, 2}, []byte{0x65, 7}
	units, err := fmp4.SplitUnits(nil, fmp4.JoinUnits(nil, delimiter, newPPS, slice))
	require.NoError(t, err)
	sets := fmp4.Video{Codec: fmp4.H264}.With([][]byte{sps, oldPPS}).With(units)
	require.Equal(t, [][]byte{sps, newPPS, slice}, sets.Lead(units))
	_, err = fmp4.SplitUnits(nil, []byte{0, 0, 0, 2, 1})
	require.ErrorIs(t, err, fmp4.ErrMalformed)
}

func TestFLACGivesItsSamplesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		channels := rapid.IntRange(1, 2).Draw(t, "channels")
		size := 2 * channels * rapid.IntRange(fmp4.MinFLACBlock, 100).Draw(t, "samples")
		pcm := rapid.SliceOfN(rapid.ByteMax(byte(rapid.SampledFrom([]int{0, 255}).Draw(t, "loudness"))), size, size).Draw(t, "pcm")
		back, ok := fmp4.AppendFLACSamples(nil, fmp4.AppendFLACFrame(nil, pcm, channels), channels)
		require.True(t, ok)
		require.Equal(t, pcm, back)
	})
}
