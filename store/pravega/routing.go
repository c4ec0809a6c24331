package pravega

import (
	"encoding/binary"
	"unicode/utf16"

	"github.com/twmb/murmur3"
)

const routingSeed = 1741865571

// keyPosition places a routing key in [0, 1), just as Pravega's Java client does.
func keyPosition(routingKey string) float64 {
	text := make([]byte, 0, 2*len(routingKey))
	for _, unit := range utf16.Encode([]rune(routingKey)) {
		text = binary.LittleEndian.AppendUint16(text, unit)
	}
	hash, _ := murmur3.SeedSum128(routingSeed, routingSeed, text)
	return float64(hash>>12) / (1 << 52)
}
