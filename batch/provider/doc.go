// Package provider turns a model's streamed response into the calls of a batch,
// and results into content that a model API takes. The Anthropic, OpenAI and
// Gemini adapters are built on it. Use it directly for another API, or for a
// version of an SDK that has no adapter.
//
// Write an [Assembler] for the API's events. It opens a [Call] on a [Response]
// for each tool call, writes the fragments of the arguments, and ends it.
// [Consume] does the rest: it starts each call once that call is certainly
// complete, starts no effect unless the response is complete too, gives every
// call a usable id and a result, and finishes the batch on every path.
//
// For the next request, [Call.Replay] and [Call.ReplayName] give each call in a
// form that an API takes back, and [Answers] does the same for the results.
// [Tools] converts definitions, and [FitName] and [FitSchema] serve those who
// offer tools that others wrote. [Response.Resume] finishes a durable batch in a
// process that never saw the stream.
package provider
