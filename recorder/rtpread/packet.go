package rtpread

import "encoding/binary"

// Packet is an RTP packet (RFC 3550). Payload points into the bytes that were parsed.
type Packet struct {
	Marker      bool
	PayloadType uint8
	Sequence    uint16
	Timestamp   uint32
	SSRC        uint32
	Payload     []byte
}

const (
	rtpHeaderSize = 12
	rtpVersion    = 2
)

// Parse fills p, and reports whether data is an RTP packet.
func (p *Packet) Parse(data []byte) bool {
	if len(data) < rtpHeaderSize || data[0]>>6 != rtpVersion {
		return false
	}
	start, end := rtpHeaderSize+4*int(data[0]&0x0f), len(data)
	if hasExtension := data[0]&0x10 != 0; hasExtension {
		if start+4 > end {
			return false
		}
		start += 4 + 4*int(binary.BigEndian.Uint16(data[start+2:]))
	}
	if hasPadding := data[0]&0x20 != 0; hasPadding {
		end -= int(data[end-1])
	}
	if start > end {
		return false
	}
	p.Marker, p.PayloadType = data[1]&0x80 != 0, data[1]&0x7f
	p.Sequence = binary.BigEndian.Uint16(data[2:])
	p.Timestamp, p.SSRC = binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	p.Payload = data[start:end]
	return true
}

// SenderReport ties an RTP timestamp to the camera's wall clock.
type SenderReport struct {
	// NTP is seconds since 1900, in 32.32 fixed point.
	NTP       uint64
	Timestamp uint32
}

// FindSenderReport looks through a compound RTCP packet, ignoring damage after the report.
func FindSenderReport(data []byte) (SenderReport, bool) {
	const senderReportType, reportStart, reportEnd = 200, 8, 20
	for len(data) >= reportEnd && data[0]>>6 == rtpVersion {
		if data[1] == senderReportType {
			return SenderReport{binary.BigEndian.Uint64(data[reportStart:]), binary.BigEndian.Uint32(data[reportStart+8:])}, true
		}
		data = data[min(len(data), 4+4*int(binary.BigEndian.Uint16(data[2:]))):]
	}
	return SenderReport{}, false
}
