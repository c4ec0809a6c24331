package picture

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/recorder/rtpread"
	"reel/video/fmp4"
	"reel/video/synth"
)

var card = synth.Format{Width: 320, Height: 180}

// slice makes a NAL unit whose header says key or predicted, and first or later slice.
func slice(key, first bool, size int, fill byte) []byte {
	header := []byte{0x41, 0x9a} // first_mb 0, P
	if key {
		header = []byte{0x65, 0x88} // first_mb 0, I
	}
	if !first {
		header[1] = 0x40 | header[1]>>2&0x1f // first_mb 1
	}
	return append(header, bytes.Repeat([]byte{fill | 1}, size)...)
}

// sender packs NAL units as RFC 6184 says.
type sender struct {
	packets []rtpread.Packet
	// picture has the number of each packet's picture.
	picture []int
}

func (s *sender) send(number int, units [][]byte, mtu int, marker bool) {
	add := func(payload ...[]byte) {
		s.packets = append(s.packets, rtpread.Packet{Sequence: uint16(len(s.packets) - 20), Timestamp: uint32(number) * 3000, Payload: slices.Concat(payload...)})
		s.picture = append(s.picture, number)
	}
	for _, unit := range units {
		if len(unit) <= mtu {
			add(unit)
			continue
		}
		pieces := slices.Collect(slices.Chunk(unit[1:], mtu-2))
		for i, piece := range pieces {
			flags := unit[0] & 0x1f
			if i == 0 {
				flags |= fragmentStart
			} else if i == len(pieces)-1 {
				flags |= fragmentEnd
			}
			add([]byte{unit[0]&0xe0 | 28, flags}, piece)
		}
	}
	s.packets[len(s.packets)-1].Marker = marker
}

func sample(units [][]byte) (data []byte) {
	for _, unit := range units {
		data = append(binary.BigEndian.AppendUint32(data, uint32(len(unit))), unit...)
	}
	return data
}

// Whatever is lost, no picture is passed as good unless it and its GOP so far are
// whole, and a loss costs no more than the rest of its GOP and the picture before.
func TestOnlyWholeDecodablePicturesPass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const pictures, gop = 30, 5
		marker, mtu := rapid.Bool().Draw(t, "marker"), rapid.IntRange(40, 400).Draw(t, "mtu")
		var s sender
		var want [][]byte
		for number := range pictures + 1 {
			var units [][]byte
			for i, size := range rapid.SliceOfN(rapid.IntRange(1, 600), 1, 3).Draw(t, "slices") {
				units = append(units, slice(number%gop == 0, i == 0, size, byte(2*number)))
			}
			if want = append(want, sample(units)); number%gop == 0 {
				units = append([][]byte{card.SPS(), card.PPS()}, units...)
			}
			s.send(number, units, mtu, marker)
		}
		lost := rapid.SliceOfN(rapid.IntRange(2, len(s.packets)-1), 0, 3).Draw(t, "lost")
		var damaged, nearDamage [pictures + 2]bool
		for _, packet := range lost {
			number := s.picture[packet]
			isSet := slices.Contains([]byte{7, 8}, s.packets[packet].Payload[0]&0x1f)
			damaged[number] = damaged[number] || !isSet
			nearDamage[max(0, number-1)], nearDamage[number] = true, true
		}
		passed := map[int]bool{}
		a := NewAssembler(fmp4.H264, nil, func(p *Picture) {
			if number := int(p.Timestamp / 3000); p.Loss == "" {
				require.False(t, passed[number])
				require.Equal(t, want[number], p.Data)
				require.Equal(t, number%gop == 0, p.Key)
				passed[number] = true
			}
		})
		for i := range s.packets {
			if !slices.Contains(lost, i) {
				a.Push(&s.packets[i])
			}
		}
		for number := range pictures {
			first := number / gop * gop
			if slices.Contains(damaged[first:number+1], true) {
				require.False(t, passed[number], "picture %d", number)
			} else if !slices.Contains(nearDamage[first:number+1], true) {
				require.True(t, passed[number], "picture %d", number)
			}
		}
	})
}

func TestMarkerOnEverySliceIsNotBelieved(t *testing.T) {
	var s sender
	s.send(0, [][]byte{card.SPS(), card.PPS()}, 1400, true)
	for number := range 6 {
		s.send(number, [][]byte{slice(number == 0, true, 9, 1)}, 1400, true)
		s.send(number, [][]byte{slice(number == 0, false, 9, 1)}, 1400, true)
	}
	var sizes []int
	a := NewAssembler(fmp4.H264, nil, func(p *Picture) { sizes = append(sizes, len(p.Data)) })
	for i := range s.packets {
		a.Push(&s.packets[i])
	}
	require.Equal(t, []int{30, 30, 30, 30, 30}, sizes)
}

func TestUnitsAndPacketsAmongTheSlices(t *testing.T) {
	sei, recoveryPoint := []byte{6, 5, 1, 9, 0x80}, []byte{6, 6, 1, 0x84, 0x80}
	var s sender
	for number := range 4 {
		units := [][]byte{card.SPS(), card.PPS(), slice(false, true, 9, 1), card.SPS(), sei, slice(false, false, 9, 1)}
		if number == 0 {
			units = slices.Insert(units, 2, recoveryPoint)
		}
		s.send(number, units, 1400, true)
		s.send(number, [][]byte{[]byte("<?xml")}, 1400, true)
		s.packets[len(s.packets)-1].PayloadType = 107
	}
	s.packets = slices.Delete(s.packets, 7, 8) // until a picture has come, any payload type may be the video
	var got []Picture
	a := NewAssembler(fmp4.H264, nil, func(p *Picture) {
		got = append(got, Picture{Loss: p.Loss, Key: p.Key, Data: make([]byte, len(p.Data))})
	})
	for i := range s.packets {
		s.packets[i].Sequence = uint16(i)
		a.Push(&s.packets[i])
	}
	delta := Picture{Data: make([]byte, 39)}
	require.Equal(t, []Picture{{Key: true, Data: make([]byte, 48)}, delta, delta, delta}, got)
}

func TestAssemblyAllocatesNothing(t *testing.T) {
	var s sender
	s.send(0, [][]byte{card.SPS(), card.PPS(), slice(true, true, 70_000, 1)}, 1400, true)
	s.send(1, [][]byte{slice(false, true, 16_000, 1)}, 1400, true)
	good, sequence := 0, uint16(0)
	a := NewAssembler(fmp4.H264, nil, func(p *Picture) {
		if p.Loss == "" {
			good++
		}
	})
	require.Zero(t, testing.AllocsPerRun(100, func() {
		for i := range s.packets {
			s.packets[i].Sequence, sequence = sequence, sequence+1
			a.Push(&s.packets[i])
		}
	}))
	require.Equal(t, 202, good)
}

// The input is packets, each behind a byte of flags and a byte of length.
func FuzzAssembler(f *testing.F) {
	var seed []byte
	for _, unit := range [][]byte{card.SPS(), card.PPS(), slice(true, true, 5, 1), {28, 0x81, 0x9a}, {28, 0x41, 1}, {24, 0, 2, 0x41, 0x9a}, slice(false, true, 5, 1)} {
		seed = append(append(seed, 3, byte(len(unit))), unit...)
	}
	f.Add(seed, false, "Z0LAHtkAoD2wEQAAAwABAAADADwPFi5I,aMuMsg==")
	f.Add(seed, true, "QgEBAWAAAAMAkAAAAwAAAwA8oAoIC59llZpJMrwFoCAAAAMAIAAAAwMh")
	f.Fuzz(func(t *testing.T, packets []byte, h265 bool, sets string) {
		codec := map[bool]fmp4.Codec{false: fmp4.H264, true: fmp4.H265}[h265]
		a := NewAssembler(codec, map[string]string{"sprop-parameter-sets": sets}, func(p *Picture) {
			if p.Loss != "" {
				return
			}
			require.NotNil(t, p.Format)
			require.NotEmpty(t, p.Data)
			for rest := p.Data; len(rest) > 0; {
				rest = rest[lengthSize+binary.BigEndian.Uint32(rest):]
			}
		})
		var packet rtpread.Packet
		for len(packets) >= 2 {
			flags, end := packets[0], min(len(packets), 2+int(packets[1]))
			packet.Marker, packet.Payload, packets = flags&1 != 0, packets[2:end], packets[end:]
			packet.Timestamp += uint32(flags & 2)
			packet.Sequence += 1 + uint16(flags>>7)
			a.Push(&packet)
		}
		a.Close()
	})
}
