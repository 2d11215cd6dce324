// Package mcpbatch runs the tools of MCP servers through a [batch.Executor], on
// the official Go SDK.
//
// [Load] turns a client session into a [Set], and [Join] combines sets with each
// other and with local tools:
//
//	remote, err := mcpbatch.Load(ctx, session, &mcpbatch.Options{Trusted: true})
//	all, err := mcpbatch.Join(local, remote)
//	exec, err := batch.New(all.Dispatch, all.Options())
//
// Give all.Definitions() to the model.
//
// A server's tool is a barrier, which runs alone, until the host declares it or
// trusts the server's word that it only reads. Either way that decides only
// when a call runs: Options.Before of package batch still sees every call.
package mcpbatch
