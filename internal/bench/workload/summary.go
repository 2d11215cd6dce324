package workload

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"
)

// A Summary describes waits, in milliseconds.
type Summary struct {
	// GeometricMean counts a wait under 1 ms as 1 ms, or one zero would erase all the others.
	GeometricMean float64
	Median, Mean  float64
	// Raised is the number of waits under 1 ms.
	Raised int
}

// Summarize describes waits, which must not be empty.
func Summarize(waits []time.Duration) Summary {
	var s Summary
	var logs float64
	n := len(waits)
	for _, wait := range waits {
		logs += math.Log(max(Milliseconds(wait), 1))
		s.Mean += Milliseconds(wait) / float64(n)
		if wait < time.Millisecond {
			s.Raised++
		}
	}
	sorted := slices.Sorted(slices.Values(waits))
	s.GeometricMean, s.Median = math.Exp(logs/float64(n)), Milliseconds(sorted[(n-1)/2]+sorted[n/2])/2
	return s
}

// Milliseconds returns d in milliseconds.
func Milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// WriteTable prints each scheduler's waits as a row of a Markdown table. The
// speed-up is that of the geometric mean over the first row.
func WriteTable(w io.Writer, schedulers []Scheduler, waits [][]time.Duration) {
	fmt.Fprintln(w, "| rule | geometric mean | median | mean | speed-up |\n|---|--:|--:|--:|--:|")
	first, raised := Summarize(waits[0]), 0
	for i, scheduler := range schedulers {
		s := Summarize(waits[i])
		raised += s.Raised
		fmt.Fprintf(w, "| %s | %.1f | %.0f | %.0f | %.2f |\n",
			scheduler.Name, s.GeometricMean, s.Median, s.Mean, first.GeometricMean/s.GeometricMean)
	}
	if raised > 0 {
		fmt.Fprintf(w, "\nWaits under 1 ms count as 1 ms in the geometric mean: %d, over all rows.\n", raised)
	}
}
