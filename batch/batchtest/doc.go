// Package batchtest helps to test code that is built on package batch.
//
// A [Script] is a set of fake tools that a test can hold, release, fail or make
// panic. A [Recorder] makes executors, watches what they run, and asserts which
// calls overlapped. Both name calls by their ID, need no sleeps, and work inside
// and outside testing/synctest:
//
//	script, rec := batchtest.NewScript(t), batchtest.NewRecorder(t)
//	script.On("slow").Hold()
//	b := rec.Executor(script.Dispatch, nil).Begin(t.Context())
//	b.Add(batchtest.Call("slow", "Read", "file_path", "a"))
//	b.Add(batchtest.Call("edit", "Edit", "file_path", "a"))
//	script.On("slow").AwaitStart()
//	script.On("slow").Release()
//	b.Finish(nil)
//	rec.InOrder("slow", "edit")
//
// [Script.Prompt] makes a call ask its user first, who is a fake too.
//
// [Check] tests real tools against their declarations, on which the promise of
// package batch rests.
package batchtest
