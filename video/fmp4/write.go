package fmp4

import "encoding/binary"

// TrackRun is one track's share of a fragment.
type TrackRun struct {
	TrackID    uint32
	DecodeTime int64
	Samples    []Sample
	// Data is the samples' bytes, in order.
	Data []byte
}

const (
	moofOverhead  = 8 + 16           // moof, mfhd
	trafOverhead  = 8 + 16 + 20 + 20 // traf, tfhd, tfdt, trun
	bytesInTrun   = 16               // per sample
	boxHeaderSize = 8
)

// FragmentSize is the number of bytes that AppendFragment adds.
func FragmentSize(runs []TrackRun) int {
	moof, mdat := boxSizes(runs)
	return moof + mdat
}

func boxSizes(runs []TrackRun) (moof, mdat int) {
	moof, mdat = moofOverhead, boxHeaderSize
	for i := range runs {
		moof += trafOverhead + bytesInTrun*len(runs[i].Samples)
		mdat += len(runs[i].Data)
	}
	return moof, mdat
}

// AppendFragment appends one moof and one mdat.
func AppendFragment(to []byte, sequence uint32, runs []TrackRun) []byte {
	moofSize, mdatSize := boxSizes(runs)
	to = appendBox(to, "moof", moofSize)
	to = appendBox(to, "mfhd", 16, 0, sequence)
	dataOffset := moofSize + boxHeaderSize
	for i := range runs {
		to = appendTraf(to, &runs[i], dataOffset)
		dataOffset += len(runs[i].Data)
	}
	to = appendBox(to, "mdat", mdatSize)
	for i := range runs {
		to = append(to, runs[i].Data...)
	}
	return to
}

func appendTraf(to []byte, run *TrackRun, dataOffset int) []byte {
	const version1 = 1 << fullBoxVersionShift // 64-bit time, signed composition offsets
	table := bytesInTrun * len(run.Samples)
	to = appendBox(to, "traf", trafOverhead+table)
	to = appendBox(to, "tfhd", 16, tfhdBaseIsMoof, run.TrackID)
	to = appendBox(to, "tfdt", 20, version1, uint32(run.DecodeTime>>32), uint32(run.DecodeTime))
	to = appendBox(to, "trun", 20+table, version1|trunDataOffset|trunDuration|trunSize|trunFlags|trunComposition,
		uint32(len(run.Samples)), uint32(dataOffset))
	for _, sample := range run.Samples {
		flags := uint32(sampleDependent | sampleIsNotSync)
		if sample.Key {
			flags = sampleIndependent
		}
		to = appendWords(to, sample.Duration, sample.Size, flags, uint32(sample.CompositionOffset))
	}
	return to
}

// appendBox appends a box's header and its first words.
func appendBox(to []byte, kind string, size int, words ...uint32) []byte {
	return appendWords(append(appendWords(to, uint32(size)), kind...), words...)
}

func appendWords(to []byte, words ...uint32) []byte {
	for _, word := range words {
		to = binary.BigEndian.AppendUint32(to, word)
	}
	return to
}
