package pravega

import (
	"encoding/binary"
	"unicode/utf16"

	"github.com/twmb/murmur3"
)

// The seeds are Java's hash codes of "EventRouter" and "StreamTags".
const routingSeed, tagSeed = 1741865571, 798692313

// A controller indexes a scope's tags in this many parts.
const tagParts = 25

func javaHash(seed int64, text string) uint64 {
	units := make([]byte, 0, 2*len(text))
	for _, unit := range utf16.Encode([]rune(text)) {
		units = binary.LittleEndian.AppendUint16(units, unit)
	}
	hash, _ := murmur3.SeedSum128(uint64(seed), uint64(seed), units)
	return hash
}

// keyPosition places a routing key in [0, 1), just as Pravega's Java client does.
func keyPosition(routingKey string) float64 {
	return float64(javaHash(routingSeed, routingKey)>>12) / (1 << 52)
}

// tagPart is the part that a controller puts a stream in, by Lamping and Veach's jump hash.
func tagPart(stream string) (part int) {
	key := javaHash(tagSeed, stream)
	for jump := 0; jump < tagParts; jump = int(float64(part+1) * (1 << 31) / float64(key>>33+1)) {
		part, key = jump, key*2862933555777941757+1
	}
	return part
}
