package simulator

import (
	"time"

	"github.com/pion/rtcp"
)

const (
	reportInterval = time.Second
	ntpEpochOffset = 2_208_988_800 // seconds from 1900 to 1970
)

// addReports puts the sender reports that are due in front of the next packets.
func (s *stream) addReports(now time.Time) error {
	if now.Before(s.nextReport) {
		return nil
	}
	f := s.camera.faults[cameraClock]
	if f.is("missing") || f.is("late") && f.strikes(now) == 0 {
		return nil
	}
	s.nextReport = now.Add(reportInterval)
	claimed := now
	if f.is("wrong-date") {
		claimed = claimed.Add(f.duration("by"))
	}
	if f.is("step") {
		claimed = claimed.Add(time.Duration(f.strikes(now)) * f.duration("by"))
	}
	for _, t := range s.tracks {
		report, err := rtcp.CompoundPacket{
			&rtcp.SenderReport{SSRC: t.ssrc, NTPTime: ntpTime(claimed), RTPTime: t.timestamp(now, now), PacketCount: t.packets, OctetCount: t.octets},
			rtcp.NewCNAMESourceDescription(t.ssrc, "reel-simulator"),
		}.Marshal()
		if err != nil {
			return err
		}
		if f.is("malformed") {
			report = report[:18] // shorter than its header says, ending inside the RTP time
		}
		s.batch.add(t.channels[1], false, report)
	}
	return nil
}

func ntpTime(t time.Time) uint64 {
	return uint64(t.Unix()+ntpEpochOffset)<<32 | uint64(t.Nanosecond())<<32/1e9
}
