package script_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// endless are scripts that would run for minutes or for ever. Most do so in one instruction.
var endless = []string{
	`for (;;) try { for (;;); } finally { continue }`,
	`for (;;) await 0`,
	`Array.prototype.indexOf.call({length: 2 ** 53 - 1}, 1)`,
	`Array.prototype.copyWithin.call({length: 2 ** 53 - 1}, 0, 1)`,
	`Array(2 ** 32 - 1).reverse()`,
	`Array(2 ** 32 - 1).sort()`,
	`Array(2 ** 32 - 1).flat()`,
	`Array(2 ** 32 - 1).join("")`,
	`Array.prototype.length = 2 ** 32 - 1; Array.prototype.includes(1)`,
	`JSON.stringify({}, Array(2 ** 32 - 1))`,
	`"a".repeat(2e6).indexOf("a".repeat(1e6) + "b")`,
	`"a".repeat(2e6).split("a".repeat(1e6) + "b")`,
	`("a" + "\u0301".repeat(5e5) + "\u0316".repeat(5e5)).normalize()`,
	`/^(a+)+$/.test("a".repeat(99) + "b")`,
	`for (const big = (1n << 1000000n) - 1n;;) big.toString()`,
	`for (;;) BigInt("9".repeat(3e5)) / 7n ** 100000n`,
	`for (const numbers = new Float64Array(4e6);;) numbers.sort()`,
	`let a = []; for (let i = 0; i < 99; i++) a = [a, a]; a.flat(99)`,
	`for (let o = {};;) for (const key in o = Object.create(o));`,
}

// BenchmarkCancel reports the longest time from a cancellation to the script's result.
func BenchmarkCancel(b *testing.B) {
	exec := withFakes(b).executor()
	var worst time.Duration
	for b.Loop() {
		for _, code := range endless {
			ctx, cancel := context.WithTimeout(b.Context(), 100*ms)
			require.Error(b, exec.Run(ctx, []batch.Call{scriptCall(code)})[0].Err)
			deadline, _ := ctx.Deadline()
			worst = max(worst, time.Since(deadline))
			cancel()
		}
	}
	b.ReportMetric(worst.Seconds()*1000, "worst-ms")
}

// BenchmarkCost runs scripts whose calls do nothing, the executor's own cost included.
func BenchmarkCost(b *testing.B) {
	for _, calls := range []int{0, 100, 1000, 10_000} {
		b.Run(fmt.Sprint("calls=", calls), func(b *testing.B) {
			a := withFakes(b)
			exec := a.executor()
			response := []batch.Call{scriptCall(fmt.Sprintf(
				`const all = []; for (let i = 0; i < %d; i++) all.push(await tools.Get({say: "text"})); return all.every(r => r.ok)`, calls))}
			for b.Loop() {
				a.ran = a.ran[:0]
				require.Equal(b, "true", exec.Run(b.Context(), response)[0].Text())
			}
			if calls > 0 {
				b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N*calls), "µs/call")
			}
		})
	}
}

// BenchmarkReads reports how many times faster 16 awaited reads of 100 ms are than one at a time.
func BenchmarkReads(b *testing.B) {
	const code = `const all = []; for (let i = 0; i < 16; i++) all.push(await tools.Get({sleep: 100})); return all.every(r => r.ok)`
	a := withFakes(b)
	var ours, serial time.Duration
	for b.Loop() {
		began := time.Now()
		require.Equal(b, "true", a.run(code).Text())
		middle := time.Now()
		require.Equal(b, "true", oneAtATime(b, a, code))
		ours, serial = ours+middle.Sub(began), serial+time.Since(middle)
	}
	b.ReportMetric(float64(serial)/float64(ours), "times-faster")
}
