// Package relay runs a batch for a framework that keeps its own loop. Such a
// framework brings the code for each call and asks for each result on its own,
// where an executor has one dispatcher and returns all results together. The
// eino and fantasy adapters are built on it.
//
// An adapter makes one executor for an agent with [NewExecutor], and then, for
// each response:
//
//  1. [Begin] starts a batch.
//  2. [Batch.Add] takes each call with the [Job] that runs it. Reads start at
//     once. An [Assembler] finds the whole calls in a stream.
//  3. [Batch.Release] lets the other calls start, when the framework has
//     accepted the response.
//  4. [Ticket.Result] answers the framework when it asks for a call.
//  5. [Batch.Finish] says whether the framework kept the results for the model.
package relay
