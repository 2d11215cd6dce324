//go:build !race

package script_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	childVariable = "SCRIPT_TEST_CODE"
	memoryCap     = 1 << 30
)

// TestChild runs one script under the memory cap, in a process that may crash.
func TestChild(t *testing.T) {
	code := os.Getenv(childVariable)
	if code == "" {
		t.Skip("runs only as a child process")
	}
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memoryCap, Max: memoryCap}))
	a := withFakes(t)
	a.limits.MaxTime, _ = time.ParseDuration(os.Getenv(childVariable + "_TIME"))
	fmt.Printf("outcome: %.300v\n", a.run(code).Err)
	assert.Equal(t, "alive", withFakes(t).run(`return "alive"`).Text())
}

func inChild(t *testing.T, code string, limit time.Duration) string {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestChild$")
	child.Env = append(os.Environ(), childVariable+"="+code, childVariable+"_TIME="+limit.String())
	output, err := child.CombinedOutput()
	assert.NoError(t, err, "%s\n%.1000s", code, output)
	return string(output)
}

func TestNoEndlessScriptOutlastsItsTime(t *testing.T) {
	for _, code := range endless {
		assert.Regexp(t, `outcome: .*\(Max(Time|Memory)\)`, inChild(t, code, 50*ms), code)
	}
}

func TestNoGreedyScriptTakesDownTheHost(t *testing.T) {
	const memory, overflow = `\(MaxMemory\)`, `stack overflow`
	const nest = `let v = []; for (let i = 0; i < 2e5; i++) v = [v]; `
	for code, want := range map[string]string{
		`"x".repeat(2 ** 29)`: memory,
		`let s = "x"; for (;;) (s += s).indexOf("y", -1 >>> 1), s.normalize()`:             memory,
		`new Uint8Array(2 ** 31 - 1)`:                                                      memory,
		`new ArrayBuffer(1, {maxByteLength: 2e9}).resize(2e9)`:                             memory,
		`Array(1e9).fill(0)`:                                                               memory,
		`Array(2 ** 28).join("abc")`:                                                       memory,
		`for (const all = [];;) try { all.push("x".repeat(1e6)) } catch {}`:                memory,
		`for (const big = "x".repeat(1e6);;) Promise.reject(big.toUpperCase())`:            memory,
		`/(a|b)*c/.test("a".repeat(3e7))`:                                                  memory,
		`let s = "x".repeat(999); for (let i = 0; i < 40; i++) s = {a: s, b: s}; return s`: memory,
		`2n ** 2n ** 40n`: `too large`,
		`Function("function f() { var " + Array.from({length: 15e3}, (_, i) => "v" + i) + "; f() } f()")()`:                   memory,
		`Function("function f() { f(" + "0,".repeat(6e4) + ") } f()")()`:                                                      memory,
		`const g = f.bind(null, ...Array(6e4)); function f() { g() } f()`:                                                     memory,
		`let f = () => {}; for (let i = 0; i < 1e5; i++) f = f.bind(); Reflect.construct(Array, [], f); [] instanceof f; f()`: overflow,
		`new Proxy({}, {})`:                     `not defined`,
		`Atomics.wait()`:                        `not defined`,
		`({get x() { return this.x }}).x`:       overflow,
		`JSON.parse("[".repeat(1e7))`:           overflow,
		`JSON.parse("[".repeat(1e7), () => {})`: overflow,
		nest + `return v`:                       overflow,
		nest + `v.flat(Infinity)`:               overflow,
		nest + `String(v)`:                      overflow,
		`eval("(".repeat(1e6))`:                 overflow,
		`eval("!".repeat(1e7) + "0")`:           overflow,
		`eval("2**".repeat(3e6) + "0")`:         overflow,
		`eval("x=>".repeat(1e6) + "0")`:         overflow,
		`eval("if(0);else ".repeat(1e6) + "0")`: overflow,
		`RegExp("(?:".repeat(1e7))`:             overflow,
		`RegExp("[".repeat(1e7), "v")`:          overflow,
		`let it = [1].values(); for (let i = 0; i < 2e5; i++) it = it.drop(0); it.next()`:                                                                    overflow,
		`let it = [1].values(); for (let i = 0; i < 2e5; i++) it = Iterator.concat(it); it.next()`:                                                           overflow,
		`let it = {next() {}}; for (let i = 0; i < 1e5; i++) Object.setPrototypeOf(Object.assign(it = Iterator.from(it), {next: it.next}), null); it.next()`: overflow,
		`function* g() { yield* g() } g().next()`:                                        overflow,
		`async function f() { await f() } await f()`:                                     overflow,
		`for (const say = "x".repeat(1e6);;) tools.Edit({file_path: "a", content: say})`: `\(MaxArgBytes\)`,
		`for (;;) tools.Get()`:                                                           `\(MaxCalls\)`,
		`for (;;) console.log()`:                                                         `\(MaxOutputBytes\)`,
	} {
		assert.Regexp(t, "outcome: .*"+want, inChild(t, code, time.Hour), code)
	}
}
