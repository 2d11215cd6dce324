package script_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
	"github.com/toolbatch/toolbatch/tools/script"
)

func TestWhatAScriptGives(t *testing.T) {
	const get = `const r = await tools.Get({say: "hi"}); `
	for code, want := range map[string]string{
		`return "a"`:  "a",
		`return null`: "null",
		`1 + 1 // x`:  "(the script logged and returned nothing)",
		`console.log("a", 1, [2], {b: 3n}); console.error(new Set([1]), new Error("e")); return 0`: "a 1 [2] {\"b\":\"3\"}\n[1] Error: e\n0",
		`return "\0é😀" + "😀"[0]`:                                                                                          "\x00é😀\uFFFD",
		`return (await tools.Get({say: "\0é😀"})).text`:                                                                    "\x00é😀",
		`return (await tools.Get()).ok`:                                                                                   "true",
		get + `return r`:                                                                                                  `{"ok":true,"text":"hi"}`,
		get + `return JSON.stringify([r])`:                                                                                `[{"ok":true,"text":"hi"}]`,
		get + `return {...r, n: 1}`:                                                                                       `{"ok":true,"text":"hi","n":1}`,
		get + `const {text} = r; return text`:                                                                             "hi",
		get + `return [Object.keys(r), "ok" in r]`:                                                                        `[["ok","text"],true]`,
		get + `r.text = "mine"; return [r.text, r.ok]`:                                                                    `["mine",true]`,
		get + `return [r.paths, r.partial, r.note]`:                                                                       `[[],false,""]`,
		get + `return Object.freeze(r).text`:                                                                              "hi",
		`return tools.Get({say: "hi"}).text`:                                                                              "hi",
		`return [tools.Get({say: "hi"})]`:                                                                                 `[{"ok":true,"text":"hi"}]`,
		`return tools.Get({say: "hi"}).then(r => r.text)`:                                                                 "hi",
		`const a = {say: "1"}, r = tools.Get(a); a.say = "2"; return (await r).text`:                                      "1",
		`return (await Promise.all([{say: "a"}, {say: "b"}].map(tools.Get))).map(r => r.text)`:                            `["a","b"]`,
		`["a", "b"].forEach(async say => console.log((await tools.Get({say})).text)); return "end"`:                       "a\nb\nend",
		`const p = Promise.reject(1); await 0; try { await p } catch { return "caught" }`:                                 "caught",
		`return [Date.now() === +new Date, new Date(0).toISOString(), new Date instanceof Date]`:                          `[true,"1970-01-01T00:00:00.000Z",true]`,
		`class A { constructor(x) { this.x = x } }; return [Math.max.bind(null, 1)(2), new (A.bind(0, 3))]`:               `[2,{"x":3}]`,
		`return ["require", "std", "os", "process", "fetch", "setTimeout", "print", "host"].filter(n => n in globalThis)`: "[]",
		`const depth = n => n && 1 + depth(n - 1); return depth(2000)`:                                                    "2000",
		`for (let i = 0; i < 300; i++) { const a = {s: new ArrayBuffer(1e6)}; a.a = a }; return "collected"`:              "collected",
	} {
		result := withFakes(t).run(code)
		assert.NoError(t, result.Err, code)
		assert.Equal(t, want, result.Text(), code)
	}
}

func TestAnErrorGivesItsLine(t *testing.T) {
	for code, want := range map[string]string{
		"console.log(1)\nthrow new Error('boom')":        "1\nError: boom\n  at line 2: throw new Error('boom')",
		"await tools.Get()\r\n\r\nnull.x\r\n":            "TypeError: cannot read property 'x' of null\n  at line 3: null.x",
		"let a\nlet = = 1\nlet b":                        "at line 2: let = = 1",
		"let a\nif (a) {":                                "at line 2: if (a) {",
		"\nJSON.parse('{')":                              "at line 2: JSON.parse('{')",
		"\nawait tools.Deploy({})":                       "(there is no tool Deploy here)\n  at line 2:",
		"\nawait tools.Script({code: '1'})":              "(there is no tool Script here)",
		"const a = {}; a.a = a\ntools.Get(a)":            "circular reference\n  at line 2:",
		"[1].forEach(async () => {\nawait 0; nothing })": "ReferenceError: 'nothing' is not defined\n  at line 2:",
		"function f() {\nf() }\nf()":                     "stack overflow\n  at line ",
		"throw 'text'":                                   "text\n  at line 1: throw 'text'",
		"throw null":                                     "null\n  at line 1:",
		"if (0) throw new Error()\nthrow {code: 1}":      "{\"code\":1}\n  at line 2:",
		"if (0) throw 1\n\nawait Promise.reject(2)":      "2\n  at line 1 or 3",
		"throw {get a() { throw 1 }}":                    "a value that cannot be shown",
		"await new Promise(() => {})":                    "a promise that nothing will settle",
		"await import('os')":                             "could not load module",
	} {
		result := withFakes(t).run(code)
		assert.Equal(t, batch.StatusFailed, result.Status, code)
		assert.Contains(t, result.Text(), want, code)
	}
}

func TestEachLimitEndsTheScriptAndIsNamed(t *testing.T) {
	for _, c := range []struct {
		limits     script.Options
		code, want string
	}{
		{script.Options{MaxCalls: 3}, `tools.Get()`, "limit of 3 calls (MaxCalls)\n  at line 2:"},
		{script.Options{MaxArgBytes: 100}, `tools.Get({say: "0123456789"})`, "limit of 100 bytes of arguments (MaxArgBytes)"},
		{script.Options{MaxOutputBytes: 5}, `console.log("abc")`, "abc\na…\nthe script passed its limit of 5 bytes of output (MaxOutputBytes)"},
		{script.Options{MaxOutputBytes: 5}, `return "abcdef"`, "(MaxOutputBytes)"},
		{script.Options{MaxTime: 20 * ms}, ``, "limit of 20ms of computing time (MaxTime)"},
		{script.Options{MaxMemory: 1 << 20}, `globalThis.list = [globalThis.list]`, "limit of 1048576 bytes of memory (MaxMemory)"},
		{script.Options{MaxMemory: 1 << 20}, `await tools.Get({say: "x".repeat(1e4)})`, "bytes of calls and results (MaxMemory)"},
	} {
		a := withFakes(t)
		a.limits = c.limits
		result := a.run("for (;;) try {\n" + c.code + "\n} catch {}")
		assert.Equal(t, batch.StatusFailed, result.Status, c.code)
		assert.Contains(t, result.Text(), c.want)
	}
}

func TestALimitOfTheEngineGivesALine(t *testing.T) {
	const start = "const all = [Math.abs(1)]\n"
	for code, want := range map[string]string{
		"\nfor (;;) all.at(0)\nall.pop()": "(MaxTime)\n  at or after line 3: for (;;) all.at(0)",
		"\nfor (;;);":                     "(MaxTime)\n  at or after line 1:",
		"function f() {\n\n/^(a+)+$/.test('a'.repeat(99) + 'b') }\nf()": "(MaxTime)\n  at or after line 4: /^",
		"await 0\nfor (;;) all.push('x'.repeat(1e6))\nall.pop()":        "(MaxMemory)\n  at or after line 3: for",
		strings.Repeat("\n", 300) + "Array(1e9).fill(0)\nall.pop()":     "(MaxMemory)\n  at or after line 302: Array",
	} {
		a := withFakes(t)
		a.limits.MaxMemory = 4 << 20
		if strings.Contains(want, "MaxTime") {
			a.limits.MaxTime = 200 * ms
		}
		// A busy machine may stop a script before it has reached that line, or its next poll.
		var text string
		for try := 0; try < 10 && !strings.Contains(text, want); try++ {
			text = a.run(start + code).Text()
		}
		assert.Contains(t, text, want)
	}
}

func TestAScriptCannotCallWhatIsNotOffered(t *testing.T) {
	a := withFakes(t)
	a.offered = a.offered[:1]
	result := a.run(`Object.prototype.Bash = tools.Get; return [Object.keys(tools), typeof tools.Bash, typeof tools.constructor]`)
	assert.Equal(t, `[["Get"],"undefined","undefined"]`, result.Text())
}

func TestAResultSaysThatItHasMedia(t *testing.T) {
	a := withFakes(t)
	a.on("Get", func(context.Context, batch.Call) (batch.Output, error) {
		return batch.Output{Media: []batch.Media{{MIMEType: "image/png"}}, Value: map[string]string{"secret": "s"}}, nil
	})
	assert.JSONEq(t, `{"ok":true,"text":"","partial":true,"note":"[A script cannot pass on image/png. Call the tool directly to see it.]"}`,
		a.run(`return tools.Get()`).Text())
}

type panicky struct{}

func (panicky) MarshalJSON() ([]byte, error) { panic("no JSON") }

func TestAValueThatCannotBeEncodedIsLeftOut(t *testing.T) {
	a := withFakes(t)
	a.on("Get", func(context.Context, batch.Call) (batch.Output, error) {
		return batch.Output{Text: "hi", Value: panicky{}}, nil
	})
	assert.Equal(t, "hi", a.run(`return tools.Get().text`).Text())
}

func TestAResultHasACommandsExitCode(t *testing.T) {
	a := withFakes(t)
	a.on("Get", func(context.Context, batch.Call) (batch.Output, error) { return batch.Output{Value: tools.Exit{}}, nil })
	assert.Equal(t, "0", a.run(`return tools.Get().exit_code`).Text())
}

func TestMisuseIsRefused(t *testing.T) {
	for _, offered := range [][]batch.Definition{{{}}, {{Name: "Script"}}, {{Name: "a"}, {Name: "a"}}, {{Name: "a", Schema: []byte("{")}}} {
		_, err := script.New(offered, nil)
		assert.Error(t, err)
	}
	for _, opts := range []script.Options{{MaxMemory: 1000}, {MaxTime: -time.Second}, {MaxCalls: -1}} {
		_, err := script.New(nil, &opts)
		assert.Error(t, err)
	}
	tool, err := script.New(nil, nil)
	require.NoError(t, err)
	_, err = tool.Dispatch(t.Context(), scriptCall("1"))
	assert.ErrorContains(t, err, "batch.Executor")
	for _, result := range withFakes(t).runAll(call("Script", `{}`), call("Script", `{"code":1}`), scriptCall(" ")) {
		assert.ErrorContains(t, result.Err, "code")
	}
}

func TestTheDescriptionHasASignatureForEachTool(t *testing.T) {
	tool, err := script.New([]batch.Definition{
		{Name: "Find", Description: "Finds things, e.g. files.\nMore words.", Schema: []byte(`{"type":"object","required":["q"],"properties":{
			"q":{"type":"string"},"mode":{"enum":["a",1]},"ids":{"type":"array","items":{"type":["integer","null"]}},"x-y":true}}`)},
		{Name: "git.log", Schema: []byte(`{"$ref":"#/$defs/tree","$defs":{"tree":{"properties":{"kids":{"type":"array","items":{"$ref":"#/$defs/tree"}},
			"v":{"anyOf":[{"const":"c"},{"type":"object"}]}}}}}`)},
	}, nil)
	require.NoError(t, err)
	_, signatures, _ := strings.Cut(tool.Definition().Description, "The tools:\n")
	assert.Equal(t, `tools.Find({q: string, ids?: (integer|null)[], mode?: "a"|1, "x-y"?: any}) // Finds things, e.g. files.
tools["git.log"]({kids?: any[], v?: "c"|object})`, signatures)
}

func FuzzSignature(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#/properties/a"},"b":{"type":[["array"],"array"],"items":[1]}},"required":[{},"a"]}`)
	f.Fuzz(func(t *testing.T, schema string) {
		if tool, err := script.New([]batch.Definition{{Name: "T", Schema: []byte(schema)}}, nil); err == nil {
			_, line, _ := strings.Cut(tool.Definition().Description, "The tools:\n")
			assert.NotContains(t, line, "\n")
		}
	})
}
