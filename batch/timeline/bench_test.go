package timeline_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/timeline"
)

func BenchmarkRecordAndDraw(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		var events []batch.Event
		fanIn(b, func(event batch.Event) { events = append(events, event) }, n)
		record := func() timeline.Timeline {
			var rec timeline.Recorder
			for _, event := range events {
				rec.Record(event)
			}
			return rec.Timeline()
		}
		drawing := record()
		for _, step := range []struct {
			name string
			run  func()
		}{
			{"record", func() { record() }},
			{"text", func() { _ = drawing.String() }},
			{"svg", func() { _ = timeline.WriteSVG(io.Discard, drawing) }},
		} {
			b.Run(fmt.Sprint(step.name, "/", n), func(b *testing.B) {
				for b.Loop() {
					step.run()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/call")
			})
		}
	}
}
