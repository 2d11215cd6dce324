package script_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"modernc.org/quickjs"

	"github.com/toolbatch/toolbatch/batch"
)

// oneAtATime is the reference: a stock VM in which each call runs to its end, with no batch of ours.
func oneAtATime(t testing.TB, a *agent, code string) string {
	vm, err := quickjs.NewVM()
	require.NoError(t, err)
	defer vm.Close()
	require.NoError(t, vm.RegisterFunc("run", func(name, args string) string {
		out, err := a.dispatch(t.Context(), call(name, args))
		data, _ := json.Marshal(map[string]any{"ok": err == nil, "text": batch.Result{Output: out, Err: err}.Text()})
		return string(data)
	}, false))
	_, err = vm.Eval(`var returned, tools = new Proxy({}, {get: (_, name) => async args => JSON.parse(run(name, JSON.stringify(args)))});
		(async () => {`+code+`})().then(value => returned = String(value))`, quickjs.EvalGlobal)
	require.NoError(t, err)
	_, err = vm.ExecutePendingJobs()
	require.NoError(t, err)
	returned, err := vm.Eval("returned", quickjs.EvalGlobal)
	require.NoError(t, err)
	return returned.(string)
}

// A generator writes scripts in which r holds every result so far.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) earlier() string { return fmt.Sprintf("r[%d %% r.length]", g.IntN(99)) }

func (g generator) call() string {
	file, word := g.pick(`"a"`, `"b"`, `"./a"`, `"c"`), func() string { return g.pick(`"x"`, `"y"`, `"z"`) }
	return g.pick(
		`tools.Read({file_path: `+file+`})`,
		`tools.Grep({pattern: `+word()+`, output_mode: "count"})`,
		`tools.Edit({file_path: `+file+`, old_string: `+word()+`, new_string: `+word()+` + `+word()+`, replace_all: true})`,
		`tools.Edit({file_path: `+file+`, old_string: `+word()+`, new_string: "x" + `+g.earlier()+`.text.length})`,
		`tools.Write({file_path: "new" + ++made, content: `+word()+`})`,
		`tools.Read({file_path: "new" + made})`,
	)
}

func (g generator) block(depth int) string {
	var code strings.Builder
	for range 1 + g.IntN(2+2*depth) {
		switch kind := g.IntN(7 + min(depth, 1)*3); kind {
		default:
			fmt.Fprintf(&code, "r.push(await %s);\n", g.call())
		case 4:
			fmt.Fprintf(&code, "%s;\n", g.call())
		case 5:
			fmt.Fprintf(&code, "r.push(...await Promise.all([%s, %s]));\n", g.call(), g.call())
		case 6:
			fmt.Fprintf(&code, "(async () => { if ((await %s).ok) %s })();\nawait 0;\n", g.call(), g.call())
		case 7, 8:
			fmt.Fprintf(&code, "if (%s%s) {\n%s} else {\n%s}\n", g.earlier(), g.pick(".ok", `.text.includes("xy")`), g.block(depth-1), g.block(depth-1))
		case 9:
			fmt.Fprintf(&code, "for (let i = 0; i < 3; i++) {\n%s}\n", g.block(depth-1))
		}
	}
	return code.String()
}

func TestAScriptHasTheOutcomeOfRunningEachCallToItsEnd(t *testing.T) {
	files := map[string]string{"a": "x y\n", "b": "y z z\n"}
	for seed := range uint64(120) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		code := "let made = 0; const r = [await tools.Read({file_path: 'a'})];\n" + g.block(2) + "return JSON.stringify(r.map(x => [x.ok, x.text]))"
		reference, a := withFiles(t, files), withFiles(t, files)
		want := strings.ReplaceAll(oneAtATime(t, reference, code), reference.opts.Root, a.opts.Root)

		// In half of the runs some calls pause once, and each pause ends the executor.
		a.opts.Policy = []batch.Policy{batch.Segments, batch.Paths}[seed%2]
		asked := make(map[string]bool)
		a.opts.Before = func(_ context.Context, call *batch.Call) error {
			runtime.Gosched()
			if seed%4 >= 2 && !asked[call.ID] && (call.Name == "Script" || g.IntN(4) == 0) {
				asked[call.ID] = true
				return batch.ErrPause
			}
			return nil
		}
		var result batch.Result
		if seed%4 < 2 {
			result = a.run(code)
		} else {
			journal := a.pause(scriptCall(code))
			for result = a.resume(journal)[0]; result.Status == batch.StatusPaused; {
				result = a.resume(journal)[0]
			}
		}
		require.NoError(t, result.Err, "seed %d\n%s", seed, code)
		got, _, _ := strings.Cut(result.Text(), "\n")
		require.Equal(t, want, got, "seed %d\n%s", seed, code)
		require.Equal(t, reference.files(), a.files(), "seed %d\n%s", seed, code)
	}
}
